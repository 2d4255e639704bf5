"""Races train-auto against SMT, scikit-learn and OpenTURNS on few runs. An error is the RMSE over the spread."""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
import tables
from auto_peers import PEERS, co_kriging
from problems import PROBLEMS, TUNING, Array
from processes import stage
from scipy.stats import qmc
from tables import Row

ALL = PROBLEMS | TUNING
RACED = ["absorber", "branin", "ishigami", "hartmann-6", "borehole", "noisy-friedman", "welch"]
# The fine and the coarse runs of each problem with two solvers.
TWO_SOLVERS = {"absorber": (40, 200), "currin": (12, 60), "park": (12, 60), "borehole": (12, 60)}
TUNING_TWO_SOLVERS = {"forrester": (5, 15), "piston": (15, 70), "oscillator": (40, 200)}
TEST_ROWS = 1000


@dataclass(frozen=True)
class Runs:
    x: Array  # on the unit cube
    y: Array


@dataclass(frozen=True)
class Outcome:
    error: float
    relative_error: float
    stated_over_true: float
    covered: float
    cpu_seconds: float


@functools.cache
def design(name: str, rows: int, seed: int, coarse: bool = False) -> Runs:
    """A Latin hypercube."""
    problem, random = ALL[name], np.random.default_rng([seed, coarse])
    x = qmc.LatinHypercube(len(problem.ranges), rng=random).random(rows)
    if coarse and problem.coarse:
        return Runs(x, problem.coarse(problem.place(x)))
    return Runs(x, problem.run(problem.place(x), random))


@functools.cache
def test_runs(name: str) -> Runs:
    """Without noise."""
    problem = ALL[name]
    x = np.random.default_rng(0).random((TEST_ROWS, len(problem.ranges)))
    return Runs(x, problem.function(problem.place(x)))


def error_of(name: str, predicted: Array) -> float:
    truth = test_runs(name).y
    return float(np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std())


def write(path: Path, name: str, runs: Runs) -> Path:
    header = ",".join([*(f"x{k + 1}" for k in range(runs.x.shape[1])), "y"])
    np.savetxt(path, np.c_[ALL[name].place(runs.x), runs.y], delimiter=",", header=header, comments="")
    return path


def ours(scratch: Path, name: str, runs: Runs, coarse: Runs | None = None) -> Outcome:
    """The stated error and the bars are those of a new run, so they are compared with noisy ones."""
    test, model, out = test_runs(name), scratch / "model.arrow", scratch / "predicted.csv"
    flags = {"data": write(scratch / "runs.csv", name, runs), "input": f"1-{runs.x.shape[1]}", "output": "y"}
    if coarse:
        flags["coarse"] = write(scratch / "coarse.csv", name, coarse)
    trained = stage("train-auto", model, 1, None, **flags)
    stated = float(next(line for line in trained.stdout.splitlines() if line.startswith("y ")).split()[1])
    stage("predict", out, 1, model=model, data=write(scratch / "test.csv", name, test))
    table = np.genfromtxt(out, delimiter=",", names=True)
    measured = test.y + ALL[name].noise * np.random.default_rng(1).normal(size=TEST_ROWS)
    return Outcome(
        error_of(name, table["y"]),
        float(np.mean(abs(table["y"] / test.y - 1))),
        stated / float(np.sqrt(np.mean((table["y"] - measured) ** 2))),
        float(np.mean((table["y_lower"] <= measured) & (measured <= table["y_upper"]))),
        trained.timing["cpu_seconds"],
    )


def summary(name: str, outcomes: list[Outcome]) -> Row:
    return {
        "problem": name,
        "inputs": str(len(ALL[name].ranges)),
        "ours": geometric_mean(o.error for o in outcomes),
        "stated_within_1.5": float(mean(1 / 1.5 <= o.stated_over_true <= 1.5 for o in outcomes)),
        "90%_bars_cover": mean(o.covered for o in outcomes),
        "cpu_s": mean(o.cpu_seconds for o in outcomes),
    }


