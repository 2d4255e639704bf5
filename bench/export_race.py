"""Races one prediction of export-c's source against onnxruntime's of the same model, on one core.

Both compute the values and outside_range, and no error bars. Both are called from Python, on arrays made beforehand.
"""

import ctypes
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pyarrow.parquet as pq
from processes import ROOT, run
from stage_runs import solve
from tables import Row

# A stage with its flags, a problem, the input and the output. The networks have their default sizes.
MODELS = {
    "GP": ("train-baseline --kind=gp", "advdiff", "z", "moments"),
    "MLP": ("train-baseline --kind=mlp --steps=10", "advdiff", "z", "moments"),
    "V2V": ("train-fnm --steps=10", "advdiff", "z", "moments"),
    "F2V": ("train-fnm --steps=10", "advdiff", "velocity", "moments"),
    "V2F": ("train-fnm --steps=10", "advdiff", "z", "state"),
    "F2F": ("train-fnm --steps=10", "advdiff", "velocity", "state"),
    "F2F, 2D": ("train-fnm --steps=10", "cell", "coefficient", "corrector"),
}
ROWS = {"advdiff": 300, "cell": 24}


def least_microseconds(calls: list[Callable[[], object]], seconds: float) -> list[float]:
    """Takes turns, and keeps the best mean of a few calls, which other work on the machine cannot lower."""
    repeats, best, end = 10, [float("inf")] * len(calls), time.process_time() + seconds
    while time.process_time() < end:
        for i, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            best[i] = min(best[i], 1e6 * (time.perf_counter() - start) / repeats)
    return best


def race(name: str, folder: Path, data: Path, seconds: float) -> Row:
    training, _, source, target = MODELS[name]
    stage, *flags = training.split()
    model = folder / "model.arrow"
    run([ROOT / "bin" / stage, *flags, "--data", data, "--input", source, "--output", target, "--out", model], 1)
    for form in ("c", "onnx"):
        out = folder / f"model.{form}"
        run([ROOT / "bin" / f"export-{form}", "--model", model, "--no-error-bars", "--out", out], 1)
    run(["cc", "-O3", "-march=native", "-shared", "-fPIC", folder / "model.c", "-lm", "-o", folder / "model.so"], 1)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    x = pq.read_table(data)[source].chunk(0).to_numpy_ndarray()[:1].astype(np.float64)
    theirs = partial(session.run, None, {source: x})
    want = np.concatenate([values.ravel() for values in theirs()[:-1]])

    y, work = np.zeros_like(want), np.zeros(1 << 24)
    ours = partial(
        ctypes.CDLL(folder / "model.so").model_predict, *(ctypes.c_void_p(a.ctypes.data) for a in (x, y, work))
    )
    ours_us, theirs_us = least_microseconds([ours, theirs], seconds)
    np.testing.assert_allclose(y, want, atol=1e-4 * np.abs(want).max())
    return {"model": name, "c_us": ours_us, "onnxruntime_us": theirs_us, "ratio": theirs_us / ours_us}


def export_rows(scratch: Path, seconds: float) -> list[Row]:
    data, rows = {problem: solve(scratch, problem, n, seed=1)[0] for problem, n in ROWS.items()}, []
    for number, (name, (_, problem, _, _)) in enumerate(MODELS.items()):
        folder = scratch / f"export{number}"
        folder.mkdir()
        rows.append(race(name, folder, data[problem], seconds))
    return rows
