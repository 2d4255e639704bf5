"""Checks that an array written by the real NumPy, SciPy, h5py, xarray, PyTorch or pyarrow imports unchanged."""

import os
import sys
from functools import partial
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import torch
import xarray as xr
from test_pyarrow import run, tensor_column, tensors

# No two values are equal, and each is exact in every type from int8 to bfloat16.
ARRAY = np.random.default_rng(1).permutation(105).reshape(3, 5, 7).astype(np.float64)


def offset_view(values, empty=np.zeros):
    """Returns the values as a strided view, with its axes out of order, into the middle of a larger array."""
    view = empty((17, 5, 9), dtype=values.dtype)[2:16:2, 1:4, 3:8].swapaxes(0, 1).swapaxes(1, 2)
    view[...] = values
    return view


LAYOUTS = {"C": np.ascontiguousarray, "Fortran": np.asfortranarray, "view": offset_view}


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "FNMFLOW_HDF5" not in os.environ and (Path(sys.prefix) / "conda-meta").exists():
        monkeypatch.setenv("CONDA_PREFIX", sys.prefix)


def imported(source, *flags):
    run("import-data", "--field", f"u={source}", *flags, "--out", "out.parquet")
    return tensors(pq.read_table("out.parquet"), "u")


def check(source, *flags, want=ARRAY):
    got = imported(source, *flags)
    assert got.shape == want.shape
    np.testing.assert_array_equal(got, want)


def refusal(source):
    message = run("import-data", "--field", f"u={source}", "--out", "refused.parquet", status=1).stderr
    assert message.count("\n") == 1
    assert not Path("refused.parquet").exists()
    return message


def save_hdf5(values, **options):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("group/a", data=values, **options)
        file["other"] = [1, 2]
    return "a.h5:group/a"


