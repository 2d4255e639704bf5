"""Runs docs/guides/your-data.md."""

import json

import numpy as np
import pandas as pd
from guides import blocks, run, run_guide

GUIDE = "your-data.md"


def test_the_guide_leads_to_an_accurate_surrogate(tmp_path):
    printed = run_guide(GUIDE, tmp_path)
    assert blocks(GUIDE, "text")[0] in printed
    assert json.loads((tmp_path / "gp.json").read_text())["field_error"] < 0.01
    assert (tmp_path / "report/report.html").exists()

    assert "id 1, where power is 9" in printed
    table = pd.read_csv(tmp_path / "new-predictions.csv")
    assert list(table["outside_range"] > 0) == [False, True]
    np.testing.assert_allclose(table["sensor"][0], 3, rtol=0.01)

    fine = np.load(tmp_path / "fine.npy")
    x, y = np.linspace(0, 2, 129)[:, None], np.linspace(0, 1, 65)
    np.testing.assert_allclose(fine[0], 3 * np.exp(-((x - 1) ** 2 + (y - 0.5) ** 2) / 0.4**2), atol=0.03)

    run(tmp_path, "predict", "--model", "gp.arrow", "--data", "new.csv", "--out", "all.npz")
    arrays = np.load(tmp_path / "all.npz")
    np.testing.assert_allclose(arrays["temperature"], fine[:, ::4, ::4], atol=1e-6)
    np.testing.assert_allclose(arrays["heat"], table["heat"], rtol=1e-12)

    new = pd.read_csv(tmp_path / "new.csv")
    new.to_parquet(tmp_path / "new.parquet")
    new.to_feather(tmp_path / "new.feather")
    for name in "new.parquet", "new.feather":
        run(tmp_path, "predict", "--model", "gp.arrow", "--data", name, "--out", "again.csv")
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "again.csv"), table)
