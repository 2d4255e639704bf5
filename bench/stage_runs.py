"""Measures the solvers and the other stages on real data, on one core."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from processes import ROOT, StageRun, run, stage
from tables import Row

SOLVERS = {"advdiff": "solve-advdiff", "cell": "solve-cell", "airfoil": "solve-euler"}


def solve(
    scratch: Path, problem: str, samples: int, seed: int, cores: int = 1, **settings: object
) -> tuple[Path, dict[str, StageRun]]:
    params, data = (
        scratch / "params.parquet",
        scratch / f"{problem}{seed}{''.join(map(str, settings.values()))}.parquet",
    )
    return data, {
        "sample-params": stage("sample-params", params, cores, problem=problem, n=samples, seed=seed),
        SOLVERS[problem]: stage(SOLVERS[problem], data, cores, env=None, params=params, **settings),
    }


def peer_seconds(python: str, script: str, *arguments: str) -> float:
    programs = (ROOT / python).parent  # FEniCS and SU2 need the tools of their own environments
    env = {"PATH": f"{programs}:{os.environ['PATH']}", "DIJITSO_CACHE_DIR": str(ROOT / ".tools/cache/dijitso")}
    output = run([python, ROOT / "bench" / script, *arguments], 1, env).stdout
    return float(json.loads(output.splitlines()[-1])["cpu_seconds_per_sample"])


def solver_rows(scratch: Path, pythons: Mapping[str, str]) -> list[Row]:
    """Ours counts its whole process, start-up and files included; a peer counts its solves alone."""
    races = [
        ("advdiff", 2000, "FEniCS, one LU", [pythons["fenics"], "advdiff_peer.py"]),
        ("cell", 300, "SciPy, FFT-preconditioned CG", [pythons["fenics"], "cell_peer.py", "scipy"]),
        ("cell", 300, "FEniCS, its fastest LU", [pythons["fenics"], "cell_peer.py", "fenics"]),
        ("airfoil", 16, "SU2", [pythons["su2"], "euler_peer.py"]),
    ]
    rows: list[Row] = []
    for problem, samples, peer, command in races:
        print(f"bench: {SOLVERS[problem]} against {peer}", file=sys.stderr)
        theirs = peer_seconds(*command)
        ours = solve(scratch, problem, samples, seed=1)[1][SOLVERS[problem]].timing["cpu_seconds"] / samples
        rows.append(
            {
                "stage": SOLVERS[problem],
                "peer": peer,
                "ours_ms": 1e3 * ours,
                "peer_ms": 1e3 * theirs,
                "ratio": theirs / ours,
            }
        )
    return rows


def overhead_rows(scratch: Path) -> list[Row]:
    """The stages of one advection-diffusion run with the default recipe, at the paper's test size."""
    train, runs = solve(scratch, "advdiff", 10_000, seed=1)
    test, _ = solve(scratch, "advdiff", 1500, seed=2)
    model, errors = scratch / "f2f.arrow", scratch / "errors.parquet"
    runs["train-fnm"] = stage("train-fnm", model, 1, data=train, input="velocity", output="state", n=1000)
    runs["train-baseline"] = stage(
        "train-baseline", scratch / "mlp.arrow", 1, kind="mlp", data=train, input="z", output="moments", n=1000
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
