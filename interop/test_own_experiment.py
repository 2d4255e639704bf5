"""Runs an experiment on imported data outside the checkout, with awkward names, under the real Make and DVC."""

import json
import re

import numpy as np
import pyarrow.parquet as pq
import pytest
from experiments import DVC, make_dvc_project
from guides import ROOT, run

AWKWARD = 'l\'été $(touch bad) ${x} `touch bad` "q" #1; a,b: 50%'
COLUMN = "Load (kN) $HOME"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / AWKWARD.replace("{x}", "")  # DVC fails on braces in the path of its project
    folder.mkdir()
    save(folder, seed=1)
    group = {"vector": {COLUMN: f"{AWKWARD}.npz:p"}, "field": {"u": f"{AWKWARD}.npz:u"}}
    model = {"kind": "gp", "inputs": [COLUMN], "outputs": ["u"]}
    experiment = {"problem": "imported", "groups": {"a": group}, "models": {"GP": model}, "sizes": [20], "seeds": [1]}
    (folder / "experiment.yaml").write_text(json.dumps(experiment))
    return folder


def save(folder, seed):
    p = np.tile(np.random.default_rng(seed).random((20, 2)), (2, 1))  # every sample twice
    np.savez(folder / f"{AWKWARD}.npz", p=p, u=1 + p[:, :1] * np.sin(p[:, 1:] + np.linspace(0, 1, 9)))


def samples(folder, part):
    return {tuple(p) for p in pq.read_table(folder / f"runs/data/a_{part}.parquet")[COLUMN].to_pylist()}


def check_run(folder, again):
    """Checks the results, and that a command imports again when the data has changed, and only then."""
    train, test = samples(folder, "train"), samples(folder, "test")
    assert (len(train), len(test), train & test) == (16, 4, set())
    assert (folder / "runs/report/report.html").exists()
    assert not list(folder.rglob("bad"))
    assert "rows for training" not in run(folder, *again)
    save(folder, seed=2)
    run(folder, *again)
    assert not train & samples(folder, "train")


def test_under_make(folder):
    run(ROOT, "make", "--old-file=build", "pipeline", f"EXP={folder}")
    again = ("make", "-j2", "-f", "runs/rules.mk")
    check_run(folder, again)
    (folder / "runs/data/a_test.parquet").unlink()
    run(folder, *again)
    assert len(samples(folder, "test")) == 4


def test_under_dvc(folder):
    make_dvc_project(folder)
    run(folder, *DVC, "repro")
    check_run(folder, (*DVC, "repro"))
    experiment = folder / "experiment.yaml"
    experiment.write_text(experiment.read_text().replace("[20]", "[21]"))
    assert "does not match experiment.yaml" in run(folder, *DVC, "repro", succeeds=False)


def test_the_planner_knows_exactly_the_flags_of_import_data(folder):
    experiment = folder / "experiment.yaml"
    experiment.write_text(experiment.read_text().replace('"vector"', '"typo"'))
    known = run(folder, "plan", "--experiment", ".", succeeds=False).split("the keys here are: ")[1].strip().split(", ")
    flags = re.findall(r"^ {6}--([a-z-]+)", run(folder, "import-data", "--help"), re.MULTILINE)
    assert set(known) == set(flags) - {"out", "threads", "version"}


@pytest.mark.parametrize("stage", ["propagate", "optimize", "calibrate"])
def test_the_planner_knows_exactly_the_flags_of_a_use(folder, stage):
    experiment = folder / "experiment.yaml"
    uses = {"uses": {"u": {"kind": stage, "typo": 1}}}
    experiment.write_text(json.dumps(json.loads(experiment.read_text()) | uses))
    known = run(folder, "plan", "--experiment", ".", succeeds=False).split("the keys here are: ")[1].strip().split(", ")
    flags = re.findall(r"^ {6}--([a-z-]+)", run(folder, stage, "--help"), re.MULTILINE)
    not_settings = {"model", "formula", "held-out", "out", "threads", "version", "allow-other-solver"}
    assert set(known) - {"kind", "models"} == set(flags) - not_settings
