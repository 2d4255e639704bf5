"""Measures how soon each recipe gives an accurate model of advection-diffusion with 20 random modes."""

import json
import sys
from pathlib import Path

from processes import stage
from stage_runs import solve
from tables import Row

MODELS = {
    "F2F": ("velocity", "state"),
    "V2F": ("z", "state"),
    "F2V": ("velocity", "moments"),
    "V2V": ("z", "moments"),
}
TEST_ROWS = 1500


def scores(model: Path, test: Path, cores: int) -> dict[str, float]:
    metrics = model.with_name("metrics.json")
    stage("evaluate", model.with_name("errors.parquet"), cores, model=model, data=test, metrics=metrics)
    return dict(json.loads(metrics.read_text()))


def accuracy_rows(scratch: Path, cores: int) -> list[Row]:
    train, _ = solve(scratch, "advdiff", 1000, seed=1, cores=cores)
    test, _ = solve(scratch, "advdiff", TEST_ROWS, seed=2, cores=cores)
    rows: list[Row] = []

    def add(name: str, n: int, recipe: str, time_limit: float | None = None) -> float:
        print(f"bench: {name}, N = {n}, recipe {recipe}", file=sys.stderr)
        model, (source, target) = scratch / "model.arrow", MODELS[name]
        limit = {"time_limit": time_limit} if time_limit else {}
        trained = stage(
            "train-fnm", model, cores, env=None, data=train, input=source, output=target, n=n, recipe=recipe, **limit
        )
        rows.append(
            {
                "model": name,
                "N": n,
                "recipe": recipe + (", in the same time" if time_limit else ""),
                "wall_s": trained.wall_seconds,
                "cpu_s": trained.timing["cpu_seconds"],
                "error_in_moments": f"{scores(model, test, cores)['qoi_error']:.2e}",
            }
        )
        return trained.wall_seconds

    add("F2F", 100, "default")
    add("F2F", 100, "paper")
    for name in MODELS:
        # A time limit keeps a margin, so the paper's recipe is given a tenth more.
        add(name, 1000, "paper", 1.1 * add(name, 1000, "default"))
    return rows


def grid_rows(scratch: Path, cores: int) -> list[Row]:
    train, _ = solve(scratch, "advdiff", 1000, seed=1, cores=cores)
    tests = {grid: solve(scratch, "advdiff", 500, seed=2, cores=cores, grid=grid)[0] for grid in (33, 65, 129)}
    rows: list[Row] = []
    for name in ("F2F", "V2F"):
        for n in (32, 100, 1000):
            model, (source, target) = scratch / "model.arrow", MODELS[name]
            stage("train-fnm", model, cores, data=train, input=source, output=target, n=n)
            errors = {
                f"{grid}_points": f"{scores(model, test, cores)['field_error']:.2e}" for grid, test in tests.items()
            }
            rows.append({"model": name, "N": n, **errors})
    return rows
