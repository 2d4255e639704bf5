"""Measures the stages on real advection-diffusion data, on one core."""

import json
import os
from pathlib import Path

from processes import ROOT, StageRun, run, stage
from tables import Row

SAMPLES = 1000


def solve(scratch: Path, name: str, seed: int) -> tuple[Path, dict[str, StageRun]]:
    params, data = scratch / f"{name}_params.parquet", scratch / f"{name}.parquet"
    return data, {
        "sample-params": stage("sample-params", params, 1, problem="advdiff", kl_dim=20, n=SAMPLES, seed=seed),
        "solve-advdiff": stage("solve-advdiff", data, 1, params=params),
    }


def solver_rows(scratch: Path, fenics_python: str) -> list[Row]:
    """Ours counts its whole process, start-up and files included; the peer counts its solves alone."""
    programs = (ROOT / fenics_python).parent  # FEniCS compiles its forms with the tools of its own environment
    env = {"PATH": f"{programs}:{os.environ['PATH']}", "DIJITSO_CACHE_DIR": str(ROOT / ".tools/cache/dijitso")}
    peer = run([fenics_python, ROOT / "bench" / "advdiff_peer.py"], 1, env)
    theirs = json.loads(peer.stdout.splitlines()[-1])["cpu_seconds_per_sample"]
    _, runs = solve(scratch, "train", seed=1)
    ours = runs["solve-advdiff"].timing["cpu_seconds"] / SAMPLES
    return [{"samples": SAMPLES, "ours_ms": 1e3 * ours, "fenics_ms": 1e3 * theirs, "ratio": theirs / ours}]


def overhead_rows(scratch: Path) -> list[Row]:
    train, runs = solve(scratch, "train", seed=1)
    test, _ = solve(scratch, "test", seed=2)
    model, errors = scratch / "f2f.arrow", scratch / "errors.parquet"
    runs["train-fnm"] = stage("train-fnm", model, 1, data=train, input="velocity", output="state", n=100, steps=200)
    runs["train-baseline"] = stage(
        "train-baseline", scratch / "mlp.arrow", 1, model="mlp", data=train, input="z", output="moments", n=100
    )
    runs["predict"] = stage("predict", scratch / "predictions.parquet", 1, model=model, data=test)
    runs["evaluate"] = stage("evaluate", errors, 1, model=model, data=test, metrics=scratch / "metrics.json")
    return [
        {
            "stage": name,
            "run_ms": 1e3 * finished.wall_seconds,
            "outside_work_ms": 1e3 * (finished.wall_seconds - finished.timing["work_seconds"]),
            "share": 1 - finished.timing["work_seconds"] / finished.wall_seconds,
        }
        for name, finished in runs.items()
    ]
