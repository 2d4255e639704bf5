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
    """Both recipes run to their end on 100 rows. The default then runs just long enough for the paper's error."""
    train, _ = solve(scratch, "advdiff", 100, seed=1, cores=cores)
    test, _ = solve(scratch, "advdiff", TEST_ROWS, seed=2, cores=cores)

    def seconds_and_error(name: str, **flags: object) -> tuple[float, float]:
        print(f"bench: {name}, {flags}", file=sys.stderr)
        model, (source, target) = scratch / "model.arrow", MODELS[name]
        trained = stage("train-fnm", model, cores, None, data=train, input=source, output=target, **flags)
        return trained.wall_seconds, scores(model, test, cores)["qoi_error"]

    rows: list[Row] = []
    for name in MODELS:
        row: Row = {"model": name}
        errors = {}
        for recipe in ("paper", "default"):
            row[f"{recipe}_s"], errors[recipe] = seconds_and_error(name, recipe=recipe)
            row[f"{recipe}_error"] = f"{errors[recipe]:.2e}"
        shorter = (seconds_and_error(name, steps=steps) for steps in (100, 200, 400, 800, 1600, 3000))
        row["default_to_equal_error_s"] = next((s for s, error in shorter if error <= errors["paper"]), "never")
        rows.append(row)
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
