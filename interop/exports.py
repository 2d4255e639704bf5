"""The models that the tests of exports share, and the comparison of an export with predict."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from test_pyarrow import run, tensor_column

TOLERANCE = 1e-5
ROWS = 45

# Each case is a stage, its flags (for each member of an ensemble), a data set, the inputs and the outputs.
# A network takes more steps where a short training leaves it far from the data, whose spread sets the tolerance.
CASES = {
    "F2F": ("train-fnm", "", "advdiff", "velocity", "state"),
    "F2V": ("train-fnm", "", "advdiff", "velocity", "moments"),
    "V2F": ("train-fnm", "", "advdiff", "z", "state"),
    "V2V": ("train-fnm", "", "advdiff", "z", "moments"),
    "F2F, paper": ("train-fnm", "--recipe paper", "advdiff", "velocity", "state"),
    "V2F, paper": ("train-fnm", "--recipe paper --steps 200", "advdiff", "z", "state"),
    "2D to 1D": ("train-fnm", "", "advdiff", "state", "velocity"),
    "mixed": ("train-fnm", "", "advdiff", "z velocity", "state moments"),
    "homogeneous F2F": ("train-fnm", "", "cell", "coefficient", "corrector"),
    "homogeneous F2V": ("train-fnm", "", "cell", "coefficient", "effective"),
    "3D": ("train-fnm", "", "plain", "volume", "image"),
    "narrowest": ("train-fnm", "--modes 1 --width 1 --steps 1000", "advdiff", "z velocity", "state moments"),
    "MLP": ("train-baseline", "--kind mlp", "advdiff", "z velocity", "state moments"),
    "MLP, far from zero": ("train-baseline", "--kind mlp", "plain", "offset", "scalar"),
    "MLP of logarithms": ("train-baseline", "--kind mlp", "decades", "rates", "level"),
    "MLP over decades": ("train-baseline", "--kind mlp --steps 2000", "plain", "signed", "spans"),
    "trend": ("train-projection", "--steps 200", "wave", "design", "wave"),
    "homogeneous MLP": ("train-baseline", "--kind mlp", "cell", "coefficient", "effective"),
    "polynomial": ("train-projection", "", "advdiff", "z velocity", "state moments"),
    "polynomial, fixed weight": ("train-projection", "--weight fixed", "cell", "coefficient", "corrector"),
    "GP": ("train-baseline", "--kind gp --n 35", "advdiff", "z", "moments"),
    "GP of fields": ("train-baseline", "--kind gp --n 12", "cell", "coefficient", "corrector"),
    "GP over decades": ("train-baseline", "--kind gp --n 25", "plain", "signed load", "spans"),
    "auto": ("train-auto", "", "plain", "offset load", "blended"),
    "mean": ("train-baseline", "--kind mean --n 9", "advdiff", "z", "state"),
    "ensemble": ("train-baseline", "--kind gp --n 25; --kind mlp", "plain", "offset", "scalar"),
}


@functools.cache
def data(base: Path) -> Path:
    """The folder of the data sets, all on odd grids."""
    folder = Path(tempfile.mkdtemp(dir=base))
    params = folder / "params.parquet"
    for problem, grid in (("advdiff", 13), ("cell", 15)):
        run("sample-params", "--problem", problem, "--n", ROWS, "--out", params)
        run(f"solve-{problem}", "--params", params, "--grid", grid, "--out", folder / f"{problem}.parquet")
    priors = folder / "priors.yaml"
    priors.write_text(
        "rates: [{kind: normal, mean: 0, std: 1}, {kind: log-uniform, low: 1e-9, high: 1e-5}]\n"
        "level: {kind: uniform, low: 4, high: 5}"
    )
    run("sample-params", "--priors", priors, "--n", ROWS, "--out", folder / "decades.parquet")
    rng = np.random.default_rng(1)
    volume, offset = rng.normal(size=(ROWS, 3, 5, 7)), rng.normal(size=(ROWS, 2))
    signed = np.sinh(10 * rng.uniform(-1, 1, ROWS))
    load = 10 ** rng.uniform(0, 4, ROWS)
    exact = np.c_[offset[:, 0] * offset[:, 1] ** 2, np.abs(offset[:, 0]) + np.log(load)]
    wave = load[:, None] ** 2 * np.sin(np.linspace(0, 5, 9) + 0.1 * offset[:, :1])  # a trend needs a field
    np.savez(folder / "wave.npz", design=np.c_[offset[:, 0] + 4, load], wave=wave)
    arrays = [f"--vector=design={folder}/wave.npz:design", f"--field=wave={folder}/wave.npz:wave"]
    run("import-data", *arrays, "--out", folder / "wave.parquet")
    columns = {
        "load": load,
        "signed": signed,
        "spans": np.c_[3 * signed, -np.exp(np.arcsinh(signed)), 11 + np.arcsinh(signed)].tolist(),
        "volume": tensor_column(volume),
        "image": tensor_column(5 + np.cumsum(volume, axis=3)),
        "offset": (1e6 + 1e-3 * offset).tolist(),
        "exact": exact.tolist(),
        "blended": (exact + 0.03 * rng.normal(size=exact.shape)).tolist(),
        "scalar": offset[:, 0] + 4,
    }
    pq.write_table(pa.table(columns), folder / "plain.parquet")
    return folder


def read(path: Path, name: str) -> np.ndarray:
    """Returns a column as [rows, values]."""
    column = pq.read_table(path, columns=[name])[name].combine_chunks()
    values = column.storage if isinstance(column, pa.ExtensionArray) else column
    return np.array(values.to_pylist(), np.float64).reshape(len(column), -1)


@dataclass
class Trained:
    models: list[str]  # the flags that name them
    rows: Path
    predicted: Path

    def check(self, name: str, got: np.ndarray) -> None:
        """Compares the first rows of an exported result with predict's."""
        want = read(self.predicted, name)
        rows = len(got)
        if name == "outside_range":
            np.testing.assert_allclose(got.ravel(), want[:rows, 0], rtol=TOLERANCE, atol=0)
            return
        errors = np.linalg.norm(got.reshape(rows, -1) - want[:rows], axis=1)
        value = name
        while value not in pq.read_schema(self.rows).names:
            value = value[: value.rindex("_")]
        spread, sizes = np.linalg.norm(read(self.rows, value).std(axis=0)), np.linalg.norm(want[:rows], axis=1)
        assert np.all(errors <= TOLERANCE * spread), f"{name} is off by {errors.max() / spread:.2g} of its spread"
        if value == name:
            assert np.all(errors <= TOLERANCE * sizes), name
            # A short training leaves the mean to do most of the work, so also compare with what the model adds.
            assert np.all(errors <= 1e-3 * np.linalg.norm(want.std(axis=0))) or not np.ptp(want, axis=0).any(), name


@functools.cache
def train(case: str, base: Path) -> Trained:
    stage, members, name, inputs, outputs = CASES[case]
    rows, folder, models = data(base) / f"{name}.parquet", Path(tempfile.mkdtemp(dir=base)), []
    columns = [f"--input={c}" for c in inputs.split()] + [f"--output={c}" for c in outputs.split()]
    for member, flags in enumerate(members.split(";")):
        steps = [] if "--steps" in flags or "gp" in flags or case == "auto" else ["--steps", 30]
        run(
            stage, "--data", rows, *columns, *steps, *flags.split(), "--threads", 1, "--out", folder / f"{member}.arrow"
        )
        models.append(f"--model={folder}/{member}.arrow")
    run("predict", *models, "--data", rows, "--out", folder / "predicted.parquet")
    return Trained(models, rows, folder / "predicted.parquet")
