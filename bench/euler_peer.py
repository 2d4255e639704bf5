"""Times the airfoil problem in SU2, with its JST scheme and multigrid, on a nearly orthogonal 241 × 41 C-grid.

Prints one line of JSON. A first run of each sample finds the iteration from which drag and lift stay within 1e-4 of
their converged values; the timed run stops there. With --reference it solves one shape on 769 × 129 points instead.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

Array = NDArray[np.float64]
Points = NDArray[np.complex128]

FAR_FIELD, SAMPLES, SETTLED = 40.0, 3, 1e-4
TIMED_CELLS, REFERENCE_CELLS = 40, 128

CONFIG = """\
SOLVER= EULER
MACH_NUMBER= 0.8
AOA= {incidence}
GAMMA_VALUE= 1.4
FREESTREAM_PRESSURE= 101325
FREESTREAM_TEMPERATURE= 288.15
REF_DIMENSIONALIZATION= FREESTREAM_PRESS_EQ_ONE
REF_AREA= 1
REF_LENGTH= 1
MESH_FILENAME= mesh.su2
MARKER_EULER= (wall)
MARKER_FAR= (far)
MARKER_MONITORING= (wall)
NUM_METHOD_GRAD= WEIGHTED_LEAST_SQUARES
CONV_NUM_METHOD_FLOW= JST
JST_SENSOR_COEFF= (0.5, 0.02)
MUSCL_FLOW= NO
TIME_DISCRE_FLOW= EULER_IMPLICIT
CFL_NUMBER= 1e4
CENTRAL_JACOBIAN_FIX_FACTOR= 2.5
LINEAR_SOLVER= FGMRES
LINEAR_SOLVER_PREC= ILU
LINEAR_SOLVER_ERROR= 0.1
LINEAR_SOLVER_ITER= 10
MGLEVEL= 2
MGCYCLE= W_CYCLE
MG_PRE_SMOOTH= (1, 1, 1)
MG_POST_SMOOTH= (0, 0, 0)
MG_CORRECTION_SMOOTH= (0, 0, 0)
MG_DAMP_RESTRICTION= 1
MG_DAMP_PROLONGATION= 1
ITER= {iterations}
CONV_FIELD= RMS_DENSITY
CONV_RESIDUAL_MINVAL= -8.5
OUTPUT_FILES= (RESTART_ASCII)
OUTPUT_WRT_FREQ= 100000
OUTPUT_PRECISION= 12
HISTORY_OUTPUT= (ITER, RMS_RES, AERO_COEFF)
SCREEN_WRT_FREQ_INNER= 100
"""


def morphed_surface(x: Array, controls: Array) -> Points:
    """Returns the points from the tail over the upper side and back, at abscissae x that run from nose to tail."""
    half = 0.6 * (0.2969 * np.sqrt(x) - 0.1260 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1036 * x**4)
    half[-1] = 0
    x, y = np.r_[x[::-1], x[1:]], np.r_[half[::-1], -half[1:]]
    nodes, knots = np.r_[0.0, controls], np.linspace(-0.25, 1.25, 4)
    bottom, top = (np.polyval(np.polyfit(knots, moves, 3), x) for moves in (nodes[:4], nodes[:3:-1]))
    return np.asarray(x + 1j * (y + (0.5 - 5 * y) * bottom + (0.5 + 5 * y) * top))


def geometric(first: float, total: float, n: int) -> Array:
    """Returns n + 1 points from 0 to total, whose steps start at first and grow by a constant factor."""
    factor = brentq(lambda r: first * (r ** np.arange(n)).sum() - total, 1.0, 2.0)
    return np.asarray(np.r_[0.0, np.cumsum(first * factor ** np.arange(n))])


def c_grid(controls: Array, m: int) -> Points:
    """Returns (6m + 1) × (m + 1) points. The wall cells are thin because SU2's drag error follows their height."""
    x = (np.sin(np.linspace(0, 0.45 * np.pi, 2 * m + 1)) / np.sin(0.45 * np.pi)) ** 2
    surface = morphed_surface(x, controls)
    wake = surface[0] + (FAR_FIELD - surface[0]) * geometric((1 - x[-2]) / (FAR_FIELD - 1), 1, m)[1:]
    inner = np.r_[wake[::-1], surface, wake]
    focus = inner[3 * m] + 0.008
    root = np.sqrt(abs(inner - focus)) * np.exp(0.5j * np.unwrap(np.angle(inner - focus)))
    return np.asarray((root[:, None] + 1j * geometric(0.01 / m, FAR_FIELD**0.5, m)) ** 2 + focus)


