"""Learns the Ishigami function through solve-external, and compares what propagate finds with its exact statistics."""

import json
import math

import pandas as pd
import pytest
from guides import run

SIMULATOR = """BEGIN {
    printf "{\\"y\\": %.17g, \\"zero\\": 0, \\"seven\\": 7}", sin(a) * (1 + 0.1 * c^4) + 7 * sin(b)^2 > "results.json"
}"""
V1, V2, V13 = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * 8 / 225
VARIANCE = V1 + V2 + V13


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ishigami")
    priors = {x: {"kind": "uniform", "low": -math.pi, "high": math.pi} for x in ("x1", "x2", "x3")}
    command = ["awk", "-v", "a={x1}", "-v", "b={x2}", "-v", "c={x3}", "-f", "ishigami.awk"]
    outputs = {"y": {}, "zero": {}, "seven": {}}
    solver = {"command": command, "files": ["ishigami.awk"], "time-limit": 600, "outputs": outputs}
    (folder / "ishigami.awk").write_text(SIMULATOR)
    (folder / "priors.yaml").write_text(json.dumps(priors))
    (folder / "solver.yaml").write_text(json.dumps(solver))
    for name, n, seed in ("train", 300, 1), ("test", 100, 2):
        run(folder, *f"sample-params --priors priors.yaml --n {n} --seed {seed} --out params.parquet".split())
        run(folder, *f"solve-external --params params.parquet --solver solver.yaml --out {name}.parquet".split())
    return folder


def propagate(folder, trainer, flags):
    columns = "--input x1 --input x2 --input x3 --output y --output zero --output seven"
    run(folder, *f"{trainer} --data train.parquet {columns} --out model.arrow".split())
    run(folder, *f"propagate --model model.arrow {flags} --out uq.parquet".split())
    return pd.read_parquet(folder / "uq.parquet")


def test_the_indices_of_the_ishigami_function_are_within_two_hundredths(folder):
    table = propagate(folder, "train-baseline --kind gp", "--held-out test.parquet")
    y = table[table.observable == "y"].set_index("statistic")
    assert list(y.parameter["sobol_first"]) == ["x1", "x2", "x3"]
    assert list(y.value["sobol_first"]) == pytest.approx([V1 / VARIANCE, V2 / VARIANCE, 0], abs=0.02)
    assert list(y.value["sobol_total"]) == pytest.approx([v / VARIANCE for v in (V1 + V13, V2, V13)], abs=0.02)
    assert y.low["runs_mean"] < y.low["corrected_mean"] < 3.5 < y.high["corrected_mean"] < y.high["runs_mean"]

    run(folder, "aggregate", "--out", "report", "uq.parquet")
    assert "Sobol indices of y" in (folder / "report/report.html").read_text()


@pytest.mark.parametrize("trainer", ["train-baseline --kind gp", "train-baseline --steps 20", "train-fnm --steps 20"])
def test_a_constant_column_has_undefined_indices(folder, trainer):
    # So few steps do not beat the mean, which validation rows would show.
    table = propagate(folder, f"{trainer} --validation 0", "--n 256")
    indices = table[table.statistic.str.startswith("sobol")]
    assert list(indices.value.isna()) == list(indices.note == "constant output") == [False] * 6 + [True] * 12
    assert list(table[table.statistic == "mean"].value[1:]) == [0, 7]
