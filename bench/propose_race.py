"""Races propose-runs against BoTorch in optimising, and against a Halton design in lowering the error.

    python bench/propose_race.py [--seeds 20] [--tuning] [--auto] [optimise] [explore] [exceed]

Both sides of a race start from the same Halton runs. Times are CPU seconds for a round: training, and choosing.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from problems import PROBLEMS, TUNING, UNIT, Array, Function, Problem, franke
from scipy.stats import norm, qmc

BIN = Path(__file__).resolve().parent.parent / "bin"
BATCH = 4

# A chooser gets the runs' inputs and their outputs, of which the second is a constraint, and returns the next batch.
type Chooser = Callable[[Problem, Array, Array, int], Array]


def gramacy_lee(x: Array) -> Array:
    return np.asarray(x[:, 0] * np.exp(-(x**2).sum(axis=1)))


def corner_peak(x: Array) -> Array:
    """One of Genz's integrands."""
    return np.asarray((1 + x.sum(axis=1)) ** -(x.shape[1] + 1.0))


def front(x: Array) -> Array:
    return np.asarray(np.tanh(12 * (np.linalg.norm(x, axis=1) - 0.45)))


def valley(x: Array) -> Array:
    a, b, c, d, e, f = x.T
    floor = np.sqrt(0.1 + 8 * (a - 0.3 - 0.4 * b + 0.3 * c**2) ** 2 + (d - 0.35) ** 2)
    return np.asarray(1 + floor + 0.3 * b + 0.5 * (c - 0.6) ** 2 + 0.6 * (1 - e) ** 2 + 0.05 * np.sin(5 * f))


def posynomial(x: Array) -> Array:
    a, b, c, d, e, f = x.T
    return np.asarray(40 / (a * b * c) + 4 * b * c * d + 2 * a * c + a * b * e + 3 / (d * e) + f + 20 / (e * f))


def four_branch(x: Array) -> Array:
    a, b = x.T
    along, across = (a + b) / np.sqrt(2), a - b
    return np.asarray(np.minimum(4 + 0.1 * across**2 - abs(along), 8.5 / np.sqrt(2) - abs(across)))


def oscillator(x: Array) -> Array:
    """The margin of an undamped oscillator's displacement under a rectangular pulse."""
    mass, stiff, soft, limit, force, duration = ([1, 1, 0.1, 0.5, 0.66, 1] + x * [0.05, 0.1, 0.01, 0.05, 0.11, 0.2]).T
    frequency = np.sqrt((stiff + soft) / mass)
    return np.asarray(3 * limit - abs(2 * force / (mass * frequency**2) * np.sin(frequency * duration / 2)))


def cantilever(x: Array) -> Array:
    """The margin of a beam's deflection under two loads."""
    side, down, modulus = ([500, 1000, 2.9e7] + x * [100, 100, 1.45e6]).T
    width, depth = 2.665, 3.6
    return np.asarray(2.2535 - 4e6 / (modulus * width * depth) * np.hypot(down / depth**2, side / width**2))


OPTIMISED = {name: p for name, p in PROBLEMS.items() if p.least is not None}
OPTIMISED["welch"] = replace(PROBLEMS["welch"], least=-8.25)
EXPLORED = {name: PROBLEMS[name] for name in ("absorber", "ishigami", "borehole", "currin")}
EXPLORED |= {"gramacy-lee": Problem(gramacy_lee, [(-2, 6)] * 2), "corner-peak": Problem(corner_peak, UNIT * 3)}
# Each fails where it is negative, for so many standard normal inputs.
LIMITS = {"four-branch": (four_branch, 2), "cantilever": (cantilever, 3), "oscillator": (oscillator, 6)}

TUNING_OPTIMISED = {name: p for name, p in TUNING.items() if p.least is not None and len(p.ranges) > 1}
TUNING_OPTIMISED["franke"] = Problem(lambda x: -franke(x), UNIT * 2, least=-1.22003257)
TUNING_OPTIMISED["valley"] = Problem(valley, UNIT * 6, least=1.266228)
TUNING_OPTIMISED["posynomial"] = Problem(
    posynomial, [(0.2, 5), (0.5, 4), (1, 10), (0.1, 1), (1, 3), (2, 6)], least=32.82467
)
TUNING_EXPLORED = {name: TUNING[name] for name in ("franke", "piston", "hartmann-3")}
TUNING_EXPLORED["front"] = Problem(front, UNIT * 2)
TUNING_LIMITS = {"wave": (lambda x: 4 - x[:, 1] + np.sin(2 * x[:, 0]) - 0.1 * x[:, 2] ** 2 + 0.6, 3)}


