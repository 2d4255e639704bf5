"""Checks a finished starter against direct runs of its simulator, with none of fnmflow's formulas or statistics.

    python bench/starters.py circuit|bracket FOLDER

The stages must be on the PATH. It exits with 1 if a check fails.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy import stats

type Array = NDArray[np.float64]


def stage(folder: Path, command: str) -> None:
    subprocess.run(command.split(), cwd=folder, check=True)


def column(path: Path, name: str) -> Array:
    return np.array(pq.read_table(path)[name].to_pylist())


def settling(times: Array, v: Array) -> float:
    outside = np.abs(v - 1) - 0.05
    last = np.flatnonzero(outside > 0)[-1]
    return float(np.interp(0, -outside[last : last + 2], times[last : last + 2]))


def circuit(folder: Path) -> bool:
    stage(folder, "sample-params --priors priors.yaml --n 5000 --seed 11 --out direct-params.parquet")
    stage(folder, "solve-external --params direct-params.parquet --solver solver.yaml --out direct.parquet")
    stage(folder, "predict --model runs/models/filter_GP_n200_s1.arrow --data direct.parquet --out predicted.parquet")
    v, predicted = column(folder / "direct.parquet", "v"), column(folder / "predicted.parquet", "v")
    errors = np.linalg.norm(predicted - v, axis=1) / np.linalg.norm(v, axis=1)
    nrmse = np.linalg.norm(predicted - v) / np.linalg.norm(v - v.mean(axis=0))
    print(f"waveform: relative error {errors.mean():.2g}, at worst {errors.max():.2g}; NRMSE {nrmse:.2g}")
    passed = [errors.max() < 0.01, nrmse < 0.01]

    milliseconds = np.linspace(0, 2, v.shape[1])
    direct = {"overshoot": 100 * (v.max(axis=1) - 1), "settling": np.array([settling(milliseconds, y) for y in v])}
    for row in pq.read_table(folder / "runs/results/filter_spread.parquet").to_pylist():
        if row["statistic"] == "above":
            count = stats.binomtest(int((direct[row["observable"]] > row["level"]).sum()), len(v))
            low, high = count.proportion_ci()
            print("P({observable} > {level}) = {value:.4f} [{low:.4f}, {high:.4f}]".format(**row), end="; ")
            print(f"direct {count.statistic:.4f} [{low:.4f}, {high:.4f}]")
            passed.append(low <= row["value"] <= high)

    for name in ("fastest_round1", "fit"):
        path = folder / f"runs/results/filter_{name}.parquet"
        exists = np.all(np.sort(column(path, "core")) == [0, 1], axis=1)
        exists &= np.isin(column(path, "capacitors"), [3, 4, 5])
        exists &= np.all([column(path, part) > 0 for part in "RLC"], axis=0)
        print(f"{name}: {exists.sum()} of {len(exists)} circuits exist")
        passed.append(exists.all())
    return all(passed)


def failure_probability(stress_down: Array, stress_out: Array) -> tuple[float, float]:
    """Returns that of a design, and its standard error, from its stress fields under 1 N each way."""
    draws, random = 4_000_000, np.random.default_rng(1)
    scale = 120 * np.sqrt(6) / np.pi
    down, out = random.gumbel(1500 - np.euler_gamma * scale, scale, draws), random.normal(0, 120, draws)
    # The stress is linear in the load, so its peak is down · peak(out / down).
    ratios = np.linspace(-0.6, 0.6, 601)
    xx, yy, xy = np.moveaxis(stress_down + ratios[:, None, None] * stress_out, -1, 0)
    peaks = np.sqrt(xx**2 - xx * yy + yy**2 + 3 * xy**2).max(axis=1)
    sigma = np.sqrt(np.log1p((15 / 275) ** 2))
    strength = stats.lognorm(sigma, scale=275 * np.exp(-(sigma**2) / 2))
    fails = strength.cdf(down * np.interp(out / down, ratios, peaks))
    return float(fails.mean()), float(fails.std() / np.sqrt(draws))


def bracket(folder: Path) -> bool:
    report = (folder / "runs/report/report.html").read_text()
    best = re.search(r"best checked candidate is id (\d+) of round (\d+)", report)
    if best is None:
        sys.exit("the report has no candidate that passed its check")
    row = pq.read_table(folder / f"runs/data/bracket_lightest_round{best[2]}.parquet").to_pylist()[int(best[1])]
    shape = {name: row[name] for name in ("leg", "arm", "fillet", "hole", "strength")}
    loads = [{**shape, "down": 1000.0, "out": 0.0}, {**shape, "down": 0.0, "out": 1000.0}]
    pq.write_table(pa.Table.from_pylist(loads), folder / "direct-params.parquet")
    stage(folder, "solve-external --params direct-params.parquet --solver solver.yaml --out direct.parquet")
    down, out = column(folder / "direct.parquet", "stress").reshape(2, -1, 3) / 1000
    probability, error = failure_probability(down, out)
    print(f"{best[0]}: {shape}, volume {row['volume']:.0f}")
    print(f"P(von Mises stress > strength) = {probability:.3g} ± {error:.1g}")
    return probability < 1e-3


if __name__ == "__main__":
    sys.exit(0 if {"circuit": circuit, "bracket": bracket}[sys.argv[1]](Path(sys.argv[2])) else 1)
