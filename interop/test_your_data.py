"""Runs docs/guides/your-data.md and the guides that go on from it, and checks them against the plate's formula."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from guides import blocks, run, run_guide
from scipy.optimize import curve_fit

OUTPUTS = ["peak", "left", "right"]


def temperature(power, position, width, x, y=0.5):
    return 20 + power / width * np.exp(-((x - position) ** 2 + (y - 0.5) ** 2) / width**2)


def results(power, position, width):
    return np.array([temperature(power, position, width, x) for x in (position, 0.8, 1.2)])


@pytest.fixture(scope="module")
def first_guide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    return folder, run_guide("your-data.md", folder)


@pytest.fixture
def folder(first_guide, monkeypatch):
    monkeypatch.chdir(first_guide[0])
    return first_guide[0]


def follow(guide, folder):
    """Runs a guide's commands and then its Python, whose variables it returns."""
    run_guide(guide, folder)
    variables = {}
    exec("".join(blocks(guide, "python")), variables)
    return variables


def test_a_csv_file_leads_to_a_checked_prediction(first_guide, folder):
    assert json.loads((folder / "metrics.json").read_text())["nrmse"] < 0.001
    assert (folder / "report/report.html").exists()
    assert "id 1, where power is 90" in first_guide[1]
    assert re.search(r"^peak .* very good", first_guide[1], re.MULTILINE)
    table = pd.read_csv("quick.csv")
    assert list(table["outside_range"] > 0) == [False, True]
    np.testing.assert_allclose(table[OUTPUTS].iloc[0], results(30, 1, 0.4), rtol=0.001)


def test_a_field_is_predicted_on_a_finer_grid(folder):
    assert json.loads((folder / "gp.json").read_text())["field_error"] < 0.01
    fine = np.load("fine.npy")
    x, y = np.linspace(0, 2, 161)[:, None], np.linspace(0, 1, 81)
    np.testing.assert_allclose(fine[0], temperature(30, 1, 0.4, x, y), rtol=0.01)

    for name in "all.npz", "all.csv":
        run(folder, "predict", "--model", "gp.arrow", "--data", "new.csv", "--out", name)
    arrays, table = np.load("all.npz"), pd.read_csv("all.csv")
    np.testing.assert_allclose(arrays["temperature"], fine[:, ::4, ::4], rtol=3e-7)
    np.testing.assert_allclose(arrays["heat"], table["heat"], rtol=1e-12)
    np.testing.assert_allclose(table["sensor"][0], 95, rtol=0.01)


def test_new_inputs_may_come_from_pandas(folder):
    new = pd.read_csv("new.csv")
    new.to_parquet("new.parquet")
    new.to_feather("new.feather")
    for name in "new.parquet", "new.feather":
        run(folder, "predict", "--model", "quick.arrow", "--data", name, "--out", "again.csv")
        pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("quick.csv"))


def test_the_error_bars_hold_the_truth(folder):
    follow("error-bars.md", folder)
    for path in "bounds.csv", "guaranteed.csv":
        row = pd.read_csv(path).iloc[0]
        for name, truth in zip(OUTPUTS, results(30, 1, 0.4), strict=True):
            assert truth - 0.1 < row[f"{name}_lower"] <= truth <= row[f"{name}_upper"] < truth + 0.1
    assert "temperature_spread" in np.load("ensemble.npz")


def test_propagation_matches_monte_carlo(folder):
    uq = follow("propagate.md", folder)["uq"].set_index("statistic")
    draw, n = np.random.default_rng(1), 10**6
    truth = results(draw.normal(30, 5, n), draw.uniform(0.8, 1.2, n), draw.uniform(0.35, 0.45, n))
    np.testing.assert_allclose(uq.value["mean"], truth.mean(axis=1), rtol=0.002)
    np.testing.assert_allclose(uq.value["std"], truth.std(axis=1), rtol=0.005)
    np.testing.assert_allclose(uq.value["above"], (truth[0] > 120).mean(), rtol=0.03)


def test_the_optimum_rests_on_both_constraints(folder):
    follow("optimize.md", folder)
    best = results(*pd.read_parquet("candidates.parquet").design[0])
    np.testing.assert_allclose(best, [120, 119.3, 80], rtol=0.002)


def test_the_posterior_matches_importance_sampling(folder):
    follow("calibrate.md", folder)
    prior = np.random.default_rng(1).uniform([10, 0.6, 0.3], [50, 1.4, 0.5], (10**6, 3))
    likelihood = np.exp(-0.5 * (((results(*prior.T).T - [96, 89, 64]) / 2) ** 2).sum(axis=1))
    draws = np.stack(pd.read_parquet("posterior.parquet").design)
    offset = draws.mean(axis=0) - np.average(prior, axis=0, weights=likelihood)
    assert (abs(offset) < 0.2 * draws.std(axis=0)).all()

    # So many readings make the posterior that of linearised least squares.
    x, _, readings = np.loadtxt("scan.csv", delimiter=",", skiprows=1).T
    best, covariance = curve_fit(lambda x, *design: temperature(*design, x), x, readings, [30, 0.9, 0.4])
    draws, deviations = np.stack(pd.read_parquet("scan.parquet").design), np.sqrt(np.diag(covariance))
    assert (abs(draws.mean(axis=0) - best) < 0.5 * deviations).all()
    np.testing.assert_allclose(draws.std(axis=0), deviations, rtol=0.1)


def test_the_exported_model_predicts_the_same(folder):
    exported = follow("onnx.md", folder)["temperature"]
    run(folder, "predict", "--model", "fnm.arrow", "--data", "new.csv", "--out", "fnm.npy")
    np.testing.assert_allclose(exported, np.load("fnm.npy")[:1], rtol=1e-4)


def test_the_page_is_written(folder):
    run_guide("share.md", folder)
    assert "<h1>Heated plate</h1>" in (folder / "explore.html").read_text()
