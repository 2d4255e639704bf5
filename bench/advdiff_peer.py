"""Times the advection-diffusion problem in FEniCS, on the paper's mesh, with one LU factorisation for each sample.

Prints one line of JSON. Everything that does not depend on the velocity is built once and is not timed.
"""

import json
import statistics
import time

import fenics as fe
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import splu

Array = NDArray[np.float64]

TIME_STEP, STEPS, DIFFUSIVITY, SOURCE_WIDTH = 0.01, 75, 0.05, 0.02
SQUARES = 32
SAMPLES = 21


def assemble_matrix(form: fe.Form) -> sp.csr_matrix:
    row_starts, columns, values = fe.as_backend_type(fe.assemble(form)).mat().getValuesCSR()
    return sp.csr_matrix((values, columns, row_starts))


class Solver:
    """Quadratic elements on the unit square, cut into squares × squares × 2 triangles."""

    def __init__(self, squares: int) -> None:
        space = fe.FunctionSpace(fe.UnitSquareMesh(squares, squares), "P", 2)
        phi, w = fe.TrialFunction(space), fe.TestFunction(space)
        x = fe.SpatialCoordinate(space.mesh())
        spread = 2 * SOURCE_WIDTH**2
        source = 5 / (np.pi * spread) * fe.exp(-((x[0] - 0.2) ** 2 + (x[1] - 0.5) ** 2) / spread)

        self.velocity = fe.Function(space)
        self.advection = fe.Form((self.velocity * phi).dx(0) * w * fe.dx)
        self.mass = assemble_matrix(phi * w * fe.dx)
        stiffness = assemble_matrix(fe.dot(fe.grad(phi), fe.grad(w)) * fe.dx)
        self.without_advection = self.mass + TIME_STEP * DIFFUSIVITY * stiffness
        self.load = TIME_STEP * fe.assemble(source * w * fe.dx(degree=20)).get_local()

        points = space.tabulate_dof_coordinates()
        self.x1 = points[:, 0]
        unknown_at = np.empty((2 * squares + 1, 2 * squares + 1), int)
        unknown_at[tuple(np.rint(2 * squares * points).astype(int).T)] = np.arange(len(points))
        self.vertices = unknown_at[::2, ::2]

    def solve(self, velocity: Array) -> Array:
        """Returns the final state at the vertices, indexed [x1, x2], for a velocity on evenly spaced points."""
        self.velocity.vector()[:] = np.interp(self.x1, np.linspace(0, 1, len(velocity)), velocity)
        system = self.without_advection + TIME_STEP * assemble_matrix(self.advection)
        factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})
        phi: Array = np.zeros(len(self.load))
        for _ in range(STEPS):
            phi = factors.solve(self.mass @ phi + self.load)
        return phi[self.vertices]


def main() -> None:
    fe.set_log_level(fe.LogLevel.CRITICAL)
    solver = Solver(SQUARES)
    velocity = 3 + np.sin(np.linspace(0, 5, 1025))
    solver.solve(velocity)
    seconds = []
    for _ in range(SAMPLES):
        start = time.process_time()
        solver.solve(velocity)
        seconds.append(time.process_time() - start)
    print(json.dumps({"cpu_seconds_per_sample": statistics.median(seconds), "samples": SAMPLES}))


if __name__ == "__main__":
    main()
