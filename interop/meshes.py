"""Has VTK, gmsh and CalculiX write small meshes whose volumes and fields are known.

    python interop/meshes.py artifacts/importer/meshfile/testdata

writes anew the files that the Go tests read. Every field named u is x + 2y + 3z.
"""

import itertools
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkIdList, vtkPoints, vtkStringArray
from vtkmodules.vtkIOGeometry import vtkSTLWriter
from vtkmodules.vtkIOLegacy import vtkDataSetWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter, vtkXMLUnstructuredGridWriter

SLOPE = np.array([1.0, 2.0, 3.0])
SHEAR = np.array([[2, 0, 0], [0.5, 3, 0], [0.25, 0.125, 4]])  # multiplies volumes by 24
SOLIDS = ["Tetra", "Hexahedron", "Wedge", "Pyramid"]
SOLIDS += [f"Quadratic{name}" for name in SOLIDS] + ["TriQuadraticHexahedron", "BiQuadraticQuadraticWedge"]
CUBE_FACES = [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]

Writer = Callable[[model.vtkDataSet, Path], None]


def reference_nodes(name: str) -> np.ndarray:
    cell = getattr(model, f"vtk{name}")()
    if name.endswith("Pyramid"):  # whose parametric coordinates fill a cube
        corners = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1.0]])
        edges = [[0, 1], [1, 2], [2, 3], [3, 0], [0, 4], [1, 4], [2, 4], [3, 4]]
        return np.r_[corners, corners[edges].mean(1)][: cell.GetNumberOfPoints()]
    return np.reshape(cell.GetParametricCoords(), (-1, 3))


def with_fields(data: model.vtkDataSet) -> model.vtkDataSet:
    def add(to: model.vtkFieldData, name: str, values: np.ndarray) -> None:
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        to.AddArray(array)

    x = np.array([data.GetPoint(p) for p in range(data.GetNumberOfPoints())])
    on_points, numbers = data.GetPointData(), np.arange(data.GetNumberOfCells())
    add(on_points, "u", x @ SLOPE)
    add(on_points, "flow é", (x / 3).astype(np.float32))
    for k, label in enumerate(["along", "across", "up"]):
        on_points.GetArray(1).SetComponentName(k, label)
    on_points.SetActiveScalars("u")
    on_points.SetActiveVectors("flow é")
    for dtype in (np.int8, np.uint8, np.int16, np.uint32, np.int64):
        add(data.GetCellData(), dtype.__name__, (numbers - 2).astype(dtype))
    names = vtkStringArray()
    names.SetName("names")
    for n in numbers:
        names.InsertNextValue("a name " * 5 * int(n % 3))
    data.GetCellData().AddArray(names)
    add(data.GetFieldData(), "time", np.array([0.5]))
    return data


def set_points(data: model.vtkPointSet, x: np.ndarray) -> None:
    points = vtkPoints()
    points.SetData(numpy_to_vtk(np.ascontiguousarray(x, float), deep=True))
    data.SetPoints(points)


def solids() -> model.vtkUnstructuredGrid:
    """Returns one cell of each type side by side, a voxel and a polyhedron."""
    grid, blocks = model.vtkUnstructuredGrid(), []
    for i, name in enumerate([*SOLIDS, "Voxel", "Hexahedron"]):
        first = sum(map(len, blocks))
        blocks.append(reference_nodes(name) @ (np.diag([2, 3, 4]) if name == "Voxel" else SHEAR) + [4 * i, 0, 0])
        kind, nodes = getattr(model, f"vtk{name}")().GetCellType(), range(len(blocks[-1]))
        ids = [first + node for node in nodes]
        if i > len(SOLIDS):
            kind, ids = model.VTK_POLYHEDRON, [6, *(n for face in CUBE_FACES for n in [4, *np.add(face, first)])]
        listed = vtkIdList()
        for n in ids:
            listed.InsertNextId(int(n))
        grid.InsertNextCell(kind, listed)
    set_points(grid, np.concatenate(blocks))
    return with_fields(grid)


