"""Races train-fnm and predict against torch_fnm.py.

PyTorch is timed by its fastest step or pass with its faster transform, and fnmflow by its median step and its mean
row, so noise favours the peer.
"""

import functools
import hashlib
import json
import math
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from cases import CASES, Case
from processes import ROOT, Finished, StageRun, run, stage
from tables import Row

# Keeping freed memory saves PyTorch nearly half of its time on the largest case.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "4000000000", "MALLOC_TRIM_THRESHOLD_": "8000000000"}
MEMORY_CASE = "cell-f2f"


@functools.cache
def peak_gflops() -> float:
    """The arithmetic peak of one core."""
    output = run(["go", "test", "-run", "^$", "-bench", "Peak", "./internal/compute/cpu"], 1).stdout
    return max(map(float, re.findall(r"([0-9.]+) GFLOP/s", output)))


@functools.cache
def latency_program() -> Path:
    program = ROOT / "runs" / "bench" / "latency"
    run(["go", "build", "-o", program, "./bench/latency"], 1)
    return program


def logged(finished: Finished, field: str) -> str:
    match = re.search(rf'\b{field}=("[^"]*"|\S+)', finished.stderr)
    return match[1].strip('"') if match else sys.exit(f"bench: train-fnm did not log {field}=:\n{finished.stderr}")


def random_data(path: Path, rows: int, **shapes: tuple[int, ...]) -> Path:
    """A data set of normal numbers, with a column of each shape."""
    random = np.random.default_rng(0)
    options = []
    for name, shape in shapes.items():
        array = path.with_name(f"{name}.npy")
        np.save(array, random.standard_normal((rows, *(shape[:-1] if shape[1:] and shape[-1] == 1 else shape)), "f"))
        options.append(f"--{'field' if shape[1:] else 'vector'}={name}={array}")
        if shape[1:] and shape[-1] > 1:
            options.append(f"--channel-axis={name}=last")
    path.unlink(missing_ok=True)
    run([ROOT / "bin" / "import-data", *options, f"--out={path}"], 1)
    return path


def train(
    case: Case, data: Path, model: Path, steps: int, cores: int, device: str, env: Mapping[str, str] | None = None
) -> StageRun:
    return stage(
        "train-fnm", model, cores, env=env, data=data, input="x", output="y", device=device,
        recipe="paper", width=case.width, modes=case.modes, batch=case.batch, steps=steps, seed=1,
    )  # fmt: skip


def repeats(seconds: float, peer_seconds: float, least: int) -> int:
    """How many steps or batches fill the time, if ours is three times as fast as the peer."""
    return max(least, math.ceil(3 * seconds / peer_seconds))


class Race:
    """One case. The first run of the peer fixes the amount of our work, which is then the same at every core count."""

    def __init__(self, name: str, sections: Collection[str], seconds: float, scratch: Path) -> None:
        self.name, self.case, self.sections, self.seconds = name, CASES[name], sections, seconds
        self.scratch, self.model = scratch, scratch / "model.arrow"
        self.steps = self.rows = 0
        self.training_data = self.random_data("train", 2 * self.case.batch, x=self.case.source, y=self.case.target)

    def random_data(self, name: str, rows: int, **shapes: tuple[int, ...]) -> Path:
        return random_data(self.scratch / f"{name}.parquet", rows, **shapes)

    def peer(self, cores: int, *options: object, env: Mapping[str, str]) -> Finished:
        script = ROOT / "bench" / "torch_fnm.py"
        return run([sys.executable, script, self.name, "--threads", cores, *options], cores, env)

    def train(self, cores: int, env: Mapping[str, str] | None = None) -> StageRun:
        return train(self.case, self.training_data, self.model, self.steps, cores, "cpu", env)

    def predict(self, cores: int, data: Path) -> StageRun:
        return stage("predict", self.scratch / "predictions.parquet", cores, model=self.model, data=data)

    def measure(self, cores: int) -> dict[str, Row]:
        """Runs the peer and then ours, and returns a row for each chosen section that applies."""
        tasks = ["train", *(task for task in ("predict", "latency") if task in self.sections)]
        peer = json.loads(self.peer(cores, "--seconds", self.seconds, "--tasks", *tasks, env=KEEP_FREED_MEMORY).stdout)
        peer_step, transform = min((seconds, name) for name, seconds in peer["train"].items())
        self.steps = self.steps or repeats(self.seconds, peer_step, least=5)
        trained = self.train(cores)

        rows = {}
        if "train" in self.sections:
            rows["train"] = self.step_row(trained, peer_step) | {
                "floor_ms": 1e3 * float(logged(trained, "gflop_per_step")) / (cores * peak_gflops()),
                "torch_transform": transform,
                "model_sha256": hashlib.sha256(self.model.read_bytes()).hexdigest(),
            }
        if "predict" in self.sections:
            rows["predict"] = self.predict_row(cores, min(peer["predict"].values()))
        if "latency" in self.sections:
            rows["latency"] = self.latency_row(cores, min(peer["latency"].values()))
        if "avx2" in self.sections and cores == 1:
            rows["avx2"] = self.step_row(self.train(cores, {"FNMFLOW_KERNELS": "avx2"}), peer_step)
        if "memory" in self.sections and cores == 1 and self.name == MEMORY_CASE:
            # With the allocator's defaults and one transform alone, PyTorch needs less than in its timed run.
            lean = self.peer(cores, "--seconds", 0, "--tasks", "train", "--transforms", transform, env={})
            ours, theirs = trained.peak_megabytes, lean.peak_megabytes
            rows["memory"] = {"ours_MB": ours, "torch_MB": theirs, "share": ours / theirs}
        return {section: {"case": self.name, "cores": cores, **row} for section, row in rows.items()}

    def step_row(self, trained: StageRun, peer_step: float) -> Row:
        step = trained.timing["step_seconds"]
        return {
            "kernels": logged(trained, "kernels"),
            "steps": self.steps,
            "ours_ms": 1e3 * step,
            "torch_ms": 1e3 * peer_step,
            "ratio": peer_step / step,
        }

    def predict_row(self, cores: int, peer_row: float) -> Row:
        batch = self.case.batch
        self.rows = self.rows or batch * repeats(self.seconds, batch * peer_row, least=2)
        data = self.random_data("inputs", self.rows, x=self.case.source)
        predicted = self.predict(cores, data)
        ours, whole, peer = predicted.timing["work_seconds"], predicted.wall_seconds, peer_row * self.rows
        return {
            "rows": self.rows,
            "ours_ms": 1e3 * ours / self.rows,
            "torch_ms": 1e3 * peer / self.rows,
            "ratio": peer / ours,
            "whole_process_ms": 1e3 * whole / self.rows,
            "whole_process_ratio": peer / whole,
        }

    def latency_row(self, cores: int, peer_row: float) -> Row:
        options = ["--model", self.model, "--rows", self.case.batch, "--time", f"{self.seconds / 2}s"]
        ours = json.loads(run([latency_program(), *options], cores).stdout)
        one_row = self.random_data("one", 1, x=self.case.source)
        process = self.predict(cores, one_row)
        return {
            "row_of_a_batch_ms": 1e3 * ours["row_of_many"],
            "one_row_ms": 1e3 * ours["one_row"],
            "torch_one_row_ms": 1e3 * peer_row,
            "ratio": peer_row / ours["one_row"],
            "predict_process_ms": 1e3 * process.wall_seconds,
        }
