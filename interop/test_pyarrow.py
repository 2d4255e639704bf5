"""Checks that the real pyarrow and pandas read fnmflow's files, and that fnmflow reads theirs."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

BIN = Path(__file__).resolve().parent.parent / "bin"
ROWS = 1100  # more than one row group
Z = np.random.default_rng(1).uniform(-1, 1, (5, 3)).astype(np.float32).astype(np.float64)


def run(stage, *arguments, status=0):
    done = subprocess.run([BIN / stage, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def tensors(table, name):
    return table[name].combine_chunks().to_numpy_ndarray()


def tensor_column(values, **options):
    storage = pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values[0].size)
    return pa.ExtensionArray.from_storage(
        pa.fixed_shape_tensor(storage.type.value_type, values.shape[1:], **options), storage
    )


def solve(params):
    out = params.with_name("solved.parquet")
    run("solve-advdiff", "--params", params, "--out", out)
    return pq.read_table(out)


def columns_shown(path):
    """Returns the lines of inspect's table of columns, with single spaces."""
    section = run("inspect", path).stdout.split("Columns\n")[1].split("\n\n")[0]
    return [" ".join(line.split()) for line in section.splitlines()]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    params = tmp_path_factory.mktemp("advdiff") / "params.parquet"
    run("sample-params", "--problem", "advdiff", "--kl-dim", 3, "--n", ROWS, "--out", params)
    solve(params)
    return params.with_name("solved.parquet")


def test_pyarrow_reads_a_data_set_as_tensors(dataset):
    table = pq.read_table(dataset)
    table.validate(full=True)
    assert pq.read_metadata(dataset).num_row_groups > 1
    assert table["id"].to_pylist() == list(range(ROWS))
    assert set(table["status"].to_pylist()) == {"ok"}
    assert table["z"].type == pa.fixed_shape_tensor(pa.float64(), [3])
    assert table["state"].type == pa.fixed_shape_tensor(pa.float32(), [33, 33])
    # In every row, the stored mean is that of the stored field.
    mean = np.trapezoid(np.trapezoid(tensors(table, "state").astype(float), dx=1 / 32), dx=1 / 32)
    np.testing.assert_allclose(tensors(table, "moments")[:, 0], mean, rtol=1e-5)


def test_pandas_reads_a_data_set(dataset):
    frame = pd.read_parquet(dataset)
    np.testing.assert_array_equal(
        np.stack(frame["state"]).reshape(ROWS, 33, 33), tensors(pq.read_table(dataset), "state")
    )


def test_metadata_is_json(dataset):
    metadata = json.loads(pq.read_metadata(dataset).metadata[b"fnmflow"])
    assert metadata["version"] == 1
    assert metadata["provenance"]["stage"] == "solve-advdiff"
    assert metadata["provenance"]["inputs"]["params"] in run("inspect", dataset.with_name("params.parquet")).stdout


def test_rows_chosen_in_pyarrow_keep_their_quantities(dataset, tmp_path):
    whole = pq.read_table(dataset)
    pq.write_table(whole.take([1099, 7]), tmp_path / "some.parquet")
    shown = columns_shown(tmp_path / "some.parquet")
    assert shown[0].startswith("z float64 vector [3]")
    assert shown[-1].endswith("mean, std, skewness, kurtosis")
    again = solve(tmp_path / "some.parquet")
    assert again["id"].to_pylist() == [1099, 7]
    np.testing.assert_array_equal(tensors(again, "state"), tensors(whole, "state")[[1099, 7]])


def test_pyarrow_reads_a_model(dataset, tmp_path):
    path = tmp_path / "model.arrow"
    settings = ["--kind", "mlp", "--input", "z", "--output", "moments", "--n", 20, "--steps", 2]
    run("train-baseline", *settings, "--data", dataset, "--out", path)
    model = pa.ipc.open_file(path).read_all()
    model.validate(full=True)
    metadata = json.loads(model.schema.metadata[b"fnmflow"])
    assert [q["name"] for q in metadata["inputs"] + metadata["outputs"]] == ["z", "moments"]
    assert len(set(model["training_rows"][0].as_py())) == 20
    assert metadata["arrays"]
    for array in metadata["arrays"]:
        assert len(model[array["name"]][0]) == np.prod(array["shape"])


@pytest.mark.parametrize("list_type", [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float64(), 3)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zstd", "data_page_version": "2.0", "row_group_size": 2},
        {"compression": "gzip", "use_dictionary": False, "store_schema": False},
        # These make pyarrow write an empty page in mid-column.
        {"compression": "none", "data_page_size": 16, "write_batch_size": 2, "write_page_checksum": True},
    ],
)
def test_lists_from_pyarrow_are_read(tmp_path, list_type, options):
    pq.write_table(pa.table({"z": pa.array(Z.tolist(), list_type)}), tmp_path / "z.parquet", **options)
    np.testing.assert_array_equal(tensors(solve(tmp_path / "z.parquet"), "z"), Z)


def test_a_row_group_of_many_pages_and_batches_is_read(tmp_path):
    z = np.random.default_rng(2).uniform(-1, 1, (2500, 200))
    pq.write_table(pa.table({"z": list(z)}), tmp_path / "z.parquet")
    np.testing.assert_array_equal(tensors(solve(tmp_path / "z.parquet"), "z"), z)


