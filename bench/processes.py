"""Runs programs on chosen cores and measures them from outside."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Finished:
    stdout: str
    stderr: str
    wall_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class StageRun(Finished):
    timing: dict[str, float]  # what the stage wrote to its side file


def pinned(cores: int) -> list[str]:
    """The prefix that keeps a command on the same first cores every time, where the system can."""
    if sys.platform != "linux" or not shutil.which("taskset"):
        return []
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < cores:
        sys.exit(f"bench: {cores} cores are needed and {len(allowed)} can be used; set --cores")
    return ["taskset", "--cpu-list", ",".join(map(str, allowed[:cores]))]


def run(command: Sequence[object], cores: int, env: Mapping[str, str] | None = None) -> Finished:
    """Runs a command in the project's root, and ends the benchmark if it fails."""
    argv = pinned(cores) + [str(word) for word in command]
    environment = {**os.environ, "OMP_NUM_THREADS": str(cores), **(env or {})}
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(argv, cwd=ROOT, env=environment, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        finished = Finished(stdout.read(), stderr.read(), wall_seconds, peak_bytes / 1e6)
    if process.returncode:
        sys.exit(f"bench: {' '.join(argv)} failed:\n{finished.stdout}{finished.stderr}")
    return finished


def stage(name: str, out: Path, cores: int, env: Mapping[str, str] | None = None, **flags: object) -> StageRun:
    """Runs a binary of fnmflow; kl_dim=20 stands for --kl-dim=20. Networks run on the processor by default."""
    options = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
    if name.startswith(("train-", "predict", "evaluate")) and "device" not in flags:
        options.append("--device=cpu")
    finished = run([ROOT / "bin" / name, *options, f"--threads={cores}", f"--out={out}"], cores, env)
    return StageRun(**vars(finished), timing=json.loads(Path(f"{out}.time.json").read_text()))