def write_mesh(path: Path, grid: Points) -> None:
    """Writes the grid in SU2's format, with the two sides of the wake merged."""
    m = grid.shape[1] - 1
    node = np.arange(grid.size).reshape(grid.shape)
    node[-m - 1 :, 0] = node[m::-1, 0]
    kept, renumbered = np.unique(node, return_inverse=True)
    node, points = renumbered.reshape(grid.shape), grid.ravel()[kept]
    cells = np.stack([node[:-1, :-1], node[:-1, 1:], node[1:, 1:], node[1:, :-1]], -1).reshape(-1, 4)
    markers = {"wall": node[m:-m, 0], "far": np.r_[node[0, :-1], node[:, -1], node[-1, -2::-1]]}
    with path.open("w") as file:
        file.write(f"NDIME= 2\nNELEM= {len(cells)}\n")
        np.savetxt(file, cells, "9 %d %d %d %d")
        file.write(f"NPOIN= {len(points)}\n")
        np.savetxt(file, np.c_[points.real, points.imag], "%.16e")
        file.write(f"NMARK= {len(markers)}\n")
        for name, chain in markers.items():
            file.write(f"MARKER_TAG= {name}\nMARKER_ELEMS= {len(chain) - 1}\n")
            np.savetxt(file, np.c_[chain[:-1], chain[1:]], "3 %d %d")


class Run(NamedTuple):
    forces: Array  # drag and lift at each iteration
    cpu_seconds: float


def run_su2(grid: Points, incidence: float = 0, iterations: int = 1200) -> Run:
    """Runs the SU2_CFD of this Python's environment, on one thread."""
    command = [str(Path(sys.executable).with_name("SU2_CFD")), "run.cfg"]
    with tempfile.TemporaryDirectory() as scratch:
        write_mesh(Path(scratch, "mesh.su2"), grid)
        Path(scratch, "run.cfg").write_text(CONFIG.format(incidence=incidence, iterations=iterations))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, cwd=scratch, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        history = np.genfromtxt(Path(scratch, "history.csv"), delimiter=",", names=True)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(np.c_[history["CD"], history["CL"]], seconds)


def seconds_to_settle(controls: Array) -> float:
    grid = c_grid(controls, TIMED_CELLS)
    forces = run_su2(grid).forces
    last_unsettled = np.flatnonzero(abs(forces - forces[-1]).max(axis=1) > SETTLED)[-1]
    return run_su2(grid, iterations=int(last_unsettled) + 2).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", nargs=7, type=float, metavar="D", help="the controls d2 to d8")
    parser.add_argument("--aoa", type=float, default=0, help="angle of attack of the reference, in degrees")
    args = parser.parse_args()
    if args.reference:
        drag, lift = run_su2(c_grid(np.array(args.reference), REFERENCE_CELLS), args.aoa).forces[-1]
        print(json.dumps({"drag": drag, "lift": lift}))
        return
    seconds = [seconds_to_settle(d) for d in np.random.default_rng(1).uniform(-0.05, 0.05, (SAMPLES, 7))]
    print(json.dumps({"cpu_seconds_per_sample": statistics.median(seconds), "samples": SAMPLES}))


if __name__ == "__main__":
    main()
