"""Kills a pipeline again and again, and compares what it leaves in the end with an unbroken run."""

import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from experiments import DVC, SMALL, edit, hashes, make_dvc_project, start
from guides import ENVIRONMENT, run

# Each solver and trainer works for a second or more, and so saves several times.
EXPERIMENT = """\
problem: advdiff
groups: {d20: {}}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state], training: {steps: 2000}}
  MLP: {kind: mlp, inputs: [z], outputs: [moments], training: {steps: 12000}}
sizes: [24]
seeds: [1]
train-size: 40000
test-size: 200
shards: 2
"""
MAKE = ("make", "JOBS=2", "THREADS=1")
KILLS = ["launch"] * 2 + ["solve"] * 6 + ["merge"] + ["train"] * 7 + ["evaluate"] * 2 + ["report"] * 2
# By the clock alone, kills would miss their phase on a busy machine. So each comes at a random time after a sign: up to
# 200 ms after a save, or 20 ms after the start of a step. A later step serves if the phase is over.
SAVES = {"solve": "runs/shards/*.checkpoint", "train": "runs/models/*.checkpoint"}
STEPS = {
    "launch": "",
    "solve": "merge_|train_|evaluate_|report",
    "merge": "merge_|train_|evaluate_|report",
    "train": "evaluate_|report",
    "evaluate": "evaluate_|report",
    "report": "report",
}


def saves(folder, phase):
    try:
        return {(file, file.stat().st_mtime_ns) for file in folder.glob(SAVES[phase])} if phase in SAVES else set()
    except FileNotFoundError:  # its job has just ended
        return set()


def run_and_kill(folder, command, phase, share, log, by=signal.SIGKILL):
    before = saves(folder, phase)
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output, start_new_session=True
        )
    begun = re.compile(rf"^(Running stage ')?({STEPS[phase]})", re.MULTILINE)
    while not (saved := saves(folder, phase) - before) and not begun.search(log.read_text()) and process.poll() is None:
        time.sleep(0.002)
    time.sleep(share * (0.2 if saved else 0.02))
    if process.poll() == 0 and phase in ("evaluate", "report"):  # a stall of this test let the short last steps end
        shutil.rmtree(folder / "runs/report")
        return run_and_kill(folder, command, "report", share / 2, log, by)
    assert process.poll() is None, log.read_text()
    os.killpg(process.pid, by)
    process.wait()
    # DVC rewrites these files in place, and stops if a kill cut one off. The manual says to delete it.
    for name, ending in ((".dvc/tmp/rwlock", r"\}\Z"), ("dvc.lock", r"size: \d+\n\Z")):
        if (lock := folder / name).exists() and not re.search(ending, lock.read_text()):
            lock.unlink()
    return log.read_text()


def files(folder):
    return {str(file.relative_to(folder)) for file in (folder / "runs").rglob("*")}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = start(tmp_path_factory.mktemp("unbroken") / "study", EXPERIMENT)
    run(folder, *MAKE)
    return folder


@pytest.mark.parametrize("command", [MAKE, (*DVC, "repro")], ids=["make", "dvc"])
def test_twenty_kills_change_nothing(tmp_path, unbroken, command):
    folder = start(tmp_path / "study", EXPERIMENT)
    if command != MAKE:
        make_dvc_project(folder)
    moments = random.Random(1)
    assert len(KILLS) == 20
    logs = [run_and_kill(folder, command, phase, moments.random(), tmp_path / "log") for phase in KILLS]
    printed = "".join(logs) + run(folder, *command)

    assert len(hashes(unbroken / "runs")) == 14
    assert hashes(folder / "runs") == hashes(unbroken / "runs")
    assert files(folder) == files(unbroken)
    assert len(re.findall(r"solve-advdiff: resuming with [1-9]", printed)) >= 3
    assert len(re.findall(r"train-\w+: resuming after step [1-9]", printed)) >= 3


def test_a_step_killed_after_writing_its_output_is_finished(tmp_path):
    folder = start(tmp_path / "study", SMALL)
    run(folder, "make")
    whole = files(folder)
    (folder / "runs/errors/d2_MLP_n12_s1.parquet.time.json").unlink()
    (folder / "runs/errors/.d2_MLP_n12_s1.parquet.lock").touch()
    run(folder, "make")
    assert files(folder) == whole


@pytest.mark.parametrize("command", [MAKE, (*DVC, "repro")], ids=["make", "dvc"])
def test_ctrl_c_keeps_the_older_output(tmp_path, command):
    folder = start(tmp_path / "study", SMALL.replace("shards: 2", ""))
    make_dvc_project(folder)
    run(folder, *command)
    older = hashes(folder / "runs")
    edit(folder / "experiment.yaml", "width: 16", "width: 16, steps: 10000000")
    run(folder, "plan", "--experiment", ".")
    run_and_kill(folder, command, "train", 0, tmp_path / "log", signal.SIGINT)
    assert hashes(folder / "runs").items() > older.items()  # the checkpoint is new
