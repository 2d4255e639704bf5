"""A stand-in simulator: the heat equation's closed form on a strip, at steps that depend on the parameters."""

import json
import math
from pathlib import Path

X = [i / 16 for i in range(17)]
POINTS = [(x, y) for x in X for y in (0, 0.125, 0.25)]
VTU = """<VTKFile type="UnstructuredGrid"><UnstructuredGrid>{stamp}
<Piece NumberOfPoints="51" NumberOfCells="32">
<Points><DataArray type="Float64" NumberOfComponents="3" format="ascii">{points}</DataArray></Points>
<Cells><DataArray type="Int32" Name="connectivity" format="ascii">{nodes}</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">{ends}</DataArray>
<DataArray type="UInt8" Name="types" format="ascii">{types}</DataArray></Cells>
<PointData><DataArray type="Float64" Name="T" format="ascii">{values}</DataArray>
<DataArray type="Float64" Name="q" NumberOfComponents="2" format="ascii">{flux}</DataArray></PointData>
<CellData><DataArray type="Float64" Name="k" format="ascii">{k}</DataArray></CellData>
</Piece></UnstructuredGrid></VTKFile>
"""
STAMP = '<FieldData><DataArray type="Float64" Name="TimeValue" format="ascii">{}</DataArray></FieldData>'


def temperature(k: float, rise: float, t: float, x: float) -> float:
    """Solves T_t = k T_xx with both ends at 300 K."""
    return 300 + rise * math.exp(-k * math.pi**2 * t) * math.sin(math.pi * x)


def flux(k: float, rise: float, t: float, x: float) -> float:
    return -k * rise * math.pi * math.exp(-k * math.pi**2 * t) * math.cos(math.pi * x)


def steps(rise: float) -> list[float]:
    """Returns times that grow apart, and end a little past 120 s."""
    count = 20 + int(rise) % 7
    return [(120 + rise / 100) * (i / count) ** 1.5 for i in range(count + 1)]


def snapshot(k: float, rise: float, t: float, *, stamped: bool) -> str:
    corners = [3 * i + j for i in range(16) for j in range(2)]
    return VTU.format(
        stamp=STAMP.format(t) if stamped else "",
        points=" ".join(f"{x} {y} 0" for x, y in POINTS),
        nodes=" ".join(f"{p} {p + 3} {p + 4} {p + 1}" for p in corners),
        ends=" ".join(str(4 * c + 4) for c in range(32)),
        types="9 " * 32,
        values=" ".join(str(temperature(k, rise, t, x)) for x, _ in POINTS),
        flux=" ".join(f"{flux(k, rise, t, x)} 0" for x, _ in POINTS),
        k=f"{k} " * 32,
    )


def simulate(folder: Path, k: float, rise: float) -> None:
    """Writes the field as nested lists, as a long table, as a collection, and as files that hold their times."""
    times = steps(rise)
    field = [[temperature(k, rise, t, x) for x in X] for t in times]
    (folder / "results.json").write_text(json.dumps({"time": times, "u": field}))
    rows = [f"{x},{t},{temperature(k, rise, t, x)}\n" for x in X for t in times]
    (folder / "long.csv").write_text("x,time (s),T (K)\n" + "".join(rows))
    for i, t in enumerate(times):
        (folder / f"listed{i}.vtu").write_text(snapshot(k, rise, t, stamped=False))
        (folder / f"stamped{i}.vtu").write_text(snapshot(k, rise, t, stamped=True))
    entries = "".join(f'<DataSet timestep="{t}" file="listed{i}.vtu"/>' for i, t in enumerate(times))
    (folder / "all.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')


if __name__ == "__main__":
    simulate(Path(), **json.loads(Path("parameters.json").read_text()))
