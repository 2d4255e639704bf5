"""Runs design loops. The GP of the rod starter reads the coefficients of a field that the solver needs."""

import json

import pyarrow.parquet as pq
from experiments import DVC, LOOP, check_loop, make_dvc_project, start
from guides import run


def test_the_rod_goes_round_with_its_gp(tmp_path):
    run(tmp_path, "new-experiment", "--from", "rod")
    inputs = ["power", "cooling", "ambient", "conductivity_z"]
    experiment = {
        "problem": "external",
        "groups": {"rod": {"priors": "priors.yaml", "solver": "solver.yaml"}},
        "models": {"GP": {"kind": "gp", "inputs": inputs, "outputs": ["temperature"]}},
        "sizes": [30],
        "seeds": [1],
        "test-size": 4,
        "uses": {"cool": {"kind": "optimize", "models": ["GP"], "minimize": "peak", "candidates": 3, "rounds": 2}},
    }
    (tmp_path / "experiment.yaml").write_text(json.dumps(experiment))
    run(tmp_path, "make")

    def peaks(part):
        return pq.read_table(tmp_path / f"runs/data/rod_{part}.parquet")["peak"].to_pylist()

    assert min(peaks("cool_round1") + peaks("cool_round2")) < min(peaks("train"))
    assert "The best candidate beats it" in (tmp_path / "runs/report/report.html").read_text()


def test_proposed_runs_stop_at_the_tolerance(tmp_path):
    run(tmp_path, "new-experiment", "--from", "rod")
    inputs = ["power", "cooling", "ambient", "conductivity_z"]
    loop = {"kind": "propose-runs", "models": ["GP"], "n": 2}
    experiment = {
        "problem": "external",
        "groups": {"rod": {"priors": "priors.yaml", "solver": "solver.yaml"}},
        "models": {"GP": {"kind": "gp", "inputs": inputs, "outputs": ["peak"]}},
        "sizes": [30],
        "seeds": [1],
        "test-size": 4,
        "uses": {"cool": loop | {"minimize": "peak", "rounds": 2}, "enough": loop | {"tolerance": 0.9}},
    }
    (tmp_path / "experiment.yaml").write_text(json.dumps(experiment))
    run(tmp_path, "make")

    def peaks(part):
        return pq.read_table(tmp_path / f"runs/data/rod_{part}.parquet")["peak"].to_pylist()

    assert min(peaks("cool_round1") + peaks("cool_round2")) < min(peaks("train"))
    assert peaks("enough_round1") == []
    report = (tmp_path / "runs/report/report.html").read_text()
    assert "That meets the tolerance" in report
    assert "GP-cool" in report


def test_proposed_runs_under_dvc(tmp_path):
    folder = start(tmp_path / "study", LOOP)
    make_dvc_project(folder)
    run(folder, *DVC, "repro")
    check_loop(folder)
