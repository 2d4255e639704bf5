"""Runs docs/guides/your-solver.md, and a solver that uses the real NumPy."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from guides import ROOT, blocks, run, run_guide

GUIDE, EXAMPLE = "your-solver.md", ROOT / "examples/rod"


def column(table, name):
    return table[name].combine_chunks().to_numpy_ndarray()


def test_the_guide_shows_the_files_of_the_example():
    assert blocks(GUIDE, "yaml") == [(EXAMPLE / f"{n}.yaml").read_text() for n in ("priors", "solver", "experiment")]


def test_the_guide_leads_to_an_accurate_surrogate(tmp_path):
    folder = tmp_path / "examples/rod"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("runs", "*.parquet*"))
    run_guide(GUIDE, tmp_path)
    assert json.loads((folder / "metrics.json").read_text())["field_error"] < 0.05
    assert pq.read_table(folder / "predictions.parquet", columns=["peak"]).num_rows == 1000
    assert (folder / "runs/report/report.html").exists()

    # What the rod gains and does not lose to the air leaves through its base.
    table = pq.read_table(folder / "train.parquet")
    power, cooling, ambient, flux = (table[n].to_numpy() for n in ("power", "cooling", "ambient", "flux"))
    mean = np.trapezoid(column(table, "temperature"), dx=1 / 32)
    np.testing.assert_allclose(flux, power - cooling * (mean - ambient), rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        ("json", "p = json.load(open('parameters.json')); json.dump({'u': (p['a'] * np.array(p['k'])).tolist()}, out)"),
        ("csv", "np.savetxt(out, np.loadtxt('parameters.csv', skiprows=1) * np.loadtxt('k.csv', delimiter=','))"),
        ("npy", "np.save(out.buffer, np.asfortranarray(np.load('a.npy') * np.load('k.npy')))"),
    ],
)
def test_every_format_carries_values_exactly(tmp_path, kind, script):
    axes = {"x": {"points": 3}, "y": {"points": 5}}
    priors = {"a": {"kind": "normal", "mean": 0, "std": 1}, "k": {"kind": "matern", "axes": axes, "length-scale": 1}}
    command = ["python3", "-c", f"import json, numpy as np; out = open('u.{kind}', 'w'); {script}; out.close()"]
    outputs = {"u": {"file": f"u.{kind}", "axes": axes}}
    solver = {"command": command, "parameters": kind, "time-limit": 600, "outputs": outputs}
    (tmp_path / "priors.yaml").write_text(json.dumps(priors))
    (tmp_path / "solver.yaml").write_text(json.dumps(solver))
    run(tmp_path, "sample-params", "--priors", "priors.yaml", "--n", "3", "--out", "params.parquet")
    run(tmp_path, "solve-external", "--params", "params.parquet", "--solver", "solver.yaml", "--out", "data.parquet")
    table = pq.read_table(tmp_path / "data.parquet")
    np.testing.assert_array_equal(column(table, "u"), table["a"].to_numpy()[:, None, None] * column(table, "k"))
