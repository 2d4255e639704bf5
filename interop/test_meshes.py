"""Checks that the files of VTK, gmsh and CalculiX import with VTK's values and volumes, and that VTK reads ours."""

import subprocess
from pathlib import Path

import meshes
import numpy as np
import pytest
from meshes import SLOPE, points_of
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkCellTypeSource, vtkSphereSource
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkIOLegacy import vtkDataSetReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLPolyDataWriter, vtkXMLUnstructuredGridReader

BIN = Path(__file__).parents[1] / "bin"
READERS = {
    ".vtu": vtkXMLUnstructuredGridReader,
    ".vtp": vtkXMLPolyDataReader,
    ".vtk": vtkDataSetReader,
    ".stl": vtkSTLReader,
}
XML, LEGACY = dict(meshes.xml_writers()), dict(meshes.legacy_writers())


def read(path):
    reader = READERS[path.suffix]()
    reader.SetFileName(str(path))
    if path.suffix == ".vtk":
        reader.ReadAllScalarsOn()
    reader.Update()
    return reader.GetOutput()


def imported(path):
    """Returns what VTK reads after the file has been through a data set."""
    data, written = path.with_name("data.parquet"), path.with_name("written.vtu")
    subprocess.run([BIN / "import-data", "--mesh", f"mesh={path}", "--out", data], check=True)
    subprocess.run([BIN / "inspect", data, "--vtu", written], check=True)
    return read(written)


def arrays(fields):
    numbers = filter(None, map(fields.GetArray, range(fields.GetNumberOfArrays())))
    return {array.GetName(): vtk_to_numpy(array).astype(float) for array in numbers}


def sizes(data, kind):
    measure = vtkCellSizeFilter()
    measure.SetInputData(data)
    measure.Update()
    return vtk_to_numpy(measure.GetOutput().GetCellData().GetArray(kind))


def assert_same_points(got, want):
    np.testing.assert_array_equal(points_of(got), [want.GetPoint(p) for p in range(want.GetNumberOfPoints())])
    np.testing.assert_equal(arrays(got.GetPointData()), arrays(want.GetPointData()))


def assert_straight(data):
    """Checks by VTK's own numbering that each quadratic edge has its third node halfway."""
    x = points_of(data)
    for c in range(data.GetNumberOfCells()):
        cell = data.GetCell(c)
        for e in range(0 if cell.IsLinear() else cell.GetNumberOfEdges()):
            start, end, middle = map(cell.GetEdge(e).GetPointId, range(3))
            np.testing.assert_allclose(x[middle], (x[start] + x[end]) / 2, atol=1e-9)


@pytest.mark.parametrize("encoding", [*XML, *LEGACY])
def test_solids(tmp_path, encoding):
    path = tmp_path / ("solids.vtu" if encoding in XML else "solids.vtk")
    (XML | LEGACY)[encoding](meshes.solids(), path)
    got, want = imported(path), read(path)
    assert_same_points(got, want)
    np.testing.assert_equal(arrays(got.GetCellData()), arrays(want.GetCellData()))
    np.testing.assert_allclose(sizes(got, "Volume"), sizes(want, "Volume"), rtol=1e-12)
    assert got.GetPointData().GetArray("flow é").GetComponentName(1) == "across"


@pytest.mark.parametrize("encoding", [*XML, *LEGACY])
def test_polygonal_data(tmp_path, encoding):
    path = tmp_path / ("surface.vtp" if encoding in XML else "surface.vtk")
    (XML | LEGACY)[encoding](meshes.surface(), path)
    got, want = imported(path), read(path)
    assert_same_points(got, want)
    sources = arrays(got.GetCellData())["int64"].astype(int) + 2  # lines and strips come back in parts
    for kind in ["Length", "Area"]:
        np.testing.assert_allclose(np.bincount(sources, sizes(got, kind)), sizes(want, kind), atol=1e-12)


@pytest.mark.parametrize("encoding", LEGACY)
def test_structured_points(tmp_path, encoding):
    path = tmp_path / "image.vtk"
    LEGACY[encoding](meshes.image(), path)
    got, want = imported(path), read(path)
    assert_same_points(got, want)
    np.testing.assert_equal(arrays(got.GetCellData()), arrays(want.GetCellData()))
    np.testing.assert_allclose(sizes(got, "Area"), sizes(want, "Area"))


def sphere():
    source = vtkSphereSource()
    source.SetThetaResolution(24)
    source.Update()
    return source


def test_pieces(tmp_path):
    source, writer, path = sphere(), vtkXMLPolyDataWriter(), tmp_path / "sphere.vtp"
    writer.SetInputConnection(source.GetOutputPort())
    writer.SetNumberOfPieces(3)
    writer.SetFileName(str(path))
    writer.Write()
    assert path.read_bytes().count(b"<Piece") == 3
    got, want = imported(path), read(path)
    assert_same_points(got, want)
    np.testing.assert_allclose(sizes(got, "Area"), sizes(want, "Area"), rtol=1e-12)


@pytest.mark.parametrize("mode", ["ASCII", "Binary"])
def test_stl(tmp_path, mode):
    path = tmp_path / "sphere.stl"
    meshes.write_stl(sphere().GetOutput(), path, mode)
    got, want = imported(path), read(path)
    np.testing.assert_allclose(points_of(got), points_of(want), atol=1e-7)
    np.testing.assert_allclose(sizes(got, "Area"), sizes(want, "Area"), rtol=1e-6)


@pytest.mark.parametrize(("vtk_type", "order"), [(69, 1), (69, 2), (70, 2), (71, 1), (71, 2), (72, 1), (73, 1)])
def test_lagrange_cells(tmp_path, vtk_type, order):
    source, path = vtkCellTypeSource(), tmp_path / "block.vtu"
    source.SetCellType(vtk_type)
    source.SetCellOrder(order)
    source.SetBlocksDimensions(2, 3, 1)
    source.Update()
    XML["ascii"](source.GetOutput(), path)
    got = imported(path)
    assert_same_points(got, read(path))
    assert_straight(got)
    assert abs(sizes(got, "Area" if vtk_type < 71 else "Volume")).sum() == pytest.approx(6)


@pytest.mark.parametrize(("version", "binary"), [(2.2, False), (2.2, True), (4, False), (4.1, False), (4.1, True)])
@pytest.mark.parametrize(("order", "complete"), [(1, False), (2, False), (2, True)])
def test_gmsh(tmp_path, version, binary, order, complete):
    path = tmp_path / "cubes.msh"
    meshes.write_gmsh(path, version, binary, order, complete)
    got = imported(path)
    np.testing.assert_allclose(arrays(got.GetPointData())["u"], points_of(got) @ SLOPE, atol=1e-12)
    assert_straight(got)
    assert sizes(got, "Volume").sum() == pytest.approx(3)


@pytest.mark.parametrize("binary", [False, True])
def test_calculix(tmp_path, binary):
    path = tmp_path / "job.frd"
    meshes.write_frd(path, binary)
    got = imported(path)
    np.testing.assert_allclose(arrays(got.GetPointData())["DISP"][:, 0], points_of(got) @ SLOPE / 1000, atol=1e-7)
    assert_straight(got)
    np.testing.assert_allclose(sizes(got, "Volume"), [4, 24, 12] * 2, rtol=1e-9)