def surface() -> model.vtkPolyData:
    """Returns a line, a triangle, a quadrilateral, a pentagon and a strip, with the area 5.25 in all."""
    data = model.vtkPolyData()
    rim = [[x, 0, z] for x in range(6) for z in (0, 1)]
    set_points(data, np.array([*rim, [2.5, 0, 2.5]]))
    for setter, cells in [
        (data.SetLines, [[0, 2, 4]]),
        (data.SetPolys, [[0, 2, 3], [2, 4, 5, 3], [4, 6, 7, 12, 5]]),
        (data.SetStrips, [[7, 6, 9, 8, 11, 10]]),
    ]:
        array = model.vtkCellArray()
        for cell in cells:
            array.InsertNextCell(len(cell), cell)
        setter(array)
    return with_fields(data)


def image() -> model.vtkImageData:
    data = model.vtkImageData()
    data.SetDimensions(4, 1, 3)
    data.SetOrigin(1, 2, 3)
    data.SetSpacing(0.5, 1, 2)
    return with_fields(data)


def write_xml(data: model.vtkDataSet, path: Path, mode: str, compressor: str, header: int, order: str) -> None:
    writer = vtkXMLPolyDataWriter() if data.IsA("vtkPolyData") else vtkXMLUnstructuredGridWriter()
    getattr(writer, "SetDataModeTo" + {"ascii": "Ascii", "inline": "Binary"}.get(mode, "Appended"))()
    writer.SetEncodeAppendedData(mode != "raw")
    getattr(writer, f"SetCompressorTypeTo{compressor}")()
    getattr(writer, f"SetHeaderTypeToUInt{header}")()
    getattr(writer, f"SetByteOrderTo{order}Endian")()
    writer.SetBlockSize(1024)  # so that some arrays have several blocks
    write(writer, data, path)


def write_legacy(data: model.vtkDataSet, path: Path, mode: str, version: int) -> None:
    writer = vtkDataSetWriter()
    getattr(writer, f"SetFileTypeTo{mode}")()
    writer.SetFileVersion(version)
    write(writer, data, path)


def write_stl(data: model.vtkDataSet, path: Path, mode: str) -> None:
    writer = vtkSTLWriter()
    getattr(writer, f"SetFileTypeTo{mode}")()
    write(writer, data, path)


def write(writer: object, data: model.vtkDataSet, path: Path) -> None:
    writer.SetInputData(data)
    writer.SetFileName(str(path))
    if not writer.Write():
        raise OSError(f"VTK did not write {path}")


def xml_writers() -> Iterator[tuple[str, Writer]]:
    yield "ascii", partial(write_xml, mode="ascii", compressor="None", header=32, order="Little")
    choices = ["inline", "base64", "raw"], ["None", "ZLib", "LZ4", "LZMA"], [32, 64], ["Little", "Big"]
    for mode, compressor, header, order in itertools.product(*choices):
        name = f"{mode}-{compressor}-{header}-{order}".lower()
        yield name, partial(write_xml, mode=mode, compressor=compressor, header=header, order=order)


def legacy_writers() -> Iterator[tuple[str, Writer]]:
    for mode, version in itertools.product(["ASCII", "Binary"], [42, 51]):
        yield f"{mode.lower()}-{version}", partial(write_legacy, mode=mode, version=version)


# Three unit cubes: of hexahedra, of tetrahedra with a pyramid on the first, and of wedges.
CUBES = """
Point(1) = {0, 0, 0, 2};
a[] = Extrude {1, 0, 0} { Point{1}; Layers{1}; };
b[] = Extrude {0, 1, 0} { Line{a[1]}; Layers{1}; Recombine; };
first[] = Extrude {0, 0, 1} { Surface{b[1]}; Layers{1}; Recombine; };
second[] = Extrude {0, 0, 1} { Surface{first[0]}; };
Point(100) = {2, 0, 0, 2};
a[] = Extrude {1, 0, 0} { Point{100}; Layers{1}; };
b[] = Extrude {0, 1, 0} { Line{a[1]}; Layers{1}; };
third[] = Extrude {0, 0, 1} { Surface{b[1]}; Layers{1}; Recombine; };
Physical Volume(1) = {first[1], second[1], third[1]};
Physical Volume(2) = {first[1]};
Physical Surface(3) = {b[1]};
"""


def run_gmsh(folder: Path, script: str) -> None:
    (folder / "script.geo").write_text(script + "\n")
    subprocess.run(["gmsh", "script.geo", "-parse_and_exit", "-v", "1"], cwd=folder, check=True)


