"""Checks that the real onnxruntime, given an exported model, agrees with predict."""

import json

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from exports import CASES, ROWS, TOLERANCE, data, read, train
from test_pyarrow import run


@pytest.fixture
def export(tmp_path_factory, tmp_path):
    def session_and_model(case, *flags):
        trained = train(case, tmp_path_factory.getbasetemp())
        run("export-onnx", *trained.models, *flags, "--out", tmp_path / "model.onnx")
        return onnxruntime.InferenceSession(tmp_path / "model.onnx"), trained

    return session_and_model


def check_agreement(session, trained, dtype):
    feed = {x.name: read(trained.rows, x.name).astype(dtype).reshape(-1, *x.shape[1:]) for x in session.get_inputs()}
    for batch in (1, 7, ROWS):
        results = session.run(None, {name: values[:batch] for name, values in feed.items()})
        for declared, got in zip(session.get_outputs(), results, strict=True):
            assert (got.dtype, got.shape) == (dtype, (batch, *declared.shape[1:]))
            trained.check(declared.name, got)


@pytest.mark.parametrize("case", CASES)
def test_onnxruntime_agrees_with_predict(case, export):
    session, trained = export(case)
    check_agreement(session, trained, np.float64)
    columns = [c for c in pq.read_schema(trained.predicted).names if c not in ("id", "status")]
    assert [y.name for y in session.get_outputs()] == columns


@pytest.mark.parametrize("case", ["mixed", "homogeneous F2V"])
def test_a_float32_model_agrees_too(case, export):
    check_agreement(*export(case, "--float32"), np.float32)


def test_a_homogeneous_model_keeps_its_scaling_law(export):
    session, trained = export("homogeneous F2V")
    coefficient = read(trained.rows, "coefficient").reshape(-1, 15, 15, 3)
    plain, scaled, negative = (session.run(None, {"coefficient": s * coefficient})[0] for s in (1, 2.0**40, -1))
    np.testing.assert_allclose(scaled, 2.0**40 * plain, rtol=1e-12)
    assert np.isnan(negative).all()


def test_the_model_names_its_batch_and_describes_its_grids(export):
    session, _ = export("F2F", "--no-error-bars")
    outputs = [("state", ["batch", 13, 13]), ("moments", ["batch", 4]), ("outside_range", ["batch"])]
    assert [(y.name, y.shape) for y in session.get_outputs()] == outputs
    described = json.loads(session.get_modelmeta().custom_metadata_map["fnmflow"])
    assert [len(axis["coordinates"]) for axis in described["outputs"][0]["axes"]] == [13, 13]


def test_far_from_the_data_a_row_is_flagged_and_an_output_stays_positive(export, tmp_path):
    session, trained = export("MLP over decades")
    signed, rows, far = np.sinh(np.linspace(-25, 25, 101)), tmp_path / "wide.parquet", tmp_path / "far.parquet"
    pq.write_table(pa.table({"signed": signed}), rows)
    run("predict", *trained.models, "--data", rows, "--out", far)
    got, outside = session.run(["spans", "outside_range"], {"signed": signed})
    np.testing.assert_allclose(got, read(far, "spans"), rtol=1e-2)
    assert (got[:, 1] < 0).all()
    assert 0 < got[:, 2].min() < 1e-3
    np.testing.assert_allclose(outside, read(far, "outside_range")[:, 0], rtol=TOLERANCE)
    assert outside[0] > 1
    assert outside[50] == 0


def test_the_standard_deviation_of_an_exact_fit_agrees_as_far_as_rounding_lets_it(tmp_path, tmp_path_factory):
    """Its variance is 1e-14 of the process's, so predict itself has only two digits of it."""
    rows, model = data(tmp_path_factory.getbasetemp()) / "plain.parquet", tmp_path / "model.arrow"
    run(
        "train-baseline",
        "--kind=gp",
        "--data",
        rows,
        "--input=offset",
        "--input=load",
        "--output=exact",
        "--out",
        model,
    )
    run("predict", "--model", model, "--data", rows, "--out", tmp_path / "predicted.parquet")
    run("export-onnx", "--model", model, "--out", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (got,) = session.run(["exact_std"], {"offset": read(rows, "offset"), "load": read(rows, "load")[:, 0]})
    np.testing.assert_allclose(got, read(tmp_path / "predicted.parquet", "exact_std"), rtol=0.1)
