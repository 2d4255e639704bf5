"""Races train-baseline --kind gp against scikit-learn, on one core."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from gp_peer import read_column
from numpy.typing import NDArray
from processes import ROOT, run, stage
from stage_runs import solve
from tables import Row


def gp_rows(scratch: Path, data: Sequence[Sequence[str]] | None, kernels: Sequence[str]) -> list[Row]:
    """Each item of data is a training file, a test file, an input and an output. By default, it solves for some."""
    if not data:
        train, test = (solve(scratch, "advdiff", rows, seed=seed)[0] for rows, seed in ((400, 1), (500, 2)))
        data = [[str(train), str(test), "z", "moments"]]
    return [row for a, b, x, y in data for row in race(scratch, Path(a).resolve(), Path(b).resolve(), x, y, kernels)]


def race(scratch: Path, train: Path, test: Path, source: str, target: str, kernels: Sequence[str]) -> list[Row]:
    """Ours counts its whole process, start-up and files included; the peer counts its fits alone."""
    truth = read_column(test, target)
    model, ours, theirs = scratch / "gp.arrow", scratch / "gp.parquet", scratch / "peer.npy"
    our_fit = stage("train-baseline", model, 1, kind="gp", data=train, input=source, output=target)
    our_seconds = our_fit.timing["cpu_seconds"]

    def row(name: str, fit_seconds: float, seconds_per_row: float, predictions: NDArray[np.float64]) -> Row:
        errors = np.linalg.norm(predictions - truth, axis=0) / np.linalg.norm(truth - truth.mean(axis=0), axis=0)
        relative = np.linalg.norm(predictions - truth, axis=1) / np.linalg.norm(truth, axis=1)
        return {
            "data": train.stem,
            "model": name,
            "fit_cpu_s": fit_seconds,
            "ratio": fit_seconds / our_seconds,
            "us_a_prediction": 1e6 * seconds_per_row,
            "mean_relative_error": f"{relative.mean():.2e}",
            "rms_error_of_each_output_over_its_spread": ", ".join(f"{error:.2e}" for error in errors),
        }

    predicting = stage("predict", ours, 1, model=model, data=test).timing["work_seconds"]
    rows = [row("fnmflow", our_seconds, predicting / len(truth), read_column(ours, target))]
    for kernel in kernels:
        print(f"bench: scikit-learn with the {kernel} kernel on {train.stem}", file=sys.stderr)
        flags = {"train": train, "test": test, "input": source, "output": target, "kernel": kernel, "out": theirs}
        command = [sys.executable, ROOT / "bench" / "gp_peer.py", *(f"--{k}={v}" for k, v in flags.items())]
        rows.append(row(f"scikit-learn, {kernel}", **json.loads(run(command, 1).stdout), predictions=np.load(theirs)))
    return rows
