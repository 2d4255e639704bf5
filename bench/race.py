"""Races the binaries in bin/ against PyTorch, FEniCS, SciPy, SU2 and scikit-learn, in turns, on the same cores.

Prints Markdown tables, and writes them and the same figures as JSON to runs/bench/. A ratio above 1 means that
fnmflow is faster. Through Make: make bench BENCH='--sections train --cases darcy-f2f --cores 1'
"""

import argparse
import platform
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import accuracy
import export_race
import gp_race
import mesh_race
import stage_runs
import tables
from cases import CASES
from gp_peer import KERNELS
from networks import MEMORY_CASE, Race

EVERY_CASE_SECTIONS = ["train", "predict", "latency"] + (["avx2"] if platform.machine() == "x86_64" else [])
SECTIONS = [*EVERY_CASE_SECTIONS, "memory", "solver", "overhead", "accuracy", "grids", "gp", "export"]
SECTIONS += ["mesh", "mesh-size"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", default=SECTIONS, choices=SECTIONS)
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--cores", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--seconds", type=float, default=0.4, help="rough time spent on each figure")
    parser.add_argument("--fenics-python", default=sys.executable, help="a Python that has fenics and scipy")
    parser.add_argument("--su2-python", default=sys.executable, help="a Python that has scipy, beside SU2_CFD")
    parser.add_argument(
        "--gp-data", nargs=4, action="append", metavar=("TRAIN", "TEST", "INPUT", "OUTPUT"), help="may be repeated"
    )
    parser.add_argument("--gp-kernels", nargs="*", default=KERNELS, choices=KERNELS, help="scikit-learn's")
    return parser.parse_args()


def measure(args: argparse.Namespace, scratch: Path) -> dict[str, list[tables.Row]]:
    results = defaultdict(list)
    for name in args.cases:
        if set(args.sections) & set(EVERY_CASE_SECTIONS) or ("memory" in args.sections and name == MEMORY_CASE):
            race = Race(name, args.sections, args.seconds, scratch)
            for cores in args.cores:
                print(f"bench: {name}, cores: {cores}", file=sys.stderr)
                for section, row in race.measure(cores).items():
                    results[section].append(row)
    results["summary"] = tables.summary_rows(results)
    results["scaling"] = tables.scaling_rows(results["train"])
    if "solver" in args.sections:
        results["solver"] = stage_runs.solver_rows(scratch, {"fenics": args.fenics_python, "su2": args.su2_python})
    if "overhead" in args.sections:
        results["overhead"] = stage_runs.overhead_rows(scratch)
    if "accuracy" in args.sections:
        results["accuracy"] = accuracy.accuracy_rows(scratch, max(args.cores))
    if "grids" in args.sections:
        results["grids"] = accuracy.grid_rows(scratch, max(args.cores))
    if "gp" in args.sections:
        results["gp"] = gp_race.gp_rows(scratch, args.gp_data, args.gp_kernels)
    if "export" in args.sections:
        results["export"] = export_race.export_rows(scratch, args.seconds)
    if "mesh" in args.sections:
        results["mesh"] = mesh_race.step_rows(scratch)
    if "mesh-size" in args.sections:
        results["mesh-size"] = mesh_race.size_rows(scratch)
    return {section: results[section] for section in tables.TITLES if results[section]}


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        tables.publish("results", measure(args, Path(scratch)))


if __name__ == "__main__":
    main()
