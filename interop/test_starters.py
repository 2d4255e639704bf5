"""Runs the starters that drive real simulators, cut down, and checks their data against theory."""

import json
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import scipy.signal
from guides import ROOT, blocks, run


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def test_the_guide_shows_the_files_of_the_bracket():
    files = [ROOT / f"examples/bracket/{name}.yaml" for name in ("solver", "experiment")]
    assert blocks("bracket.md", "yaml") == [file.read_text() for file in files]


@needs("gmsh", "ccx")
def test_the_bracket_goes_from_templates_to_a_picture(tmp_path):
    start, *rest = blocks("bracket.md", "sh")
    run(tmp_path, "sh", "-eu", "-c", start)
    folder = tmp_path / "bracket"
    experiment = (folder / "experiment.yaml").read_text().replace("test-size: 20", "test-size: 4")
    fewer = "[20]\ntrain-size: 20\ntraining: {steps: 150}"
    (folder / "experiment.yaml").write_text(experiment.replace("[100]", fewer).replace("rounds: 2", "candidates: 2"))
    log = run(folder, "sh", "-eu", "-c", "".join(rest).replace("n100", "n20"))
    assert re.search(r"^PAD, GRAV, 1\d{3}\.\d+, 0, -1, 0$", log, re.MULTILINE)

    data = pq.read_table(folder / "runs/data/bracket_train.parquet").to_pandas()
    assert set(data.status) == {"ok"}
    assert data.bracket.map(len).nunique() > 10
    corner = (1 - np.pi / 4) * data.fillet**2
    area = 95 * data.arm + (100 - data.arm) * data.leg + corner - np.pi * data.hole**2 + 5 * 20
    np.testing.assert_allclose(data.volume, 8 * area, rtol=1e-4)
    for row in data.itertuples():
        # Far up the leg, the stress is that of a beam in tension and bending. The load acts at (97.5, 10).
        (x, y), stress = row.bracket.reshape(-1, 2).T, row.stress.reshape(-1, 3)
        moment = row.down * (97.5 - row.leg / 2) - row.out * (y - 10)
        beam = row.down / (8 * row.leg) + moment * (x - row.leg / 2) / (8 * row.leg**3 / 12)
        far = (y > 65) & (y < 80)
        assert np.abs(stress[far, 1] - beam[far]).max() < 0.05 * np.abs(beam[far]).max()
        xx, yy, xy = stress.T
        mises = np.sqrt(xx**2 - xx * yy + yy**2 + 3 * xy**2)
        assert np.sqrt(2 * 210000 * row.peak) == pytest.approx(mises.max(), rel=0.05)
        assert row.deflection < 0

    assert json.loads((folder / "runs/errors/bracket_FNM_n20_s1.json").read_text())["field_error"] < 0.3
    report = (folder / "runs/report/report.html").read_text()
    assert "Solver ÷ model" in report
    assert "the least volume" in report
    assert "P(usage &gt; 1)" in report
    assert (folder / "stress.png").exists()


def step_response(row, times):
    """Solves the filter's equations, with the coil's own resistance in series and its core's loss in parallel."""
    series, loss = {"air": (row.R + 15, 0), "ferrite": (row.R + 3, 1 / 2000)}[row.core]
    coil = np.poly1d([row.L * loss, 1])  # its impedance is L s / coil
    capacitor = np.poly1d([row.C * row.capacitors, 0])
    denominator = coil + capacitor * (series * coil + np.poly1d([row.L, 0]))
    return scipy.signal.step((coil.coeffs, denominator.coeffs), T=times)[1]


@needs("ngspice")
def test_the_circuit_goes_from_a_template_to_a_calibration(tmp_path):
    run(tmp_path, "new-experiment", "--from", "circuit")
    experiment = tmp_path / "experiment.yaml"
    text = experiment.read_text().replace("[200]", "[60]").replace("test-size: 100", "test-size: 30")
    experiment.write_text(text.replace("overshoot>20]", "overshoot>20], n: 4096, sobol: none"))
    run(tmp_path, "make")
    formulas = "--formula=overshoot=100 * (max(v) - 1)", "--formula=settling=settling(v, 1, 0.05)"
    model, test = "--model=runs/models/filter_GP_n60_s1.arrow", "runs/data/filter_test.parquet"
    run(tmp_path, "predict", model, f"--data={test}", *formulas, "--out=predicted.parquet")

    data = pq.read_table(tmp_path / test).to_pandas()
    data["core"] = [["air", "ferrite"][np.argmax(core)] for core in data.core]
    assert (set(data.status), set(data.core), set(data.capacitors)) == ({"ok"}, {"air", "ferrite"}, {3, 4, 5})
    times = np.linspace(0, 0.002, 1001)
    exact = np.array([step_response(row, times) for row in data.itertuples()])
    np.testing.assert_allclose(np.stack(data.v), exact[:, ::5], atol=1e-3)
    predicted = pq.read_table(tmp_path / "predicted.parquet").to_pandas()
    assert np.median(abs(predicted.overshoot - 100 * (exact.max(axis=1) - 1))) < 0.05
    assert np.median(abs(predicted.settling - [times[abs(v - 1) > 0.05][-1] for v in exact])) < 5e-6
    assert json.loads((tmp_path / "runs/errors/filter_GP_n60_s1.json").read_text())["field_error"] < 0.01
    fit = pq.read_table(tmp_path / "runs/results/filter_fit.parquet").to_pandas()
    assert np.median(fit.L * fit.C * fit.capacitors) == pytest.approx(0.0104 * 2.6e-7 * 4, rel=0.1)