def test_a_pandas_frame_is_read_beside_columns_that_cannot_be(tmp_path):
    ids = [9, 2**62 + 1, 7, 6, 5]
    frame = pd.DataFrame({"id": ids, "z": list(Z), "when": pd.Timestamp("2020-01-01"), "notes": [None, *"abcd"]})
    frame.to_parquet(tmp_path / "frame.parquet")
    solved = solve(tmp_path / "frame.parquet")
    assert solved["id"].to_pylist() == ids
    np.testing.assert_array_equal(tensors(solved, "z"), Z)
    shown = run("inspect", tmp_path / "frame.parquet").stdout
    assert re.search(r"when +has the Parquet type INT64 \(Timestamp", shown)
    assert re.search(r"notes +has a null", shown)


def test_shapes_and_types_are_inferred(tmp_path):
    cube = np.arange(2 * 3 * 5 * 7, dtype=np.float32).reshape(2, 3, 5, 7)
    columns = {
        "flag": [True, False],
        "small": pa.array([-3, 4], pa.int8()),
        "unsigned": pa.array([1, 4_000_000_000], pa.uint32()),
        "name": pa.array(["a", "b"]).dictionary_encode(),
        "counts": [[1, 2], [3, 4]],
        "nested": cube[:, :, :, 0].tolist(),
        "tensor": tensor_column(cube),
    }
    pq.write_table(pa.table(columns), tmp_path / "plain.parquet")
    assert columns_shown(tmp_path / "plain.parquet") == [
        "flag int64 scalar 0 to 1",
        "small int64 scalar -3 to 4",
        "unsigned int64 scalar 1 to 4e+09",
        "name text scalar",
        "counts float64 vector [2] 1 to 4",
        "nested float64 field [3 5] 0 to 203 x1 in [0, 1], x2 in [0, 1]",
        "tensor float32 field [3 5 7] 0 to 209 x1 in [0, 1], x2 in [0, 1], x3 in [0, 1]",
    ]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"z": [[0.1, 0.2], [0.3]]}, {}, "is ragged: row 1 does not have the shape [2]"),
        ({"z": [[0.1, 0.2], None]}, {}, "has a null or an empty list in row 1"),
        ({"z": [[0.1, 0.2], [0.3, None]]}, {}, "has a null or an empty list in row 1"),
        ({"z": [[], [0.1]]}, {}, "has a null or an empty list in row 0"),
        ({"z": [[0.1, 0.2], [0.3, np.nan]]}, {}, "has NaN at position 1 of row 1"),
        ({"z": pa.array([], pa.list_(pa.float64()))}, {}, "has no rows"),
        ({"z": ["a"]}, {}, "holds text"),
        ({"z": [{"a": 0.1, "b": 0.2}]}, {}, "is a struct"),
        ({"z": tensor_column(np.zeros((1, 2, 3)), permutation=[1, 0])}, {}, "permuted as [1 0]"),
        ({"z": Z.tolist()}, {"use_dictionary": False, "use_byte_stream_split": True}, "BYTE_STREAM_SPLIT"),
        ({"z": Z.tolist()}, {"compression": "lz4"}, "save it with snappy"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, columns, options, message):
    params = tmp_path / "bad.parquet"
    pq.write_table(pa.table(columns), params, **options)
    error = run("solve-advdiff", "--params", params, "--out", tmp_path / "out.parquet", status=1).stderr
    assert error.startswith(f"solve-advdiff: {params}: ")
    assert message in error
    assert error.count("\n") == 1
    assert list(tmp_path.iterdir()) == [params]


PLATES = BIN.parent / "artifacts/testdata/plates.parquet"
PLATE_AREAS = {1: 2, 2: 2, 3: 1, 5: 3, 6: 2}  # by id; the other rows failed


def mesh_part(frame, row, name):
    """An empty list stands for the first one in its column that is not empty."""
    return row[name] if len(row[name]) else next(values for values in frame[name] if len(values))


def check_plates(path):
    """Checks the meshes and fields of the solved rows, and returns their ids."""
    pq.read_table(path).validate(full=True)
    frame = pd.read_parquet(path)
    solved = frame[frame["status"] == "ok"]
    for _, row in solved.iterrows():
        points = mesh_part(frame, row, "plate").reshape(-1, 2)
        cells = np.split(mesh_part(frame, row, "plate.cell_nodes"), mesh_part(frame, row, "plate.cell_ends")[:-1])
        assert list(mesh_part(frame, row, "plate.cell_types")) == [{3: 5, 4: 9}[len(cell)] for cell in cells]
        area = sum(x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in (points[cell].T for cell in cells)) / 2
        assert area == PLATE_AREAS[row["id"]]
        np.testing.assert_array_equal(row["u"].reshape(-1, 2), row["load"] * points)
        np.testing.assert_array_equal(row["stress"], row["load"] + np.arange(len(cells)))
    return list(solved["id"])


def test_pyarrow_and_pandas_read_meshes():
    assert check_plates(PLATES) == list(PLATE_AREAS)
    schema = pq.read_schema(PLATES)
    types = [schema.field(name).type.value_type for name in ("plate", "plate.cell_nodes", "u")]
    assert types == [pa.float64(), pa.int32(), pa.float32()]
    on = json.loads(schema.field("stress").metadata[b"fnmflow:quantity"])["on"]
    assert on == {"mesh": "plate", "per": "cell"}


def test_each_side_of_a_split_has_its_meshes(tmp_path):
    train, test = tmp_path / "train.parquet", tmp_path / "test.parquet"
    run("split-data", "--data", PLATES, "--input", "load", "--test-fraction", 0.4, "--train", train, "--test", test)
    assert sorted(check_plates(train) + check_plates(test)) == list(PLATE_AREAS)


def test_a_model_of_fixed_size_refuses_meshes_that_differ(tmp_path):
    model = tmp_path / "model.arrow"
    done = run("train-baseline", "--data", PLATES, "--input", "load", "--output", "u", "--out", model, status=1)
    assert "has other cells than the first training row" in done.stderr
