"""Runs experiments on the real Slurm that tools/with-slurm starts."""

import json
import re
import shutil
import time

import pytest
from experiments import AWKWARD, CUT_DOWN, SMALL, edit, hashes, start
from guides import ROOT, run

RESOURCES = """\
resources:
  default: {memory: 300M, time: 20m}
  solve: {cpus: 2}
  train: {cpus: 3, memory: 1G, time: 2d, partition: other, account: "r&d (été)"}
"""
WAYS = ["srun", "sbatch"]


def queue():
    return sorted(tuple(line.split()) for line in run(ROOT, "squeue", "--noheader", "--format=%j %i").splitlines())


def wait_until(condition):
    deadline = time.monotonic() + (300 if CUT_DOWN else 3600)
    while not condition():
        assert time.monotonic() < deadline, run(ROOT, "squeue")
        time.sleep(0.2)


def jobs():
    """Returns what Slurm remembers of each job, by id."""
    lines = run(ROOT, "scontrol", "show", "job", "--oneliner").splitlines()
    return {job["JobId"]: job for line in lines if (job := dict(re.findall(r"(\w+)=(.*?)(?= [\w/:]+=|$)", line)))}


def jobs_of(folder, *command, succeeds=True):
    """Runs a command, waits for the queue to empty, and returns the new jobs by name."""
    before = jobs()
    run(folder, *command, succeeds=succeeds)
    wait_until(lambda: not queue())
    new = [job for number, job in jobs().items() if number not in before]
    assert len({job["JobName"] for job in new}) == len(new)
    return {job["JobName"]: job for job in new}


def set_partition(state):
    run(ROOT, "scontrol", "update", "PartitionName=main", f"State={state}")


@pytest.fixture(autouse=True)
def own_slurm():
    assert run(ROOT, "ps", "-o", "args=", "1").count("with-slurm"), "run `make test-cluster`"
    yield
    run(ROOT, "scancel", "--me")
    set_partition("UP")
    wait_until(lambda: not queue())


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = start(tmp_path_factory.mktemp("local") / "study", CUT_DOWN)
    run(folder, "make")
    return hashes(folder / "runs")


@pytest.mark.parametrize("way", WAYS)
def test_slurm_gives_the_same_bytes_with_the_resources_asked_for(tmp_path, local, way):
    folder = start(tmp_path / AWKWARD, CUT_DOWN and CUT_DOWN + RESOURCES)
    ran = jobs_of(folder, "make", way)
    assert len(local) >= 14
    assert hashes(folder / "runs") == local
    assert (folder / "runs/report/report.html").exists()
    assert {log.stem for log in folder.glob("runs/logs/*")} == set(ran)
    assert not list(tmp_path.rglob("bad"))

    for name, output, want in [
        ("solve_d2_train_1of2", "shards/d2_train_1of2.parquet", ["2", "300M", "00:20:00", "main", "(null)"]),
        ("train_d2_MLP_n12_s1", "models/d2_MLP_n12_s1.arrow", ["3", "1G", "2-00:00:00", "other", "r&d (été)"]),
        ("evaluate_d2_MLP_n12_s1", "errors/d2_MLP_n12_s1.parquet", ["1", "300M", "00:20:00", "main", "(null)"]),
    ] * bool(CUT_DOWN):
        assert [ran[name][key] for key in ("NumCPUs", "MinMemoryNode", "TimeLimit", "Partition", "Account")] == want
        assert json.loads((folder / f"runs/{output}.time.json").read_text())["threads"] == int(want[0])

    edit(folder / "experiment.yaml", "default: {", "default: {qos: other, ")
    assert jobs_of(folder, "make", way) == {}


@pytest.mark.parametrize("way", WAYS)
def test_a_failed_job_stops_only_what_depends_on_it(tmp_path, way):
    checkout = tmp_path / AWKWARD.replace("\\", "")  # Slurm reads % otherwise without it
    experiment, runs = checkout / "pipelines/small/experiment.yaml", checkout / "runs/small"
    experiment.parent.mkdir(parents=True)
    experiment.write_text(SMALL.replace("{width: 16}", "{validation: 7}").replace("shards: 2", ""))
    shutil.copy(ROOT / "Makefile", checkout)
    (checkout / "bin").symlink_to(ROOT / "bin")
    command = ("make", "--old-file=build", way, "EXP=small")

    ran = jobs_of(checkout, *command, succeeds=way == "sbatch")
    assert ran["train_d2_MLP_n12_s1"]["JobState"] == "FAILED"
    assert "validation" in (runs / "logs/train_d2_MLP_n12_s1.log").read_text()
    assert [file.name for file in runs.glob("errors/*.parquet")] == ["d2_F2F_n12_s1.parquet"]
    assert not (runs / "report").exists()

    edit(experiment, "validation: 7", "validation: 0.25")
    assert set(jobs_of(checkout, *command)) == {"train_d2_MLP_n12_s1", "evaluate_d2_MLP_n12_s1", "report"}
    assert (runs / "report/report.html").exists()


def test_submitting_again_replaces_only_outdated_jobs(tmp_path):
    folder, other = start(tmp_path / "a", SMALL), start(tmp_path / "b", SMALL)
    set_partition("DOWN")  # it takes jobs and starts none
    run(folder, "make", "sbatch")
    first = queue()
    assert len(first) == 13
    run(folder, "make", "sbatch")
    assert queue() == first

    edit(folder / "experiment.yaml", "width: 16", "width: 12")
    run(folder, "make", "sbatch")
    second = queue()
    assert len(second) == 13
    assert {name for name, _ in set(second) - set(first)} == {"train_d2_MLP_n12_s1", "evaluate_d2_MLP_n12_s1", "report"}

    run(other, "make", "sbatch")
    assert len(queue()) == 26
    run(other, "make", "cancel")
    assert queue() == second

    # A job that runs with the settings of before an edit leaves nothing that Make accepts.
    edit(folder / "experiment.yaml", "width: 12", "width: 10")
    run(folder, "plan", "--experiment", ".")
    set_partition("UP")
    wait_until(lambda: not queue())
    assert re.findall(r"^train_\w+", run(folder, "make"), re.MULTILINE) == ["train_d2_MLP_n12_s1"]


def test_a_refused_job_holds_back_only_what_depends_on_it(tmp_path):
    folder = start(tmp_path / "study", SMALL + "resources: {evaluate: {partition: typo}}\n")
    set_partition("DOWN")
    assert re.search("3 of 13 steps were not submitted.*typo", run(folder, "make", "sbatch", succeeds=False))
    assert len(queue()) == 10


def test_a_cancelled_trainer_saves_and_resumes(tmp_path):
    folder = start(tmp_path / "study", SMALL.replace("width: 16", "steps: 10000000").replace("shards: 2", ""))
    log = folder / "runs/logs/train_d2_MLP_n12_s1.log"
    run(folder, "make", "sbatch")
    wait_until((folder / "runs/models/d2_MLP_n12_s1.arrow.checkpoint").exists)
    run(folder, "make", "cancel")
    run(folder, "make", "sbatch")  # at once, while the old job may still be ending
    wait_until(lambda: "resuming after step" in log.read_text())
    assert "stopped: terminated" in log.read_text()
