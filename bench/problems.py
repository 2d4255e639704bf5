"""Small problems of 1 to 20 inputs, for the races of train-auto and propose-runs. Each maps [rows, inputs] to [rows].

Settings are chosen on TUNING, and figures are reported on the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Function = Callable[[Array], Array]


@dataclass(frozen=True)
class Problem:
    function: Function
    ranges: Sequence[tuple[float, float]]
    noise: float = 0.0  # the standard deviation that a run adds
    least: float | None = None  # where the constraint holds
    constraint: Function | None = None  # at most 0 in a feasible design
    coarse: Function | None = None  # a cheaper solver

    def place(self, unit: Array) -> Array:
        """Maps points of the unit cube to the ranges."""
        low, high = np.array(self.ranges, dtype=float).T
        return np.asarray(low + unit * (high - low))

    def run(self, x: Array, random: np.random.Generator) -> Array:
        return self.function(x) + self.noise * random.normal(size=len(x))


STIFFNESS = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
MASS = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420


def tip_motion(design: Array, elements: int) -> float:
    """The RMS tip motion of a shaped cantilever with a tuned absorber, under white noise at its base."""
    place, tuning, damping, taper, bulge = design
    length, n = 1 / elements, 2 * elements + 3
    x = (np.arange(elements) + 0.5) * length
    height = 1 - taper * x + bulge * np.sin(np.pi * x)
    stiffness, mass, scale = np.zeros((n, n)), np.zeros((n, n)), np.array([1, length, 1, length])
    for e, h in enumerate(height / height.mean()):
        block = slice(2 * e, 2 * e + 4)
        stiffness[block, block] += h**3 * STIFFNESS * np.outer(scale, scale) / length**3
        mass[block, block] += h * MASS * np.outer(scale, scale) * length
    friction = 1e-3 * stiffness + 0.02 * mass

    e = min(int(place / length), elements - 1)
    s, stretch = place / length - e, np.zeros(n)
    hermite = [1 - 3 * s**2 + 2 * s**3, s * (1 - s) ** 2, 3 * s**2 - 2 * s**3, s**2 * (s - 1)]
    stretch[2 * e : 2 * e + 4] = scale * hermite
    stretch[-1], mass[-1, -1] = -1, 0.03
    stiffness += 0.03 * tuning**2 * np.outer(stretch, stretch)
    friction += 0.06 * damping * tuning * np.outer(stretch, stretch)

    free = n - 2
    accelerations = -np.linalg.solve(mass[2:, 2:], np.hstack([stiffness[2:, 2:], friction[2:, 2:]]))
    poles, modes = np.linalg.eig(np.vstack([np.eye(free, 2 * free, free), accelerations]))
    tip = modes[n - 5] * np.linalg.solve(modes, np.r_[np.zeros(free), np.arange(free) % 2 == 0])
    return float(np.sqrt(np.real(-(np.outer(tip, tip) / np.add.outer(poles, poles)).sum())))


def absorber(x: Array, elements: int = 12) -> Array:
    return np.array([tip_motion(design, elements) for design in x])


def branin(x: Array) -> Array:
    a, b = x.T
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


def ishigami(x: Array) -> Array:
    return np.asarray(np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2)


def hartmann(x: Array) -> Array:
    """In 3 or 6 dimensions."""
    rates = [[3.0, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    if x.shape[1] == 6:
        rates = [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
        centres = [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    distances = (np.array(rates) * (x[:, None] - 1e-4 * np.array(centres)) ** 2).sum(axis=2)
    return np.asarray(-np.exp(-distances) @ [1, 1.2, 3, 3.2])


def borehole(x: Array, factor: float = 2 * np.pi, offset: float = 1) -> Array:
    radius, reach, upper, upper_head, lower, lower_head, length, conductivity = x.T
    logarithm = np.log(reach / radius)
    resistance = offset + 2 * length * upper / (logarithm * radius**2 * conductivity) + upper / lower
    return np.asarray(factor * upper * (upper_head - lower_head) / (logarithm * resistance))


def friedman(x: Array) -> Array:
    """Only the first five inputs matter."""
    return np.asarray(10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4])


def welch(x: Array) -> Array:
    """The screening function of Welch and others, of 20 inputs."""
    linear = [0, 0.05, 0.08, 0, 1, -0.03, 0.03, 0, -0.09, -0.01, -0.07, 0, 0, -0.04, 0.06, 0, -0.01, -0.03, -5, 0]
    curved = 5 * x[:, 11] / (1 + x[:, 0]) + 5 * (x[:, 3] - x[:, 19]) ** 2 + 40 * x[:, 18] ** 3 + 0.25 * x[:, 12] ** 2
    return np.asarray(curved + x @ linear)


def gramacy_constraint(x: Array) -> Array:
    """The greater of the two constraints under which Gramacy and others minimise x1 + x2."""
    a, b = x.T
    return np.asarray(np.maximum(1.5 - a - 2 * b - 0.5 * np.sin(2 * np.pi * (a**2 - 2 * b)), a**2 + b**2 - 1.5))


def currin(x: Array) -> Array:
    a, b = x.T
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return np.asarray((1 - np.exp(-0.5 / np.maximum(b, 1e-12))) * ratio)


def coarse_currin(x: Array) -> Array:
    return np.asarray(np.mean([currin(np.add(x, [a, b])) for a in (-0.05, 0.05) for b in (-0.05, 0.05)], axis=0))


def park(x: Array) -> Array:
    a, b, c, d = x.T
    return np.asarray((np.sqrt(a**2 + (b + c**2) * d) - a) / 2 + (a + 3 * d) * np.exp(1 + np.sin(c)))


def coarse_park(x: Array) -> Array:
    return np.asarray((1 + np.sin(x[:, 0]) / 10) * park(x) - 2 * x[:, 0] + x[:, 1] ** 2 + x[:, 2] ** 2 + 0.5)


def forrester(x: Array) -> Array:
    return np.asarray((6 * x[:, 0] - 2) ** 2 * np.sin(12 * x[:, 0] - 4))


def piston(x: Array) -> Array:
    mass, area, volume, spring, pressure, ambient, gas = x.T
    force, energy = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume * ambient / gas
    filled = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + area**2 * energy / filled**2)))


def circuit(x: Array) -> Array:
    """The midpoint voltage of a push-pull circuit without an output transformer."""
    base1, base2, feedback, collector1, collector2, gain = x.T
    load = gain * (collector2 + 9)
    driven = (12 * base2 / (base1 + base2) + 0.74 + 0.74 * feedback / collector1) * load
    return np.asarray((driven + 11.35 * feedback) / (load + feedback))


def franke(x: Array) -> Array:
    a, b = 9 * x.T
    hills = 0.75 * np.exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.5 * np.exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
    slope = 0.75 * np.exp(-((a + 1) ** 2) / 49 - (b + 1) / 10)
    return np.asarray(hills + slope - 0.2 * np.exp(-((a - 4) ** 2) - (b - 7) ** 2))


def sobol(x: Array) -> Array:
    weights = np.arange(x.shape[1]) ** 2
    return np.asarray(((abs(4 * x - 2) + weights) / (1 + weights)).prod(axis=1))


def dette(x: Array) -> Array:
    """The curved function of Dette and Pepelyshev, of 8 inputs."""
    a, b, c = x.T[:3]
    sums = np.log(1 + np.cumsum(x[:, 2:], axis=1)[:, 1:6]) @ np.arange(4, 9)
    curved = 4 * (a - 2 + 8 * b - 8 * b**2) ** 2 + (3 - 4 * b) ** 2 + 16 * np.sqrt(c + 1) * (2 * c - 1) ** 2
    return np.asarray(curved + sums)


def rosenbrock(x: Array) -> Array:
    return np.asarray((100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1))


def arm(x: Array) -> Array:
    """The reach of a robot's arm of three segments, from their angles and lengths."""
    return np.asarray(abs((x[:, 3:] * np.exp(1j * np.cumsum(x[:, :3], axis=1))).sum(axis=1)))


