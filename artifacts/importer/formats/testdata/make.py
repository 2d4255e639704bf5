"""Writes the files beside it. Each holds the 2×3 array of 0 to 5, where it can in another order than C's."""

import datetime
import gzip
from pathlib import Path

import netCDF4
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import scipy.io
import torch

a = np.asfortranarray(np.arange(6.0).reshape(2, 3))
view = torch.tensor([9.0, *a.T.ravel()])[1:].reshape(3, 2).T
np.save("fortran.npy", a.astype(">i2"))
np.savez_compressed("deflated.npz", a=a, other=1j)
scipy.io.savemat("plain.mat", {"other": "text", "s": {"n": 1, "a": a}})
scipy.io.savemat("deflated.mat", {"other": "text", "s": {"n": 1, "a": a}}, do_compression=True)
torch.save({"s": {"a": view}, "other": range(3)}, "zipped.pt")
torch.save({"s": {"a": view}, "other": range(3)}, "old.pt", _use_new_zipfile_serialization=False)
scipy.io.savemat("v4.mat", {"other": "text", "complex": 1j, "a": a}, format="4")
Path("table.csv.gz").write_bytes(gzip.compress(b"a,b,c\n0,1,2\n3,4,5\n", mtime=0))

for name, version in [("classic.nc", "NETCDF3_CLASSIC"), ("cdf5.nc", "NETCDF3_64BIT_DATA")]:
    with netCDF4.Dataset(name, "w", format=version) as file:
        file.title = "odd"
        file.createDimension("run", None)
        file.createDimension("x", 3)
        file.createVariable("other", "S1", "x")
        file.createVariable("fixed", "f4", "x", fill_value=-1)[:] = [7, -1, 9]
        packed = file.createVariable("packed", "i2", ("run", "x"))
        packed.setncatts({"scale_factor": 0.5, "add_offset": 2.0})
        packed[:] = a
        file.createVariable("a", "f8", ("run", "x"))[:] = a

# The layout of OpenModelica. The variable down is minus the second column of data_2, and k is a parameter.
names = np.array([list(name.ljust(8)) for name in ["time", "up", "down", "der(h)", "k"]])
result = {
    "Aclass": np.array(["Atrajectory", "1.1", "", "binTrans"]),
    "name": np.array(["".join(column) for column in names.T]),
    "dataInfo": np.array([[0, 1, 0, -1], [2, 2, 0, -1], [2, -2, 0, -1], [2, 3, 0, -1], [1, 2, 0, 0]], "i4").T,
    "data_1": np.array([[0, 7.5], [3, 7.5]]).T,
    "data_2": a.T,
}
scipy.io.savemat("modelica.mat", result, format="4")

# One frame in each format. Of its columns, a, b and c hold the array.
columns = {"id": [11, 12], "a": [0, 3], "b": [1.0, 4.0], "c": [2.0, 5.0], "gap": [None, -0.25], "note": ["x", "y" * 20]}
frame = pl.DataFrame(columns)
frame.write_csv("frame.csv")
frame.write_ipc("polars.arrow", compression="zstd")
frame.select(pl.concat_list("a", "b"), "note", kind=pl.col("note").cast(pl.Categorical)).write_ipc("views.arrow")
frame.cast({"b": pl.Decimal(4, 1), "c": pl.Decimal(18, 3), "gap": pl.Decimal(30, 2)}).write_parquet("decimals.parquet")
pd.DataFrame(columns, index=[7, 3]).to_parquet("pandas.parquet")
book = openpyxl.Workbook()
for row in [["A title"], [], list(columns), *zip(*columns.values(), strict=True)]:
    book.active.append(row)
book.active["E5"].number_format = "0%"
book.save("frame.xlsx")
book = openpyxl.Workbook()
for sheet, value in {"dates": datetime.date(2020, 1, 2), "formulas": "=A2*2"}.items():
    book.create_sheet(sheet).append(["a", "b"])
    book[sheet].append([1.5, value])
book.create_sheet("mixed")
for row in [["a", "b"], ["10,5", 1.234], ["2.500", 2.125]]:
    book["mixed"].append(row)
book.save("sheets.xlsx")

total = pd.DataFrame({"name": ["x", "y", "Total"], "a": [0, 3, 3], "b": [1, 4, 5], "c": [2, 5, 7]})
total.to_parquet("total.parquet")
with pd.ExcelWriter("total.xlsx") as file:
    pd.DataFrame({"notes": ["Run 2 was repeated."]}).to_excel(file, sheet_name="Read me", index=False)
    total.to_excel(file, index=False)
