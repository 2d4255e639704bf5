"""scikit-learn's Gaussian process between two vector columns: one process for each output, with fitted length scales.

Prints the CPU seconds of the fit and of a prediction as JSON, and writes the predictions for the test rows as npy.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

KERNELS = ["matern", "rbf"]


def read_column(path: Path, name: str) -> NDArray[np.float64]:
    """Returns a column with a row for each sample."""
    column = pq.read_table(path, columns=[name])[name].combine_chunks()
    values = column.storage if isinstance(column, pa.ExtensionArray) else column
    return np.array(values.to_pylist(), dtype=np.float64).reshape(len(column), -1)


def regressor(kernel: str, dimension: int) -> GaussianProcessRegressor:
    lengths = np.full(dimension, np.sqrt(2 * dimension))
    correlation = Matern(lengths, nu=2.5) if kernel == "matern" else RBF(lengths)
    return GaussianProcessRegressor(
        ConstantKernel(1, (1e-3, 1e8)) * correlation + WhiteKernel(1e-4, (1e-10, 1)), normalize_y=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--input", required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--kernel", choices=KERNELS, default=KERNELS[0])
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the length of an idle input ends at its bound

    x, y = read_column(args.train, args.input), read_column(args.train, args.output)
    x_test = read_column(args.test, args.input)
    x, x_test = ((points - x.mean(axis=0)) / x.std(axis=0) for points in (x, x_test))
    start = time.process_time()
    models = [regressor(args.kernel, x.shape[1]).fit(x, column) for column in y.T]
    fitted = time.process_time()
    predictions = np.column_stack([model.predict(x_test) for model in models])
    seconds = {"fit_seconds": fitted - start, "seconds_per_row": (time.process_time() - fitted) / len(x_test)}
    np.save(args.out, predictions)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