class Stages:
    """Trains and proposes in a folder, as a user's script would."""

    def __init__(self, folder: Path, trainer: list[str]) -> None:
        self.folder, self.trainer = folder, trainer

    def run(self, stage: str, *arguments: object) -> None:
        command = [str(BIN / stage), "--threads=1", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)

    def write(self, name: str, x: Array, **outputs: Array) -> None:
        (self.folder / name).unlink(missing_ok=True)
        pq.write_table(pa.table(dict(zip(inputs(x), x.T, strict=True)) | outputs), self.folder / name)

    def read(self, name: str, columns: list[str]) -> Array:
        table = pq.read_table(self.folder / name, columns=columns)
        return np.column_stack([table[column].to_numpy() for column in columns])

    def train(self, x: Array, y: Array) -> None:
        outputs = dict(zip("yc", y.T, strict=False))
        self.write("runs.parquet", x, **outputs)
        names = [f"--input={name}" for name in inputs(x)] + [f"--output={name}" for name in outputs]
        self.run(*self.trainer, "--data=runs.parquet", *names, "--out=model.arrow")

    def propose(self, priors: list[str], x: Array, y: Array, seed: int, *purpose: str) -> Array:
        self.train(x, y)
        (self.folder / "priors.yaml").write_text("".join(f"x{j}: {p}\n" for j, p in enumerate(priors)))
        common = ["--model=model.arrow", "--priors=priors.yaml", f"--n={BATCH}", f"--seed={seed}"]
        self.run("propose-runs", *common, *purpose, "--out=next.parquet")
        return self.read("next.parquet", inputs(x))

    def optimise(self, problem: Problem, x: Array, y: Array, seed: int) -> Array:
        constraint = ["--constraint=c<=0"] if problem.constraint else []
        return self.propose(uniform(problem), x, y, seed, "--minimize=y", *constraint)

    def explore(self, problem: Problem, x: Array, y: Array, seed: int) -> Array:
        return self.propose(uniform(problem), x, y, seed)

    def predict(self, x: Array, y: Array, at: Array) -> Array:
        self.train(x, y)
        self.write("points.parquet", at)
        self.run("predict", "--model=model.arrow", "--data=points.parquet", "--out=predicted.parquet")
        return self.read("predicted.parquet", ["y"])[:, 0]

    def probability(self, x: Array, y: Array, seed: int) -> Array:
        """That of y < 0 under the last priors, and the ends of its interval."""
        self.train(x, y)
        common = ["--model=model.arrow", "--priors=priors.yaml", f"--seed={seed}"]
        self.run("propagate", *common, "--exceed=y<0", "--sobol=none", "--out=uq.parquet")
        (row,) = pq.read_table(self.folder / "uq.parquet", filters=[("statistic", "=", "below")]).to_pylist()
        return np.array([row["value"], row["low"], row["high"]])


def inputs(x: Array) -> list[str]:
    return [f"x{j}" for j in range(x.shape[1])]


def uniform(problem: Problem) -> list[str]:
    return [f"{{kind: uniform, low: {low}, high: {high}}}" for low, high in problem.ranges]


def halton(problem: Problem, n: int, seed: int) -> Array:
    return problem.place(qmc.Halton(len(problem.ranges), seed=seed).random(n))


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def loop(problem: Problem, choose: Chooser, x: Array, runs: int, seed: int) -> tuple[Array, Array, float]:
    """Returns all the runs, and the time of a round."""
    random, seconds = np.random.default_rng(seed), []

    def solve(x: Array) -> Array:
        return np.column_stack([problem.run(x, random), *([problem.constraint(x)] if problem.constraint else [])])

    y = solve(x)
    while len(x) < runs:
        start = cpu_seconds()
        batch = choose(problem, x, y, seed)
        seconds.append(cpu_seconds() - start)
        x, y = np.vstack([x, batch]), np.vstack([y, solve(batch)])
    return x, y, float(np.mean(seconds))


def gap(problem: Problem, choose: Chooser, seed: int) -> tuple[float, float]:
    """How far the best feasible run of 20 and 20 lies above the least value, without noise, over that or else 1."""
    x, y, seconds = loop(problem, choose, halton(problem, 20, seed), 40, seed)
    assert problem.least is not None
    best = problem.function(x[(y[:, 1:] <= 0).all(axis=1)]).min()
    return max((best - problem.least) / (abs(problem.least) or 1), 1e-5), seconds


def botorch_choosers(problem: Problem) -> list[Chooser]:
    """A positive objective without noise may also go in as its logarithm."""
    from botorch_peer import choose  # only here, as --no-peer needs no PyTorch

    is_positive = not problem.noise and not problem.constraint and (problem.least or 0) > 0
    return [partial(choose, batch=BATCH, takes_logarithm=takes) for takes in sorted({False, is_positive})]