def write_gmsh(path: Path, version: float, binary: bool, order: int, complete: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = f"Mesh.ElementOrder = {order}; Mesh.SecondOrderIncomplete = {not complete:d};"
        run_gmsh(folder, f'{CUBES} {options} Mesh 3; Mesh.MshFileVersion = 2.2; Save "plain.msh";')
        text = (folder / "plain.msh").read_text()
        nodes = np.loadtxt(text.split("$Nodes")[1].split("$EndNodes")[0].splitlines()[2:])
        values = "".join(f"{node[0]:.0f} {node[1:] @ SLOPE}\n" for node in nodes)
        text += f'$NodeData\n1\n"u"\n1\n0\n3\n0\n1\n{len(nodes)}\n{values}$EndNodeData\n'
        (folder / "plain.msh").write_text(text)
        options = f"Mesh.MshFileVersion = {version}; Mesh.Binary = {binary:d};"
        run_gmsh(folder, f'Merge "plain.msh"; {options} Save View[0] "cubes.msh";')
        shutil.copy(folder / "cubes.msh", path)


def write_frd(path: Path, binary: bool) -> None:
    """Has CalculiX move the nodes of one cell of each type by (u / 2000, 0, 0), and then by (u / 1000, 0, 0)."""
    kinds = {"C3D4": "Tetra", "C3D8": "Hexahedron", "C3D6": "Wedge"}
    kinds |= {"C3D10": "QuadraticTetra", "C3D20": "QuadraticHexahedron", "C3D15": "QuadraticWedge"}
    x, elements = np.empty((0, 3)), []
    for i, (kind, name) in enumerate(kinds.items()):
        nodes = reference_nodes(name) @ SHEAR + [4 * i, 0, 0]
        entries = [str(n) for n in [10 * i + 1, *range(3 * len(x) + 3, 3 * (len(x) + len(nodes)) + 1, 3)]]
        elements += [f"*ELEMENT, TYPE={kind}, ELSET=E", ",\n".join(map(",".join, itertools.batched(entries, 16)))]
        x = np.r_[x, nodes]
    lines = ["*NODE, NSET=N", *(f"{3 * p + 3}, {a}, {b}, {c}" for p, (a, b, c) in enumerate(x)), *elements]
    lines += ["*MATERIAL, NAME=M", "*ELASTIC", "1000, 0", "*SOLID SECTION, ELSET=E, MATERIAL=M"]
    output = "OUTPUT" if binary else "FILE"
    for scale in (2000, 1000):
        moves = [f"{3 * p + 3}, 1, 1, {u / scale:.8f}" for p, u in enumerate(x @ SLOPE)]
        lines += ["*STEP", "*STATIC", "*BOUNDARY", "N, 2, 3", *moves]
        lines += [f"*NODE {output}", "U", "*ELEMENT OUTPUT" if binary else "*EL FILE", "S, NOE", "*END STEP"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.inp").write_text("\n".join(lines) + "\n")
        subprocess.run(["ccx", "job"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(Path(folder, "job.frd"), path)


def points_of(data: model.vtkPointSet) -> np.ndarray:
    return vtk_to_numpy(data.GetPoints().GetData())


def write_testdata(folder: Path) -> None:
    xml, legacy = dict(xml_writers()), dict(legacy_writers())
    for name in ["ascii", "inline-none-32-big", "inline-zlib-32-little", "base64-lz4-64-big", "raw-lzma-64-little"]:
        xml[name](solids(), folder / f"solids-{name}.vtu")
    for name in ["ascii-42", "binary-51"]:
        legacy[name](solids(), folder / f"solids-{name}.vtk")
    xml["raw-none-32-little"](surface(), folder / "surface.vtp")
    legacy["binary-42"](surface(), folder / "surface.vtk")
    legacy["ascii-51"](image(), folder / "image.vtk")
    for mode in ["ASCII", "Binary"]:
        write_stl(surface(), folder / f"surface-{mode.lower()}.stl", mode)
    for version, binary, order, complete in [(2.2, 0, 2, 0), (2.2, 1, 1, 0), (4.1, 0, 1, 0), (4.1, 1, 2, 1)]:
        write_gmsh(folder / f"cubes-{version}-{'binary' if binary else 'ascii'}.msh", version, binary, order, complete)
    for binary in [False, True]:
        write_frd(folder / f"solids-{'binary' if binary else 'ascii'}.frd", binary)


if __name__ == "__main__":
    write_testdata(Path(sys.argv[1]))
