"""Adds a problem to the source by one line in the list, and runs an experiment on it."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
from experiments import edit, start
from guides import ROOT, run

EXPERIMENT = """\
problem: toy
groups: {long: {duration: 2}}
models: {GP: {kind: gp, inputs: [k], outputs: [u]}}
sizes: [16]
seeds: [1]
test-size: 4
"""


def build_with_toy(folder):
    """Returns a folder of stages, built as if the toy's file and its stage were in the checkout."""
    listing = shutil.copy(ROOT / "solvers/problem/problem.go", folder / "problem.go")
    edit(listing, "var All = []Problem{\n", "var All = []Problem{\n\tToy,\n")
    main = shutil.copy(ROOT / "stages/solve-cell/main.go", folder / "main.go")
    edit(main, "problem.Cell", "problem.Toy")
    files = {
        "solvers/problem/problem.go": listing,
        "solvers/problem/toy.go": ROOT / "solvers/problem/testdata/toy.go",
        "stages/solve-toy/main.go": main,
    }
    overlay = folder / "overlay.json"
    overlay.write_text(json.dumps({"Replace": {str(ROOT / name): str(file) for name, file in files.items()}}))

    programs = folder / "bin"
    stages = [f"./stages/{name}" for name in ("plan", "sample-params", "solve-toy")]
    run(ROOT, "go", "build", "-buildvcs=false", "-overlay", overlay, "-o", f"{programs}/", *stages)
    for name in ("train-baseline", "evaluate", "aggregate", "predict"):
        (programs / name).symlink_to(ROOT / "bin" / name)
    return programs


def assert_decays(file, rates, tolerance):
    states = pq.read_table(file)["u"].to_pylist()
    np.testing.assert_allclose(states, np.exp(-rates * np.linspace(0, 2, 5)), atol=tolerance, equal_nan=False)


def test_a_line_in_the_list_is_all_that_a_problem_needs(tmp_path):
    programs = build_with_toy(tmp_path)
    assert "--duration time" in run(tmp_path, programs / "solve-toy", "--help")

    folder = start(tmp_path / "study", EXPERIMENT)
    run(folder, programs / "plan", "--experiment", ".")
    run(folder, "make")
    assert (folder / "runs/report/report.html").exists()

    test, model = folder / "runs/data/long_test.parquet", "runs/models/long_GP_n16_s1.arrow"
    rates = np.reshape(pq.read_table(test)["k"].to_pylist(), (4, 1))
    assert_decays(test, rates, 1e-6)
    run(folder, "predict", "--model", model, "--data", test, "--out", "predicted.parquet")
    assert_decays(folder / "predicted.parquet", rates, 1e-2)

    edit(folder / "experiment.yaml", "duration: 2", "duration: -1")
    assert "experiment.yaml:2: " in run(folder, "make", succeeds=False)
