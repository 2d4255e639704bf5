"""Races a training step on a graphics card against PyTorch, from the binaries in bin/ and a PyTorch for CUDA.

Prints Markdown tables, and writes them and the same figures as JSON to runs/bench/. A ratio above 1 means that
fnmflow is faster. PyTorch is timed by its fastest steps in its fastest way, and fnmflow by its median step.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import tables
from cases import CASES
from networks import logged, random_data, repeats, train
from processes import ROOT


def peer_times(names: Sequence[str], seconds: float) -> Iterator[dict[str, float]]:
    """PyTorch's times for each case. All cases compile together, and each is then timed while the others wait."""
    environment = {**os.environ, "TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with ExitStack() as stack:
        peers = []
        for name in names:
            command = [sys.executable, str(ROOT / "bench" / "torch_gpu.py"), name, f"--seconds={seconds}"]
            peer = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            peers.append(stack.enter_context(peer))
            stack.callback(peer.kill)
        for name, peer in zip(names, peers, strict=True):
            if not peer.stdout or peer.stdout.readline() != "ready\n":
                sys.exit(f"bench: PyTorch failed on {name}")
        for peer in peers:
            yield json.loads(peer.communicate("\n")[0])


def race(name: str, peer: dict[str, float], args: argparse.Namespace, scratch: Path) -> tables.Row:
    case = CASES[name]
    best, way = min((seconds, way) for way, seconds in peer.items())
    data = random_data(scratch / "train.parquet", 2 * case.batch, x=case.source, y=case.target)
    steps = repeats(args.seconds, best, least=200)
    trained = train(case, data, scratch / "model.arrow", steps, args.cores, device=args.device)
    step = trained.timing["step_seconds"]

    def fastest(*modes: str) -> float:
        return 1e3 * min(seconds for way, seconds in peer.items() if way.partition(", ")[2] in modes)

    return {
        "case": name,
        "device": logged(trained, "kernels"),
        "ours_ms": 1e3 * step,
        "eager_ms": fastest("eager"),
        "compiled_ms": fastest("compiled", "compiled with Adam"),
        "graph_ms": fastest("eager, graph"),
        "compiled_graph_ms": fastest("compiled, graph", "compiled with Adam, graph"),
        "best_way": way,
        "ratio": best / step,
        "our_start_s": trained.wall_seconds - steps * step,
        "our_host_MB": trained.peak_megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--device", default="cuda", choices=["cuda", "opencl"])
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="for compiling")
    parser.add_argument("--together", type=int, default=15, help="cases that PyTorch holds at once, in about 4 GB each")
    parser.add_argument("--seconds", type=float, default=0.1, help="rough time spent on each figure")
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for names in itertools.batched(args.cases, min(args.together, args.cores)):
            for name, peer in zip(names, peer_times(names, args.seconds), strict=True):
                rows.append(race(name, peer, args, Path(scratch)))
                print(f"bench: {rows[-1]}", file=sys.stderr)
    tables.publish("gpu", {"gpu": rows, "summary": tables.summary_rows({"gpu": rows})})


if __name__ == "__main__":
    main()