def waves(x: Array) -> Array:
    """Nearly a sum, of the first four inputs."""
    a, b, c, d = x.T[:4]
    return np.asarray(np.sin(7 * a) + 2 * np.exp(-4 * b) * (1 + c) + np.cos(4 * c) + d)


def oscillator(x: Array, stiffness: float = 1) -> Array:
    """The RMS force in the spring of a secondary system under white noise, after Der Kiureghian and De Stefano."""
    mass, spring, primary, secondary, base = x.T
    first, second, damping = np.sqrt(stiffness * base), np.sqrt(spring / mass), (primary + secondary) / 2
    mean = (first + second) / 2
    coupling = primary * secondary * (4 * damping**2 + ((first - second) / mean) ** 2) + mass * damping**2
    power = (primary * first**3 + secondary * second**3) * first / (secondary * second**3 * mean**4)
    return np.asarray(spring * np.sqrt(primary * secondary * power / coupling))


UNIT = [(0.0, 1.0)]
ABSORBER = [(0.3, 1), (2, 8), (0.02, 0.5), (0, 0.6), (-0.3, 0.3)]
BOREHOLE = [
    (0.05, 0.15),
    (100, 5e4),
    (63070, 115600),
    (990, 1110),
    (63.1, 116),
    (700, 820),
    (1120, 1680),
    (9855, 12045),
]
PISTON = [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (9e4, 11e4), (290, 296), (340, 360)]
CIRCUIT = [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]
OSCILLATOR = [(0.02, 0.04), (0.01, 0.08), (0.02, 0.3), (0.02, 0.3), (0.7, 1.4)]

