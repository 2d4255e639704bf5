"""Checks that a frame gives one result from each format, as pandas, polars, DuckDB and openpyxl write it."""

import datetime
import json
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from test_pyarrow import run, tensors

ROWS = 600  # more than is decoded at once
RANDOM = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {
        "run": RANDOM.permutation(ROWS) + 1000,
        "pressure": RANDOM.normal(size=ROWS) * 1e7,
        "cells": RANDOM.integers(-50, 50, ROWS),
        "is turbulent": RANDOM.random(ROWS) > 0.5,
        "drag": np.where(np.arange(ROWS) % 97 == 0, np.nan, RANDOM.random(ROWS) * 1e-9),
        "note": [f"a note of more than twelve bytes, {i}" if i % 3 else None for i in range(ROWS)],
    }
)


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_csv(path):
    return pd.read_csv(path, float_precision="round_trip")


def duckdb_copy(frame, path):
    duckdb.from_df(frame).write_parquet(path)


def polars_ipc(**options):
    return lambda frame, path: pl.from_pandas(frame).write_ipc(path, **options)


# The writer of each file, and the reader whose values are right.
FORMATS = {
    "a.csv": (lambda frame, path: frame.to_csv(path, index=False), read_csv),
    "a.csv.gz": (lambda frame, path: frame.to_csv(path, index=False), read_csv),
    "a.xlsx": (lambda frame, path: frame.to_excel(path, index=False), pd.read_excel),
    "pandas.parquet": (lambda frame, path: frame.to_parquet(path), pd.read_parquet),
    "indexed.parquet": (
        lambda frame, path: frame.set_axis(frame["cells"].to_numpy()).to_parquet(path),
        pd.read_parquet,
    ),
    "pandas.feather": (lambda frame, path: frame.astype({"note": "category"}).to_feather(path), pd.read_feather),
    "duckdb.parquet": (duckdb_copy, lambda path: duckdb.read_parquet(path).df()),
    "polars.parquet": (lambda frame, path: pl.from_pandas(frame).write_parquet(path), pl.read_parquet),
    "polars.arrow": (polars_ipc(), pl.read_ipc),
    "lz4.arrow": (polars_ipc(compression="lz4"), pl.read_ipc),
    "zstd.arrow": (polars_ipc(compression="zstd"), pl.read_ipc),
    "polars.arrows": (lambda frame, path: pl.from_pandas(frame).write_ipc_stream(path), pl.read_ipc_stream),
}


def imported(source, *flags):
    run("import-data", "--vector", f"p={source}", *flags, "--out", "out.parquet")
    table = pq.read_table("out.parquet")
    return table, tensors(table, "p")


@pytest.mark.parametrize("path", FORMATS)
def test_each_format_gives_what_its_own_program_reads_back(path):
    write, read = FORMATS[path]
    write(FRAME, path)
    back = read(path)
    table, values = imported(path, "--columns", "2-5", "--allow-nan")
    np.testing.assert_array_equal(
        values, np.column_stack([np.asarray(back[name], float) for name in FRAME.columns[1:5]])
    )
    assert table["id"].to_pylist() == FRAME["run"].to_list()
    assert [status != "ok" for status in table["status"].to_pylist()] == FRAME["drag"].isna().to_list()
    refusal = run("import-data", "--vector", f"p={path}", "--columns", "2-5", "--out", "no.parquet", status=1).stderr
    assert 'column "drag" holds ""' in refusal


@pytest.mark.parametrize("path", ["a.parquet", "a.feather"])
@pytest.mark.parametrize("index", [pd.Index([5, 9, 7], name="point"), pd.RangeIndex(3, 9, 2, name="point")])
def test_the_index_of_pandas_names_the_rows(path, index):
    frame = pd.DataFrame({"a": [0.5, 0.25, 0.75], "b": [1.5, 2.5, 2.25]}, index=index)
    (frame.to_parquet if path.endswith("parquet") else frame.to_feather)(path)
    for flags in [[], ["--columns", "2-3"]]:
        table, values = imported(path, *flags)
        np.testing.assert_array_equal(values, frame)
        assert table["id"].to_pylist() == index.to_list()


def test_decimals_round_as_their_text_does():
    duckdb.sql(
        "select ((i - 20) * 0.1)::decimal(4, 1) a, (i * -1234.567)::decimal(15, 3) b, "
        "(i * -98765432109876543210.123456789)::decimal(38, 9) c, [a, a + 0.3] list from range(40) t(i)"
    ).write_parquet("a.parquet")
    back = duckdb.read_parquet("a.parquet").fetchall()
    assert isinstance(back[0][2], Decimal)
    pl.read_parquet("a.parquet").write_ipc("a.arrow")
    for path in ["a.parquet", "a.arrow"]:
        np.testing.assert_array_equal(imported(path, "--columns", "a,b,c")[1], np.array([r[:3] for r in back], float))
        np.testing.assert_array_equal(imported(f"{path}:list")[1], np.array([r[3] for r in back], float))


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_nulls_in_lists_are_failed_runs(write):
    lists = [None, [1.5, 2.5], [None, 3.5], [4.5, 5.5]]
    columns = {
        "when": [datetime.date(2020, 1, 2)] * 4,
        "kind": pl.Series(list("abab"), dtype=pl.Categorical),
        "u": lists,
    }
    write(pl.DataFrame(columns), "a")
    table, values = imported("a:u", "--allow-nan")
    np.testing.assert_array_equal(values, [[np.nan, np.nan], [1.5, 2.5], [np.nan, 3.5], [4.5, 5.5]])
    assert [status == "ok" for status in table["status"].to_pylist()] == [False, True, False, True]


