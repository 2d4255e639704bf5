"""Times the cell problem on 128 × 128 squares of linear triangles, from the 25 parameters to the effective tensor.

    cell_peer.py scipy     conjugate gradients with an FFT preconditioner, to a relative residual of 1e-6
    cell_peer.py fenics    one sparse LU factorisation for each sample, by the fastest of three libraries

Prints one line of JSON. Everything that does not depend on the material is built once and is not timed.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy import fft
from scipy.sparse.linalg import LinearOperator, cg

Array = NDArray[np.float64]
Solve = Callable[[Array, Array], Array]  # sites [5, 2] and their (a11, a12, a22) to the effective tensor

N = 128
TOLERANCE = 1e-6
SAMPLES = 21
REFERENCE = Path(__file__).parents[1] / "solvers/cell/testdata/case1.json"


def draw(random: np.random.Generator) -> tuple[Array, Array]:
    first, second = random.uniform(1 / np.e, np.e, (2, 5))
    angle = random.uniform(0, np.pi, 5)
    c, s = np.cos(angle), np.sin(angle)
    entries = [first * c * c + second * s * s, (first - second) * c * s, first * s * s + second * c * c]
    return random.random((5, 2)), np.stack(entries, -1)


def nearest_site(sites: Array, x1: Array, x2: Array) -> NDArray[np.intp]:
    def wrapped_square(d: Array) -> Array:
        return np.square(d - np.rint(d))

    nearest: NDArray[np.intp] = np.argmin([wrapped_square(x1 - s1) + wrapped_square(x2 - s2) for s1, s2 in sites], 0)
    return nearest


class FourierCG:
    """The stiffness matrix is a network, with a conductance on each horizontal, vertical and diagonal edge."""

    STEPS = ((1, 0), (0, 1), (1, 1))

    def __init__(self) -> None:
        i, j = np.indices((N, N))
        neighbours = [(0, 0), *self.STEPS, *((-p, -q) for p, q in self.STEPS)]
        self.columns = np.stack([(i + p) % N * N + (j + q) % N for p, q in neighbours], -1).ravel().astype(np.int32)
        self.row_starts = np.arange(0, 7 * N * N + 1, 7, dtype=np.int32)
        angle1, angle2 = 2 * np.pi / N * np.arange(N)[:, None], 2 * np.pi / N * np.arange(N // 2 + 1)
        self.edge_symbols = [2 - 2 * np.cos(angle) for angle in (angle1, angle2, angle1 + angle2)]

    def __call__(self, sites: Array, a: Array) -> Array:
        ticks = np.arange(N, dtype=np.float64)
        lower, upper = (
            a.T[:, nearest_site(sites, (ticks[:, None] + p / 3) / N, (ticks + q / 3) / N)] for p, q in ((2, 1), (1, 2))
        )
        ahead = [
            (lower[0] - lower[1] + np.roll(upper[0] - upper[1], 1, 1)) / 2,
            (upper[2] - upper[1] + np.roll(lower[2] - lower[1], 1, 0)) / 2,
            (lower[1] + upper[1]) / 2,
        ]
        behind = [np.roll(c, step, (0, 1)) for c, step in zip(ahead, self.STEPS, strict=True)]
        entries = -np.stack([-sum(ahead) - sum(behind), *ahead, *behind], -1).ravel()
        stiffness = sp.csr_matrix((entries, self.columns, self.row_starts))
        loads = np.stack([ahead[k] - behind[k] + ahead[2] - behind[2] for k in (0, 1)]).reshape(2, -1) / N

        means = [c.mean() for c in ahead]
        symbol = sum(mean * edge for mean, edge in zip(means, self.edge_symbols, strict=True))
        symbol[0, 0] = np.inf
        gains = (1 / symbol).astype(np.float32)

        def precondition(r: Array) -> Array:
            return np.asarray(fft.irfft2(fft.rfft2(r.reshape(N, N).astype(np.float32)) * gains), float).ravel()

        inverse = LinearOperator(stiffness.shape, matvec=precondition, dtype=float)
        correctors = np.array([cg(stiffness, load, rtol=TOLERANCE, M=inverse)[0] for load in loads])
        effective: Array = np.diag(means[:2]) + means[2] - correctors @ loads.T
        return effective


def fenics_lu(library: str) -> Solve:
    import fenics as fe  # here, so that the other peer runs without it

    class Torus(fe.SubDomain):  # type: ignore[misc]
        def inside(self, x: Array, on_boundary: bool) -> bool:
            return bool(on_boundary and min(x) < 1e-9 and max(x) < 1 - 1e-9)

        def map(self, x: Array, y: Array) -> None:
            y[:] = np.where(x > 1 - 1e-9, x - 1, x)

    fe.set_log_level(fe.LogLevel.CRITICAL)
    mesh = fe.UnitSquareMesh(N, N)
    space = fe.FunctionSpace(mesh, "P", 1, constrained_domain=Torus())
    triangles = fe.VectorFunctionSpace(mesh, "DG", 0, dim=3)
    centres, entries = triangles.tabulate_dof_coordinates()[::3].T, fe.Function(triangles)
    coefficient = fe.as_matrix([[entries[0], entries[1]], [entries[1], entries[2]]])
    chi, w = fe.TrialFunction(space), fe.TestFunction(space)
    stiffness_form = fe.Form(fe.dot(coefficient * fe.grad(chi), fe.grad(w)) * fe.dx)
    load_forms = [fe.Form(-(coefficient * fe.grad(w))[k] * fe.dx) for k in (0, 1)]
    pin = fe.DirichletBC(space, 0, "x[0] < 1e-9 && x[1] < 1e-9", "pointwise")

    def solve(sites: Array, a: Array) -> Array:
        values = a[nearest_site(sites, *centres)]
        entries.vector()[:] = values.ravel()
        stiffness, loads = fe.assemble(stiffness_form), [fe.assemble(form) for form in load_forms]
        pin.apply(stiffness)
        factors, correctors = fe.LUSolver(stiffness, library), [load.copy() for load in loads]
        for corrector, load in zip(correctors, loads, strict=True):
            pin.apply(load)
            factors.solve(corrector, load)
        mean = values.mean(0)[[0, 1, 1, 2]].reshape(2, 2)
        effective: Array = mean - [[corrector.inner(load) for load in loads] for corrector in correctors]
        return effective

    return solve


def cpu_seconds(solve: Solve) -> float:
    """Checks a solver on a reference case, and returns its median time on samples of the prior."""
    case = json.loads(REFERENCE.read_text())
    np.testing.assert_allclose(solve(np.array(case["sites"]), np.array(case["a"])), case["abar_p1_128"], atol=1e-6)
    random, seconds = np.random.default_rng(1), []
    for _ in range(SAMPLES):
        sites, a = draw(random)
        start = time.process_time()
        solve(sites, a)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=["scipy", "fenics"])
    if parser.parse_args().peer == "scipy":
        seconds = cpu_seconds(FourierCG())
    else:
        seconds = min(cpu_seconds(fenics_lu(library)) for library in ("umfpack", "mumps", "petsc"))
    print(json.dumps({"cpu_seconds_per_sample": seconds, "samples": SAMPLES}))


if __name__ == "__main__":
    main()