def save_mat73(values, **attributes):
    """Writes MATLAB's layout: its header in the user block, and the dimensions reversed."""
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        dataset = file.create_dataset("a", data=values.T, compression="gzip")
        dataset.attrs.update({"MATLAB_class": np.bytes_("double"), **attributes})
    with Path("a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return "a.mat"


def saver(save, source):
    """Returns a function that saves values in the file of source, and gives source."""
    return lambda values: save(source.split(":")[0], values) or source


WRITERS = {
    "npy": saver(np.save, "a.npy"),
    "npz": saver(lambda path, a: np.savez(path, other=[1], a=a), "a.npz:a"),
    "deflated npz": saver(np.savez_compressed, "a.npz"),
    "mat": saver(lambda path, a: scipy.io.savemat(path, {"other": "text", "a": a}), "a.mat:a"),
    "deflated mat": saver(lambda path, a: scipy.io.savemat(path, {"s": {"a": a}}, do_compression=True), "a.mat:s/a"),
    "mat 7.3": save_mat73,
    "netcdf 3": saver(lambda path, a: xr.DataArray(a, name="a").to_netcdf(path, engine="scipy"), "a.nc:a"),
    "hdf5": save_hdf5,
    "chunked hdf5": lambda a: save_hdf5(a, chunks=(2, 3, 4), compression="gzip", shuffle=True),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("writer", WRITERS)
def test_each_format_and_layout(writer, layout):
    check(WRITERS[writer](LAYOUTS[layout](ARRAY)))


@pytest.mark.parametrize("writer", ["npy", "mat", "hdf5"])
def test_each_dtype(writer):
    for dtype in ["f2", "f4", ">f4", ">f8", "i1", "i2", ">i4", "i8", "u1", ">u2", "u4", "u8"]:
        values = ARRAY if "u" in dtype else ARRAY - 50
        check(WRITERS[writer](values.astype(dtype)), want=values)
    check(WRITERS[writer](ARRAY > 50), want=ARRAY > 50)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_npy_version(version):
    with Path("a.npy").open("wb") as file:
        np.lib.format.write_array(file, ARRAY, version)
    check("a.npy")


@pytest.mark.parametrize("zipped", [True, False])
def test_torch_layouts_and_containers(zipped):
    plain = torch.tensor(ARRAY)
    views = {"Fortran": torch.from_numpy(np.asfortranarray(ARRAY)), "view": offset_view(plain, torch.zeros)}
    assert views["view"].storage_offset() > 0
    content = {**views, "list": [1, plain], "weights": torch.nn.ParameterDict({"a": plain}).state_dict()}
    content |= {"parameter": torch.nn.Parameter(plain), "expanded": plain[:, :1].expand(3, 5, 7)}
    torch.save(content, "a.pt", _use_new_zipfile_serialization=zipped)
    for key in ["Fortran", "view", "list/1", "weights/a", "parameter"]:
        check(f"a.pt:{key}")
    check("a.pt:expanded", want=content["expanded"].numpy())


def test_torch_dtypes_and_protocols():
    for name in ["float16", "bfloat16", "float32", "int8", "uint8", "int16", "uint16", "int32", "int64", "uint64"]:
        torch.save(torch.tensor(ARRAY).to(getattr(torch, name)), "a.pt")
        check("a.pt")
    torch.save(torch.tensor(ARRAY > 50), "a.pt", pickle_protocol=5)
    check("a.pt", want=ARRAY > 50)


def test_a_pickled_call_is_not_made():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    torch.save({"a": torch.tensor(ARRAY), "object": MakesAFolder()}, "a.pt")
    check("a.pt:a")
    assert "not a plain tensor" in refusal("a.pt:object")
    assert not Path("made").exists()


def test_text_tables():
    flat = ARRAY.reshape(3, 35) + 0.5
    np.savetxt("a.txt", flat, header="a comment")
    pd.DataFrame(flat).add_prefix("u,").to_csv("a.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    pd.DataFrame(flat).to_csv("indexed.csv")
    for source, *flags in [["a.txt"], ["a.csv"], ["indexed.csv", "--header", 1, "--columns", "2-36"]]:
        check(source, "--shape", "5x7", *flags, want=ARRAY + 0.5)


def save_arrow(table, path, new=pa.ipc.new_file):
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table, max_chunksize=2)


@pytest.mark.parametrize("save", [pq.write_table, save_arrow, partial(save_arrow, new=pa.ipc.new_stream)])
def test_parquet_and_arrow(save):
    flat = {f"c{i}": values.astype(np.int32) for i, values in enumerate(ARRAY.reshape(3, 35).T)}
    save(pa.table({"tensor": tensor_column(ARRAY), "lists": ARRAY.tolist(), "note": ["a", "b", "c"], **flat}), "a")
    check("a:tensor")
    check("a:lists")
    check("a", "--columns", "4-38", "--shape", "5x7")
    save(pa.table({"ragged": [[1.0, 2.0], [3.0], [4.0, 5.0]]}), "a")
    assert "ragged" in refusal("a:ragged")


def test_our_own_file_after_pandas():
    np.save("a.npy", ARRAY)
    imported("a.npy")
    frame = pd.read_parquet("out.parquet")
    frame[frame["id"] != 1].to_parquet("rewritten.parquet")
    check("rewritten.parquet", "--shape", "5x7", want=ARRAY[[0, 2]])


def test_channels_and_samples_on_other_axes():
    np.save("a.npy", ARRAY)
    check("a.npy", "--channel-axis", 1, want=ARRAY.transpose(0, 2, 1))
    check("a.npy", "--sample-axis", "last", want=ARRAY.transpose(2, 0, 1))


@pytest.mark.parametrize("writer", ["npy", "hdf5", "mat 7.3"])
def test_arrays_of_many_blocks(writer):
    values = np.asfortranarray(np.random.default_rng(2).random((130, 257, 255), np.float32))
    check(WRITERS[writer](values), want=values)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_cut_off_file_and_nan_are_named(writer):
    source = WRITERS[writer](np.where(np.isin(ARRAY, ARRAY[2, 0, 3]), np.nan, ARRAY))
    assert "sample 2 (from 0) has NaN at position 3" in refusal(source)
    path = Path(source.split(":")[0])
    path.write_bytes(path.read_bytes()[:-20])
    assert "cut off" in refusal(source)


def test_hdf5_lists_its_keys_and_names_a_missing_filter():
    source = save_hdf5(np.ones((3, 500)), compression="lzf")
    assert 'has no key "b"; it has "group/a", "other"' in refusal("a.h5:b")
    assert "LZF" in refusal(source)


def save_netcdf(values, **attributes):
    with h5py.File("a.nc", "w") as file:
        file["u"] = values
        file["u"].attrs.update(attributes)
    return "a.nc:u"


@pytest.mark.parametrize(
    ("dtype", "absent", "attributes"),
    [
        ("i2", -32767, {"_FillValue": np.int16(-32767), "scale_factor": 0.001, "add_offset": [290.0]}),
        ("i4", 200, {"missing_value": [-1, 200], "add_offset": 0.5}),
        ("f4", 1e20, {"_FillValue": 1e20}),
        ("u1", 250, {"valid_range": np.array([0, 104], "u1"), "scale_factor": 2}),
        ("f8", -1, {"valid_min": 0.0}),
        ("i2", -1, {"_FillValue": -1, "scale_factor": 0.5, "valid_max": 52.0}),  # a limit in physical units
    ],
)
def test_netcdf_packing_and_fill_values(dtype, absent, attributes):
    stored, want = ARRAY.copy(), ARRAY * attributes.get("scale_factor", 1) + attributes.get("add_offset", 0)
    stored[1, 2, 3], want[1, 2, 3] = absent, np.nan
    source = save_netcdf(stored.astype(dtype), **attributes)
    assert "sample 1 (from 0) has NaN" in refusal(source)
    np.testing.assert_allclose(imported(source, "--allow-nan"), want, rtol=1e-15)
    assert pq.read_table("out.parquet")["status"].to_pylist() == ["ok", "u has NaN", "ok"]


@pytest.mark.parametrize("true", ["true", np.bytes_("true")])
def test_netcdf_unsigned_bytes(true):
    check(save_netcdf((ARRAY + 100).astype("u1").view("i1"), _Unsigned=true), want=ARRAY + 100)
    assert "scale_factor" in refusal(save_netcdf(ARRAY, scale_factor="small"))


def test_what_matlab_73_only_encodes_as_numbers_is_refused():
    for dtype, mark in [("u2", "MATLAB_int_decode"), ("u4", "MATLAB_object_decode"), ("u8", "MATLAB_empty")]:
        assert "is empty, text or an object" in refusal(save_mat73(ARRAY.astype(dtype), **{mark: 1}))
    check(save_mat73((ARRAY > 50).astype("u1"), MATLAB_int_decode=1), want=ARRAY > 50)  # a logical array


@pytest.mark.parametrize("unlimited", [[], ["run"]])
@pytest.mark.parametrize(
    ("engine", "version"),
    [
        ("scipy", "NETCDF3_CLASSIC"),
        ("scipy", "NETCDF3_64BIT"),
        ("netcdf4", "NETCDF3_64BIT_DATA"),
        ("netcdf4", "NETCDF4"),
    ],
)
def test_xarray_reads_back_the_same(engine, version, unlimited):
    dimensions, gappy = ("run", "x", "y"), np.where(ARRAY[1, 2, 3] == ARRAY, np.nan, ARRAY / 3)
    variables = {"odd": ARRAY.astype("i1"), "packed": gappy, "u": ARRAY / 7, "single": gappy.astype("f4")}
    data = xr.Dataset({name: (dimensions, values) for name, values in variables.items()}, {"x": np.arange(5.0)})
    data.attrs["title"] = "Größe"
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 20.0, "_FillValue": -32767}
    data.to_netcdf("a.nc", format=version, engine=engine, unlimited_dims=unlimited, encoding={"packed": packing})
    with xr.open_dataset("a.nc", engine=engine) as back:
        for name in variables:
            np.testing.assert_allclose(imported(f"a.nc:{name}", "--allow-nan"), back[name], rtol=1e-15)


def test_a_lone_record_variable_has_no_padding():
    with netCDF4.Dataset("a.nc", "w", format="NETCDF3_CLASSIC") as file:
        for name, length in {"run": None, "x": 5, "y": 7}.items():
            file.createDimension(name, length)
        file.createVariable("u", "i1", ("run", "x", "y"))[:] = ARRAY
    check("a.nc")


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4", "i2", "u2", "u1"])
def test_matlab_4(dtype):
    scipy.io.savemat("a.mat", {"text": "abc", "z": [1j], "a": ARRAY.reshape(3, 35).astype(dtype)}, format="4")
    check("a.mat:a", want=scipy.io.loadmat("a.mat")["a"])
