"""Checks that rows keep their identity from pandas' files to the predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_pyarrow import columns_shown, run, tensor_column

ROWS = 40
SAVERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "feather": lambda frame, path: frame.reset_index(drop=True).to_feather(path),
}
KEYS = {"run": [f"r-{i}" for i in range(ROWS)], "ID": np.arange(ROWS) * 3 + 100, "id": np.arange(ROWS)[::-1] + 1}


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def designs(key):
    return pd.DataFrame({key: KEYS[key], "a": np.random.default_rng(1).uniform(1, 2, ROWS)})


def train(*columns):
    run("train-baseline", "--kind", "gp", "--data", "all.parquet", *columns, "--out", "gp.arrow")


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("form", SAVERS)
def test_a_key_joins_tables_and_names_the_predictions(form, key):
    table = designs(key)
    results = table.assign(y=3 * table["a"]).drop(columns="a").sample(ROWS - 2, random_state=1)
    SAVERS[form](table, f"p.{form}")
    SAVERS[form](results, f"y.{form}")
    run("import-data", "--vector", f"y=y.{form}", "--vector", f"p=p.{form}", "--allow-nan", "--out", "all.parquet")
    assert (pd.read_parquet("all.parquet")["status"] != "ok").sum() == 2
    train("--input", "p", "--output", "y")
    run("split-data", "--data", "all.parquet", "--input", "p", "--train", "train.parquet", "--test", "test.parquet")
    truth = 3 * table.set_index(key)["a"]
    for data in f"p.{form}", "test.parquet":
        for out in "out.csv", "out.npz":
            run("predict", "--model", "gp.arrow", "--data", data, "--out", out)
            predicted = pd.read_csv(out) if out == "out.csv" else np.load(out)
            np.testing.assert_allclose(np.ravel(predicted["y"]), truth[predicted["id"]], rtol=1e-4)


@pytest.mark.parametrize(("key", "stored"), [("run", "key"), ("ID", "id")])
def test_a_solver_passes_the_key_on(key, stored):
    designs(key).to_parquet("p.parquet")
    Path("solver.yaml").write_text(
        """{command: [sh, -c, 'echo $0 > y.csv', "{a}"], time-limit: 60, outputs: {y: {file: y.csv}}}"""
    )
    run("solve-external", "--params", "p.parquet", "--solver", "solver.yaml", "--out", "all.parquet")
    solved = pd.read_parquet("all.parquet")
    assert list(solved[stored]) == list(KEYS[key])
    assert float(Path(f"all.parquet.runs/id-{solved['id'][5]}/y.csv").read_text()) == solved["y"][5]


def test_a_header_places_a_field_in_the_import_and_in_predict():
    x = np.r_[0, np.geomspace(0.01, 10, 11)]
    u = np.exp(-x) * designs("id")[["a"]].to_numpy()
    pd.DataFrame(u, columns=[f"x={v}" for v in x]).to_csv("u.csv", index=False)
    pd.DataFrame(u, columns=[f"x={2 * v}" for v in x]).to_csv("longer.csv", index=False)
    run("import-data", "--field", "u=u.csv", "--observable", "total=integral:u", "--out", "all.parquet")
    np.testing.assert_allclose(pd.read_parquet("all.parquet")["total"], np.trapezoid(u, x), rtol=1e-12)
    train("--input", "u", "--output", "total")
    run("predict", "--model", "gp.arrow", "--data", "u.csv", "--out", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")["total"], np.trapezoid(u, x), rtol=1e-3)
    refusal = run("predict", "--model", "gp.arrow", "--data", "longer.csv", "--out", "out.csv", status=1)
    assert "other coordinates" in refusal.stderr


def test_the_axes_of_a_plain_file_are_not_paired_by_guess():
    shapes = {"a": (3, 8), "b": (3, 4), "u": (3, 5, 8)}
    pq.write_table(pa.table({name: tensor_column(np.ones(shape)) for name, shape in shapes.items()}), "plain.parquet")
    assert columns_shown("plain.parquet")[:2] == [
        "a float64 field [8] 1 to 1 x2 in [0, 1]",
        "b float64 vector [4] 1 to 1",
    ]