def peer_error(cache: Path, label: str, name: str, fit: Callable[..., Array], *arguments: object) -> float:
    """The peers take most of the time, so each result is kept in a file."""
    path = cache / f"{name}.{label}"
    if not path.exists():
        path.write_text(str(error_of(name, fit(*arguments))))
    return float(path.read_text())


def peer_errors(cache: Path, name: str, rows: int, seeds: range) -> dict[str, float]:
    def error(peer: str, setting: int, seed: int) -> float:
        runs, fit, label = design(name, rows, seed), PEERS[peer][setting], f"{rows}.{seed}.{peer}-{setting}"
        return peer_error(cache, label, name, fit, runs.x, runs.y, test_runs(name).x, ALL[name].noise > 0)

    return {
        peer: min(geometric_mean(error(peer, setting, seed) for seed in seeds) for setting in range(len(settings)))
        for peer, settings in PEERS.items()
    }


def co_kriging_error(cache: Path, name: str, rows: tuple[int, int], seeds: range) -> float:
    def error(seed: int) -> float:
        fine, coarse = design(name, rows[0], seed), design(name, rows[1], seed, coarse=True)
        label = f"{rows[0]}+{rows[1]}.{seed}.smt"
        return peer_error(cache, label, name, co_kriging, fine.x, fine.y, coarse.x, coarse.y, test_runs(name).x)

    return geometric_mean(map(error, seeds))


def race(scratch: Path, cache: Path, name: str, rows: int, seeds: range, peer_seeds: range) -> Row:
    """The ratio is over the seeds that the peers have run too."""
    print(f"bench: {name}", file=sys.stderr)
    outcomes = [ours(scratch, name, design(name, rows, seed)) for seed in seeds]
    row = summary(name, outcomes)
    if peer_seeds:
        own = geometric_mean(o.error for o in outcomes[: len(peer_seeds)])
        peers = peer_errors(cache, name, rows, peer_seeds)
        row |= {"ours_on_their_seeds": own, **peers, "best_peer_over_ours": min(peers.values()) / own}
    return row


def race_two_solvers(
    scratch: Path, cache: Path, name: str, rows: tuple[int, int], seeds: range, peer_seeds: range
) -> Row:
    """The useless solver is the coarse one with its results shuffled."""
    print(f"bench: {name}, two solvers", file=sys.stderr)
    pairs = [(design(name, rows[0], seed), design(name, rows[1], seed, coarse=True)) for seed in seeds]
    outcomes = [ours(scratch, name, *pair) for pair in pairs]
    row: Row = {
        **summary(name, outcomes),
        "runs": f"{rows[0]} + {rows[1]}",
        "mean_relative_error": mean(o.relative_error for o in outcomes),
        "fine_alone": geometric_mean(ours(scratch, name, fine).error for fine, _ in pairs),
        "useless_solver": geometric_mean(ours(scratch, name, a, Runs(b.x, np.roll(b.y, 1))).error for a, b in pairs),
    }
    if peer_seeds:
        row["ours_on_their_seeds"] = geometric_mean(o.error for o in outcomes[: len(peer_seeds)])
        row["smt"] = co_kriging_error(cache, name, rows, peer_seeds)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", default=["auto", "coarse"], choices=["auto", "coarse"])
    parser.add_argument("--rows", type=int, default=40)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--peer-seeds", type=int, default=20, help="the peers run on the first so many")
    parser.add_argument("--tuning", action="store_true", help="run the problems that settings are chosen on")
    parser.add_argument("--peer-cache", type=Path, help="a folder that keeps the peers' errors for the next race")
    args = parser.parse_args()
    seeds = range(1, args.seeds + 1)
    both = seeds, seeds[: args.peer_seeds]
    single, double = (list(TUNING), TUNING_TWO_SOLVERS) if args.tuning else (RACED, TWO_SOLVERS)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        folders = Path(folder), args.peer_cache or Path(folder)
        folders[1].mkdir(parents=True, exist_ok=True)
        if "auto" in args.sections:
            results["auto"] = [race(*folders, name, args.rows, *both) for name in single]
        if "coarse" in args.sections:
            results["coarse"] = [race_two_solvers(*folders, name, rows, *both) for name, rows in double.items()]
    tables.publish("auto", results)


if __name__ == "__main__":
    main()
