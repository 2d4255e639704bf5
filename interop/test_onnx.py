"""Checks that the real onnxruntime, given an exported model, agrees with predict."""

import json

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_pyarrow import run, tensor_column

TOLERANCE = 1e-5
ROWS = 45

# Each case is a stage, its flags, a data set, the inputs and the outputs.
CASES = {
    "F2F": ("train-fnm", "", "advdiff", "velocity", "state"),
    "F2V": ("train-fnm", "", "advdiff", "velocity", "moments"),
    "V2F": ("train-fnm", "", "advdiff", "z", "state"),
    "V2V": ("train-fnm", "", "advdiff", "z", "moments"),
    "F2F, paper": ("train-fnm", "--recipe paper", "advdiff", "velocity", "state"),
    "V2F, paper": ("train-fnm", "--recipe paper", "advdiff", "z", "state"),
    "2D to 1D": ("train-fnm", "", "advdiff", "state", "velocity"),
    "mixed": ("train-fnm", "", "advdiff", "z velocity", "state moments"),
    "homogeneous F2F": ("train-fnm", "", "cell", "coefficient", "corrector"),
    "homogeneous F2V": ("train-fnm", "", "cell", "coefficient", "effective"),
    "3D": ("train-fnm", "", "plain", "volume", "image"),
    "narrowest": ("train-fnm", "--modes 1 --width 1 --steps 1000", "advdiff", "z velocity", "state moments"),
    "MLP": ("train-baseline", "--kind mlp", "advdiff", "z velocity", "state moments"),
    "MLP, far from zero": ("train-baseline", "--kind mlp", "plain", "offset", "scalar"),
    "MLP of logarithms": ("train-baseline", "--kind mlp", "decades", "rates", "level"),
    "MLP over decades": ("train-baseline", "--kind mlp", "plain", "signed", "spans"),
    "trend": ("train-projection", "", "plain", "scalar load", "wave"),
    "homogeneous MLP": ("train-baseline", "--kind mlp", "cell", "coefficient", "effective"),
    "polynomial": ("train-projection", "", "advdiff", "z velocity", "state moments"),
    "polynomial, fixed weight": ("train-projection", "--weight fixed", "cell", "coefficient", "corrector"),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The folder of the data sets, all on odd grids."""
    folder = tmp_path_factory.mktemp("data")
    params = folder / "params.parquet"
    for problem, grid in (("advdiff", 13), ("cell", 15)):
        run("sample-params", "--problem", problem, "--n", ROWS, "--out", params)
        run(f"solve-{problem}", "--params", params, "--grid", grid, "--out", folder / f"{problem}.parquet")
    priors = folder / "priors.yaml"
    priors.write_text(
        "rates: [{kind: normal, mean: 0, std: 1}, {kind: log-uniform, low: 1e-9, high: 1e-5}]\n"
        "level: {kind: uniform, low: 4, high: 5}"
    )
    run("sample-params", "--priors", priors, "--n", ROWS, "--out", folder / "decades.parquet")
    rng = np.random.default_rng(1)
    volume, offset = rng.normal(size=(ROWS, 3, 5, 7)), rng.normal(size=(ROWS, 2))
    signed = np.sinh(10 * rng.uniform(-1, 1, ROWS))
    load = 10 ** rng.uniform(0, 4, ROWS)
    columns = {
        "load": load,
        "wave": tensor_column(load[:, None] ** 2 * np.sin(np.linspace(0, 5, 9) + 0.1 * offset[:, :1])),
        "signed": signed,
        "spans": np.c_[3 * signed, -np.exp(np.arcsinh(signed)), 11 + np.arcsinh(signed)].tolist(),
        "volume": tensor_column(volume),
        "image": tensor_column(5 + np.cumsum(volume, axis=3)),
        "offset": (1e6 + 1e-3 * offset).tolist(),
        "scalar": offset[:, 0] + 4,
    }
    pq.write_table(pa.table(columns), folder / "plain.parquet")
    return folder


def read(path, declared, dtype):
    """Returns a column in the shape that the ONNX model declares for it."""
    column = pq.read_table(path)[declared.name].combine_chunks()
    values = column.storage if isinstance(column, pa.ExtensionArray) else column
    return np.array(values.to_pylist(), dtype).reshape(-1, *declared.shape[1:])


def export(case, data, folder, *export_flags):
    """Returns the session of a case's model, and the files of its inputs and of predict's outputs."""
    stage, flags, name, inputs, outputs = CASES[case]
    rows, model, exported = data / f"{name}.parquet", folder / "model.arrow", folder / "model.onnx"
    columns = [f"--input={c}" for c in inputs.split()] + [f"--output={c}" for c in outputs.split()]
    steps = [] if "--steps" in flags else ["--steps", 30]
    run(stage, "--data", rows, *columns, *steps, *flags.split(), "--threads", 1, "--out", model)
    run("predict", "--model", model, "--data", rows, "--out", folder / "predicted.parquet")
    run("export-onnx", "--model", model, *export_flags, "--out", exported)
    return onnxruntime.InferenceSession(exported), rows, folder / "predicted.parquet"


def check_agreement(session, inputs, predicted, dtype):
    feed = {x.name: read(inputs, x, dtype) for x in session.get_inputs()}
    for batch in (1, 7, ROWS):
        results = session.run(None, {name: values[:batch] for name, values in feed.items()})
        for declared, got in zip(session.get_outputs(), results, strict=True):
            want = read(predicted, declared, np.float64)
            assert (got.dtype, got.shape) == (dtype, want[:batch].shape)
            errors = np.linalg.norm((got - want[:batch]).reshape(batch, -1), axis=1)
            sizes = np.linalg.norm(want.reshape(ROWS, -1), axis=1)[:batch]
            assert np.all(errors <= TOLERANCE * sizes)
            # A short training leaves the mean to do most of the work, so also compare with what the network adds.
            assert np.all(errors <= 1e-3 * np.linalg.norm(want.std(axis=0)))


@pytest.mark.parametrize("case", CASES)
def test_onnxruntime_agrees_with_predict(case, data, tmp_path):
    check_agreement(*export(case, data, tmp_path), np.float64)


@pytest.mark.parametrize("case", ["mixed", "homogeneous F2V"])
def test_a_float32_model_agrees_too(case, data, tmp_path):
    check_agreement(*export(case, data, tmp_path, "--float32"), np.float32)


def test_a_homogeneous_model_keeps_its_scaling_law(data, tmp_path):
    session, inputs, _ = export("homogeneous F2V", data, tmp_path)
    coefficient = read(inputs, session.get_inputs()[0], np.float64)
    plain, scaled, negative = (session.run(None, {"coefficient": s * coefficient})[0] for s in (1, 2.0**40, -1))
    np.testing.assert_allclose(scaled, 2.0**40 * plain, rtol=1e-12)
    assert np.isnan(negative).all()


def test_the_model_names_its_batch_and_describes_its_grids(data, tmp_path):
    session, _, _ = export("F2F", data, tmp_path)
    assert [(y.name, y.shape) for y in session.get_outputs()] == [("state", ["batch", 13, 13])]
    described = json.loads(session.get_modelmeta().custom_metadata_map["fnmflow"])
    assert [len(axis["coordinates"]) for axis in described["outputs"][0]["axes"]] == [13, 13]


def test_transforms_are_exported_for_each_channel_and_keep_an_output_positive(data, tmp_path):
    session, _, _ = export("MLP over decades", data, tmp_path)
    signed, rows = np.sinh(np.linspace(-25, 25, 101)), tmp_path / "wide.parquet"
    pq.write_table(pa.table({"signed": signed}), rows)
    run("predict", "--model", tmp_path / "model.arrow", "--data", rows, "--out", tmp_path / "far.parquet")
    (got,) = session.run(None, {"signed": signed})
    np.testing.assert_allclose(got, read(tmp_path / "far.parquet", session.get_outputs()[0], np.float64), rtol=1e-2)
    assert (got[:, 1] < 0).all()
    assert 0 < got[:, 2].min() < 1e-3
