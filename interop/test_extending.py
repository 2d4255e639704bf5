"""Adds a problem and a kind of model to the source, each by a line in its list, and runs an experiment on them."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
from experiments import edit, start
from guides import ROOT, run

EXPERIMENT = """\
problem: toy
groups: {long: {duration: 2}}
models:
  GP: {kind: gp, inputs: [k], outputs: [u]}
  line: {kind: toy, inputs: [k], outputs: [u], training: {ridge: 1e-6, validation: 0}}
sizes: [16]
seeds: [1]
test-size: 4
"""


def build_with_toy(folder):
    """Returns a folder of stages, built as if the toys' files and the stage were in the checkout."""
    listing = shutil.copy(ROOT / "solvers/problem/problem.go", folder / "problem.go")
    edit(listing, "var All = []Problem{\n", "var All = []Problem{\n\tToy,\n")
    main = shutil.copy(ROOT / "stages/solve-cell/main.go", folder / "main.go")
    edit(main, "problem.Cell", "problem.Toy")
    families = shutil.copy(ROOT / "fnm/families.go", folder / "families.go")
    edit(families, "\tgp.Family,\n", "\tgp.Family,\n\ttoy.Family,\n")
    edit(families, "import (\n", 'import (\n\t"fnmflow/fnm/testdata/toy"\n')
    files = {
        "fnm/families.go": families,
        "solvers/problem/problem.go": listing,
        "solvers/problem/toy.go": ROOT / "solvers/problem/testdata/toy.go",
        "stages/solve-toy/main.go": main,
    }
    overlay = folder / "overlay.json"
    overlay.write_text(json.dumps({"Replace": {str(ROOT / name): str(file) for name, file in files.items()}}))

    programs = folder / "bin"
    names = ("plan", "sample-params", "solve-toy", "train-baseline", "evaluate", "predict")
    stages = [f"./stages/{name}" for name in names]
    run(ROOT, "go", "build", "-buildvcs=false", "-ldflags=-w", "-overlay", overlay, "-o", f"{programs}/", *stages)
    (programs / "aggregate").symlink_to(ROOT / "bin/aggregate")
    return programs


def assert_decays(file, rates, tolerance):
    states = pq.read_table(file)["u"].to_pylist()
    np.testing.assert_allclose(states, np.exp(-rates * np.linspace(0, 2, 5)), atol=tolerance, equal_nan=False)


def test_a_line_in_its_list_is_all_that_a_problem_or_a_model_needs(tmp_path):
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

    assert "--ridge float" in run(folder, programs / "train-baseline", "--help")
    line = "runs/models/long_line_n16_s1.arrow"
    run(folder, programs / "predict", "--model", line, "--data", test, "--out", "line.parquet")
    rows = pq.read_table(folder / "runs/data/long_train.parquet")
    slopes, offsets = np.polyfit(np.ravel(rows["k"].to_pylist()), rows["u"].to_pylist(), 1)
    predicted = pq.read_table(folder / "line.parquet")["u"].to_pylist()
    np.testing.assert_allclose(predicted, offsets + rates * slopes, atol=1e-5, equal_nan=False)

    edit(folder / "experiment.yaml", "duration: 2", "duration: -1")
    assert "experiment.yaml:2: " in run(folder, "make", succeeds=False)