PROBLEMS = {
    "absorber": Problem(absorber, ABSORBER, least=0.20198065, coarse=lambda x: absorber(x, elements=2)),
    "branin": Problem(branin, [(-5, 10), (0, 15)], least=0.39788736),
    "gramacy": Problem(lambda x: x.sum(axis=1), UNIT * 2, least=0.59978805, constraint=gramacy_constraint),
    "currin": Problem(currin, UNIT * 2, coarse=coarse_currin),
    "ishigami": Problem(ishigami, [(-np.pi, np.pi)] * 3),
    "park": Problem(park, UNIT * 4, coarse=coarse_park),
    "hartmann-6": Problem(hartmann, UNIT * 6, least=-3.32236801),
    "borehole": Problem(borehole, BOREHOLE, coarse=lambda x: borehole(x, factor=5, offset=1.5)),
    "noisy-friedman": Problem(friedman, UNIT * 10, noise=1, least=0),
    "welch": Problem(welch, [(-0.5, 0.5)] * 20),
}

TUNING = {
    "forrester": Problem(forrester, UNIT, least=-6.02074006, coarse=lambda x: forrester(x) / 2 + 10 * x[:, 0] - 10),
    "franke": Problem(franke, UNIT * 2),
    "hartmann-3": Problem(hartmann, UNIT * 3, least=-3.86277979),
    "rosenbrock": Problem(rosenbrock, [(-2, 2)] * 4, least=0),
    "sobol": Problem(sobol, UNIT * 5, least=0),
    "circuit": Problem(circuit, CIRCUIT),
    "noisy-circuit": Problem(circuit, CIRCUIT, noise=0.2),
    "piston": Problem(piston, PISTON, coarse=lambda x: piston(x * [1, 1.2, 1, 0.7, 1, 1, 1])),
    "dette": Problem(dette, UNIT * 8),
    "noisy-dette": Problem(dette, UNIT * 12, noise=4),
    "arm": Problem(arm, [(0, np.pi)] * 3 + UNIT * 3),
    "waves": Problem(waves, UNIT * 4),
    "noisy-waves": Problem(waves, UNIT * 9, noise=0.2),
    "oscillator": Problem(oscillator, OSCILLATOR, coarse=lambda x: oscillator(x, stiffness=1.1)),
}
