"""Races a training step on meshes against PyTorch, and measures how prediction grows with the mesh. One core."""

import json
import sys
from pathlib import Path

import numpy as np
from processes import ROOT, StageRun, run, stage
from tables import Row


def write_block(path: Path, shape: tuple[int, int, int], taper: float) -> None:
    """Writes a tapered block of so many points as legacy VTK, with a field u that depends on its whole shape."""
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in shape[::-1]), indexing="ij")
    points = np.stack([3 * x, y * (1 - taper * x), z], axis=-1)
    u = 1 + taper * np.sin(3 * x) * (y + z**2)
    header = "# vtk DataFile Version 3.0\nblock\nBINARY\nDATASET STRUCTURED_GRID\nDIMENSIONS {} {} {}\n".format(*shape)
    with path.open("wb") as file:
        file.write(f"{header}POINTS {u.size} double\n".encode() + points.astype(">f8").tobytes())
        file.write(f"\nPOINT_DATA {u.size}\nSCALARS u double\nLOOKUP_TABLE default\n".encode())
        file.write(u.astype(">f8").tobytes())


def blocks(scratch: Path, shape: tuple[int, int, int], rows: int) -> Path:
    """Returns a data set of blocks."""
    for row, taper in enumerate(np.linspace(0.1, 0.5, rows)):
        write_block(scratch / f"{shape[0]}-{row}.vtk", shape, taper)
    data = scratch / f"{shape[0]}.parquet"
    run([ROOT / "bin/import-data", f"--mesh=block={scratch}/{shape[0]}-*.vtk", f"--out={data}"], 1)
    return data


def step_rows(scratch: Path) -> list[Row]:
    """Ours is the difference in CPU time between a short and a long training."""
    side, few, many = 35, 20, 320
    data, model = blocks(scratch, (side, side, 1), 12), scratch / "mesh.arrow"
    short, long = (stage("train-fnm", model, 1, data=data, input="block", output="u", steps=n) for n in (few, many))
    ours = (long.timing["cpu_seconds"] - short.timing["cpu_seconds"]) / (many - few)
    flags = [f"--points={side * side}", f"--boundary={4 * side - 4}", "--steps=60"]
    keep_memory = {"MALLOC_MMAP_THRESHOLD_": "4000000000", "MALLOC_TRIM_THRESHOLD_": "8000000000"}
    theirs = json.loads(run([sys.executable, ROOT / "bench/torch_mesh.py", *flags], 1, keep_memory).stdout)
    return [{"points": str(side * side), "ours_ms": 1e3 * ours, "torch_ms": 1e3 * theirs, "ratio": theirs / ours}]


def size_rows(scratch: Path) -> list[Row]:
    def row(name: str, shape: tuple[int, int, int], done: StageRun) -> Row:
        seconds, points = done.timing["cpu_seconds"], str(np.prod(shape))
        return {"stage": name, "points": points, "cpu_s": seconds, "peak_mb": done.peak_megabytes}

    small, medium, large = (40, 16, 16), (100, 32, 32), (250, 64, 64)
    data, model, new = blocks(scratch, medium, 8), scratch / "large.arrow", scratch / "new.vtk"
    training = stage("train-fnm", model, 1, data=data, input="block", output="u", steps=10)
    rows = [row("train-fnm, 8 meshes and 10 steps", medium, training)]
    for shape in small, medium, large:
        write_block(new, shape, 0.3)
        rows.append(row("predict", shape, stage("predict", scratch / "new.vtu", 1, model=model, data=new)))
    return rows
