"""Runs the starters that drive real simulators, cut down, and checks their data against theory."""

import json
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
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
        np.testing.assert_array_equal(row.peak, stress.max(axis=0))
        assert row.deflection < 0

    assert json.loads((folder / "runs/errors/bracket_FNM_n20_s1.json").read_text())["field_error"] < 0.3
    report = (folder / "runs/report/report.html").read_text()
    assert "Solver ÷ model" in report
    assert "the least volume" in report
    assert (folder / "stress.png").exists()
