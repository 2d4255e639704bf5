"""Counts how often predict's error bars and propagate's intervals hold the truth. It takes the stages from the PATH."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from problems import PROBLEMS, Array, Function, Problem
from scipy import integrate, stats

# Limit states of standard normal inputs, which fail below zero, and their probabilities.
PARABOLA = integrate.quad(lambda b: stats.norm.pdf(b) * stats.norm.sf(4 - 0.1 * b * b), -12, 12)[0]
WAVE = integrate.quad(lambda b: stats.norm.pdf(b) * stats.norm.sf(4.9 - 0.5 * np.sin(1.5 * b)), -12, 12)[0]
LIMIT_STATES: dict[str, tuple[Function, int, float]] = {
    "parabola": (lambda x: 4 - x[:, 0] - 0.1 * x[:, 1] ** 2, 2, PARABOLA),
    "wave": (lambda x: 4.9 - x[:, 0] - 0.5 * np.sin(1.5 * x[:, 1]), 2, WAVE),
    "two-sided": (lambda x: 3.9 - abs(x.sum(axis=1)) / np.sqrt(3), 3, 2 * stats.norm.sf(3.9)),
}


def stage(folder: Path, command: str) -> None:
    subprocess.run([*command.split(), "--threads", "1"], cwd=folder, check=True, capture_output=True)


def train(folder: Path, x: Array, y: Array) -> None:
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    stage(folder, "import-data --vector x=x.npy --vector y=y.npy --out runs.parquet")
    stage(folder, "train-baseline --kind gp --data runs.parquet --input x --output y --out model.arrow")


def bars(folder: Path, problem: Problem, seeds: int) -> str:
    """The share of new runs within the 90% bars of models of 40 runs."""
    random, size = np.random.default_rng(0), len(problem.ranges)
    new = problem.place(random.uniform(size=(500, size)))
    truth, shares = problem.run(new, random), []
    np.save(folder / "new.npy", new)
    for _ in range(seeds):
        x = problem.place(random.uniform(size=(40, size)))
        train(folder, x, problem.run(x, random))
        stage(folder, "predict --model model.arrow --data new.npy --out new.csv")
        predicted = pd.read_csv(folder / "new.csv")
        shares.append(np.mean((predicted.y_lower <= truth) & (truth <= predicted.y_upper)))
    return f"{np.mean(shares):.0%} | {min(shares):.0%} to {max(shares):.0%}"


def probability(folder: Path, function: Function, size: int, truth: float, seeds: int) -> str:
    """What models of 80 runs, spread over six standard deviations each way, make of a small probability."""
    (folder / "priors.yaml").write_text(f"x: {{kind: normal, mean: 0, std: 1, size: {size}}}\n")
    rows = []
    for seed in range(seeds):
        x = 12 * stats.qmc.Halton(size, seed=seed).random(80) - 6
        train(folder, x, function(x))
        study = f"--priors priors.yaml --exceed y<0 --sobol none --n 262144 --seed {seed}"
        stage(folder, f"propagate --model model.arrow {study} --out uq.parquet")
        rows.append(pd.read_parquet(folder / "uq.parquet").query("statistic == 'below'"))
    found = pd.concat(rows)
    covered = ((found.low <= truth) & (truth <= found.high)).sum()
    error, interval = abs(found.value / truth - 1).median(), f"{found.low.median():.1e} to {found.high.median():.1e}"
    return f"{truth:.1e} | {error:.0%} | {interval} | {covered} of {seeds}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as folder:
        for name in "absorber", "branin", "ishigami", "hartmann-6", "borehole", "noisy-friedman", "welch":
            print(f"| {name} | {bars(Path(folder), PROBLEMS[name], seeds)} |", flush=True)
        for name, (function, size, truth) in LIMIT_STATES.items():
            print(f"| {name} | {probability(Path(folder), function, size, truth, seeds // 2)} |", flush=True)


if __name__ == "__main__":
    main()