def optimise(
    problems: dict[str, Problem], choosers: dict[str, Callable[[Problem], list[Chooser]]], seeds: Sequence[int]
) -> None:
    """Each side counts with the best of its choosers."""
    medians: dict[str, list[Array]] = {name: [] for name in choosers}
    for title, problem in problems.items():
        for name, own in choosers.items():
            tried = (np.array([gap(problem, choose, seed) for seed in seeds]) for choose in own(problem))
            results = min(tried, key=lambda results: float(np.median(results[:, 0])))
            medians[name].append(np.median(results, axis=0))
            median, seconds = medians[name][-1]
            print(f"{title:15} {name:12} gap {median:.2e}, worst {results[:, 0].max():.2e}, {seconds:.2f} s a round")
    for name, rows in medians.items():
        median, seconds = np.exp(np.log(rows).mean(axis=0))
        print(f"{'geometric mean':15} {name:12} gap {median:.2e}, {seconds:.2f} s a round")


def errors(problem: Problem, stages: Stages, seed: int) -> list[float]:
    """Those of 16 Halton runs and 24 chosen ones, and of 40 and 80 Halton runs, over the spread."""
    at = halton(problem, 500, 0)
    truth = problem.function(at)
    designs = [loop(problem, stages.explore, halton(problem, 16, seed), 40, seed)[0]]
    designs += [halton(problem, n, seed) for n in (40, 80)]
    misses = [stages.predict(x, problem.function(x)[:, None], at) - truth for x in designs]
    return [float(np.sqrt(np.mean(miss**2)) / truth.std()) for miss in misses]


def explore(problems: dict[str, Problem], stages: Stages, seeds: Sequence[int]) -> None:
    for title, problem in problems.items():
        chosen, same, double = np.median([errors(problem, stages, seed) for seed in seeds], axis=0)
        print(f"{title:15} NRMSE of 40 chosen runs {chosen:.2e}, of 40 Halton runs {same:.2e}, of 80 {double:.2e}")


def failure_probability(function: Function, size: int) -> float:
    """By importance sampling, to about 1%."""
    stretch = 2.0
    at = stretch * norm.ppf(qmc.Sobol(size, seed=0).random(1 << 20))
    weights = stretch**size * np.exp((1 / stretch**2 - 1) / 2 * (at**2).sum(axis=1))
    return float(np.mean(weights * (function(at) < 0)))


def exceed(limits: dict[str, tuple[Function, int]], stages: Stages, seeds: Sequence[int]) -> None:
    def choose(_: Problem, x: Array, y: Array, seed: int) -> Array:
        return stages.propose(["{kind: normal, mean: 0, std: 1}"] * x.shape[1], x, y, seed, "--exceed=y<0")

    def estimate(problem: Problem, seed: int) -> Array:
        wider = 2 * norm.ppf(halton(problem, 20, seed))  # than the prior, as the guide says
        x, y, _ = loop(problem, choose, wider, 60, seed)
        return stages.probability(x, y, seed)

    for title, (function, size) in limits.items():
        truth = failure_probability(function, size)
        value, low, high = np.array([estimate(Problem(function, UNIT * size), seed) for seed in seeds]).T / truth
        misses, covered = abs(value - 1), (low <= 1) & (high >= 1)
        print(
            f"{title:15} P = {truth:.1e}; 60 runs miss it by {np.median(misses):.1%}, at worst {max(misses):.1%}, "
            f"and by over 10% in {sum(misses > 0.1)} seeds; the interval covers in {sum(covered)} of {len(seeds)}, "
            f"and goes from {np.median(low):.2f} to {np.median(high):.2f} times P"
        )


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    flags.add_argument("races", nargs="*", choices=["optimise", "explore", "exceed"], help="default: all")
    flags.add_argument("--seeds", type=int, default=20)
    flags.add_argument("--only", action="append", help="a problem to run; default: all")
    flags.add_argument("--tuning", action="store_true", help="use the problems that settings are chosen on")
    flags.add_argument("--auto", action="store_true", help="train with train-auto, not the Gaussian process alone")
    flags.add_argument("--no-peer", action="store_true", help="leave out BoTorch")
    args = flags.parse_args()
    races, seeds = args.races or ["optimise", "explore", "exceed"], range(1, args.seeds + 1)

    def selected[T](reported: Mapping[str, T], tuning: Mapping[str, T]) -> dict[str, T]:
        return {k: v for k, v in (tuning if args.tuning else reported).items() if not args.only or k in args.only}

    with tempfile.TemporaryDirectory() as folder:
        stages = Stages(Path(folder), ["train-auto"] if args.auto else ["train-baseline", "--kind=gp"])
        if "optimise" in races:
            choosers: dict[str, Callable[[Problem], list[Chooser]]] = {"propose-runs": lambda _: [stages.optimise]}
            if not args.no_peer:
                choosers["BoTorch"] = botorch_choosers
            optimise(selected(OPTIMISED, TUNING_OPTIMISED), choosers, seeds)
        if "explore" in races:
            explore(selected(EXPLORED, TUNING_EXPLORED), stages, seeds)
        if "exceed" in races:
            exceed(selected(LIMITS, TUNING_LIMITS), stages, seeds)


if __name__ == "__main__":
    main()