def test_a_sheet_gives_stored_numbers_however_it_shows_them():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Runs 2")
    sheet["B1"] = "Wind tunnel, second week"
    sheet.merge_cells("B1:E1")
    rows = [
        ["day", "share", "force", "gap"],
        *([datetime.date(2020, 1, i), i / 7, i * 1234.5, i / 3e9] for i in (1, 2, 3)),
    ]
    for row, cells in enumerate(rows, 3):
        for column, (value, shown) in enumerate(zip(cells, ["d-mmm", "0%", '#,##0 "N"', "0.0E+00"], strict=True), 2):
            sheet.cell(row, column, value).number_format = shown
    sheet["E40"].number_format = "0.00"
    book.save("a.xlsx")
    back = openpyxl.load_workbook("a.xlsx")["Runs 2"]["C4:E6"]
    for source in ["a.xlsx", "a.xlsx:Runs 2"]:
        values = imported(source, "--columns", "share,force,gap")[1]
        np.testing.assert_array_equal(values, [[cell.value for cell in row] for row in back])
    refusal = run("import-data", "--vector", "p=a.xlsx", "--columns", "day", "--out", "no.parquet", status=1).stderr
    assert "2020-01-01" in refusal


@pytest.mark.parametrize("path", ["a.csv", "a.xlsx", "indexed.parquet", "polars.arrow"])
def test_a_solver_takes_parameters_and_gives_results_in_any_format(path):
    seed = 12345 if path.endswith("xlsx") else 2**62 + 1  # a sheet stores every number as a float
    frame = pd.DataFrame({"id": [8, 4], "cells": [20, 10], "seed": [seed, seed + 1], "x": [0.1, 1 / 4]})
    FORMATS[path][0](frame, path)
    outputs = {"y": {"file": "result", "columns": ["x"], "size": 2}}
    solver = {"command": ["cp", path, "result"], "files": [path], "time-limit": 60, "outputs": outputs}
    Path("solver.yaml").write_text(json.dumps(solver))
    run("solve-external", "--params", path, "--solver", "solver.yaml", "--out", "out.parquet")
    table = pq.read_table("out.parquet")
    np.testing.assert_array_equal(tensors(table, "y"), [frame["x"]] * 2)
    assert table.select(list(frame)).to_pydict() == frame.to_dict("list")
    given = json.loads(Path("out.parquet.runs/id-4/parameters.json").read_text())
    assert given == {"cells": 10, "seed": seed + 1, "x": 0.25}


def test_an_arrow_file_gives_a_solver_its_arrays():
    pl.DataFrame({"load": [[1.5, 2.5], [3.5, 4.5]], "case": ["low", "high"]}).write_ipc("a.arrow")
    outputs = {"y": {"file": "parameters.json", "key": "load", "size": 2}}
    Path("solver.yaml").write_text(json.dumps({"command": ["true"], "time-limit": 60, "outputs": outputs}))
    run("solve-external", "--params", "a.arrow", "--solver", "solver.yaml", "--out", "out.parquet")
    table = pq.read_table("out.parquet")
    np.testing.assert_array_equal(tensors(table, "y"), [[1.5, 2.5], [3.5, 4.5]])
    assert table["key"].to_pylist() == ["low", "high"]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("gap", [False, True])
def test_a_long_frame_of_numbers_imports_as_its_csv_does(tmp_path, suffix, gap):
    rows, random = 3000, np.random.default_rng(1)
    columns = {"a": random.normal(size=rows), "b": random.integers(9, size=rows), "c": random.random(rows)}
    frame = pd.DataFrame({"run": random.permutation(rows), **columns})
    frame.loc[2500, "c"] = np.nan if gap else 1
    frame.to_csv(tmp_path / "runs.csv", index=False)
    (frame.to_parquet if suffix == "parquet" else frame.to_feather)(tmp_path / f"runs.{suffix}")
    for source in ("csv", suffix):
        out = tmp_path / f"{source}.out.parquet"
        run("import-data", "--vector", f"x={tmp_path}/runs.{source}", "--allow-nan", "--out", out)
    expected, got = (pd.read_parquet(tmp_path / f"{source}.out.parquet") for source in ("csv", suffix))
    pd.testing.assert_frame_equal(got, expected)
    np.testing.assert_array_equal(np.stack(got.set_index("id").loc[frame.run, "x"])[:, 0], frame.a)
