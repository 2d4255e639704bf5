"""Runs experiments on the real Slurm that tools/with-slurm starts."""

import json
import os
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from experiments import AWKWARD, CUT_DOWN, LOOP, SMALL, check_loop, edit, hashes, start
from guides import PATH, ROOT, run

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
    experiment.write_text(SMALL.replace("{width: 16}", "{epochs: 7}").replace("shards: 2", ""))
    shutil.copy(ROOT / "Makefile", checkout)
    (checkout / "bin").symlink_to(ROOT / "bin")
    command = ("make", "--old-file=build", way, "EXP=small")

    ran = jobs_of(checkout, *command, succeeds=way == "sbatch")
    assert ran["train_d2_MLP_n12_s1"]["JobState"] == "FAILED"
    assert "only one of epochs" in (runs / "logs/train_d2_MLP_n12_s1.log").read_text()
    assert [file.name for file in runs.glob("errors/*.parquet")] == ["d2_F2F_n12_s1.parquet"]
    assert not (runs / "report").exists()

    edit(experiment, "epochs: 7", "batch: 7")
    assert set(jobs_of(checkout, *command)) == {"train_d2_MLP_n12_s1", "evaluate_d2_MLP_n12_s1", "report"}
    assert (runs / "report/report.html").exists()


def test_proposed_runs_go_round_in_one_submission(tmp_path):
    folder = start(tmp_path / "study", LOOP)
    jobs_of(folder, "make", "sbatch")
    check_loop(folder)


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


def test_jobs_are_found_after_a_move_and_not_from_a_copy(tmp_path):
    folder = start(tmp_path / "a", SMALL)
    set_partition("DOWN")
    run(folder, "make", "sbatch")
    first = queue()
    run(shutil.copytree(folder, tmp_path / "copy", symlinks=True), "make", "cancel")
    assert queue() == first
    folder = folder.rename(tmp_path / "b")
    run(folder, "make", "sbatch")
    assert len(queue()) == 13
    assert not set(queue()) & set(first)
    run(folder.rename(tmp_path / "c"), "make", "cancel")
    assert not queue()


def test_jobs_can_be_cancelled_after_runs_is_deleted(external):
    set_partition("DOWN")
    run(external, "make", "sbatch")
    assert queue()
    shutil.rmtree(external / "runs")
    run(external, "make", "cancel")
    assert not queue()


def test_submitting_twice_at_once_submits_once(tmp_path):
    folder = start(tmp_path / "study", SMALL)
    set_partition("DOWN")
    run(folder, "sh", "-c", "make sbatch & make sbatch && wait $!")
    assert len(queue()) == 13


# While $HOLD exists, a run for training waits, and meets SIGTERM with an unconverged result.
SIMULATOR = """\
echo "$1" >>"$HOLD.started"
if [ -e "$HOLD" ] && pwd | grep -q train.parquet; then
    echo '{"y": 99}' >results.json
    trap 'exit 0' TERM
    echo >>"$HOLD"
    sleep 500 &
    wait
    exit 0
fi
echo "{\\"y\\": $1}" >results.json
"""
EXTERNAL = """\
problem: external
groups: {a: {priors: priors.yaml, solver: solver.yaml}}
models: {mean: {kind: mean, inputs: [x], outputs: [y]}}
sizes: [8]
train-size: 8
seeds: [1]
test-size: 2
resources: {solve: {cpus: 4}}
"""


@pytest.fixture
def external(tmp_path):
    folder = start(tmp_path / "study", EXTERNAL)
    (folder / "priors.yaml").write_text("x: {kind: uniform, low: 0, high: 1}")
    (folder / "run.sh").write_text(f"HOLD='{folder}/hold'\n{SIMULATOR}")
    (folder / "solver.yaml").write_text(
        '{command: [sh, run.sh, "{x}"], files: [run.sh], time-limit: 600, outputs: {y: {}}}'
    )
    return folder


def hold_four_runs(folder):
    (folder / "hold").write_text("")
    run(folder, "make", "sbatch")
    wait_until(lambda: len((folder / "hold").read_text()) == 4)


def test_runs_that_slurm_interrupts_are_repeated(external):
    for _ in range(5):
        hold_four_runs(external)
        jobs_of(external, "make", "cancel")
        assert not list(external.glob("runs/data/a_train.parquet.runs/*/.finished.json"))
        assert not (external / "runs/data/a_train.parquet").exists()


def test_other_shards_repeat_no_finished_run(external):
    for change in (
        "train-size: 8\nshards: 2",
        "train-size: 16\nshards: 2",
        "train-size: 16\nshards: 3",
        "train-size: 16",
    ):
        (external / "experiment.yaml").write_text(EXTERNAL.replace("train-size: 8", change))
        assert jobs_of(external, "make", "sbatch")["report"]["JobState"] == "COMPLETED"
    assert len((external / "hold.started").read_text().split()) == 16 + 2


def test_an_edit_while_jobs_wait_leaves_them_stale_even_if_it_is_undone(external):
    set_partition("DOWN")
    run(external, "make", "sbatch")
    edit(external / "priors.yaml", "high: 1", "high: 2")
    set_partition("UP")
    wait_until(lambda: not queue())
    assert "priors.yaml changed" in (external / "runs/logs/sample_a_train.log").read_text()
    edit(external / "priors.yaml", "high: 2", "high: 1")
    assert "sample_a_train" in jobs_of(external, "make", "sbatch")


@pytest.mark.parametrize(
    "variables",
    [
        "SQUEUE_STATES=all SCANCEL_STATE=running SBATCH_ARRAY_INX=1-2",
        "SQUEUE_PARTITION=other SCANCEL_PARTITION=other SBATCH_WAIT=1",
        "SQUEUE_NAMES=mine SQUEUE_FORMAT2=JobID SCANCEL_INTERACTIVE=true",
    ],
)
def test_the_users_variables_hide_no_job(external, variables):
    make = ("timeout", "60", "env", *variables.split(), "make")
    set_partition("DOWN")
    assert "submitted 7 jobs, kept 0" in run(external, *make, "sbatch")
    assert "submitted 0 jobs, kept 7" in run(external, *make, "sbatch")
    assert "cancelled 7 jobs" in run(external, *make, "cancel")
    assert not queue()
    assert "submitted 7 jobs, kept 0" in run(external, *make, "sbatch")
    assert len(queue()) == 7


# Each process adds x to a sum, through Open MPI's C interface, and notes where and when it ran.
MPI_SIMULATOR = """\
import ctypes, json, os, sys, time
mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
world, double, add = (
    ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_" + name)) for name in ("comm_world", "double", "op_sum")
)
start, rank = time.time(), ctypes.c_int()
x, total = ctypes.c_double(float(sys.argv[1])), ctypes.c_double()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
mpi.MPI_Allreduce(ctypes.byref(x), ctypes.byref(total), 1, double, add, world)
mpi.MPI_Finalize()
with open(f"rank-{rank.value}", "w") as note:
    print(os.environ["SLURMD_NODENAME"], os.environ["OMP_NUM_THREADS"], start, time.time(), file=note)
if rank.value == 0:
    json.dump({"y": total.value}, open("results.json", "w"))
"""
# Open MPI must accept root, a network of loopback alone, and nodes that have fewer cores than they claim.
MPI_VARIABLES = [
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "OMPI_MCA_oob_tcp_if_include=lo",
    "OMPI_MCA_btl_tcp_if_include=lo",
    "OMPI_MCA_btl=self,tcp",
    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_hwloc_base_binding_policy=none",
    "OMPI_MCA_mpi_yield_when_idle=1",
]


def run_in_parallel(folder, way, launcher, resources):
    """Runs the experiment with MPI_SIMULATOR, and returns the jobs and the notes of each training run's processes."""
    (folder / "run.py").write_text(MPI_SIMULATOR)
    command = [*launcher.split(), sys.executable, "run.py", "{x}"]
    solver = {"command": command, "files": ["run.py"], "time-limit": 120, "outputs": {"y": {}}}
    (folder / "solver.yaml").write_text(json.dumps(solver))
    edit(folder / "experiment.yaml", "[8]\ntrain-size: 8", "[2]\ntrain-size: 2")
    edit(folder / "experiment.yaml", "cpus: 4", resources)
    ran = jobs_of(folder, "env", *MPI_VARIABLES, "make", way)
    runs = folder.glob("runs/data/a_train.parquet.runs/id-*")
    return ran, [[note.read_text().split() for note in sample.glob("rank-*")] for sample in runs]


@pytest.mark.parametrize(
    ("way", "launcher", "nodes"),
    [
        ("sbatch", "mpirun -n 3", 1),
        ("srun", "mpirun", 2),
        ("sbatch", "srun --mpi=pmix", 2),
        ("srun", "srun --mpi=pmix", 2),
    ],
)
def test_an_mpi_simulator_gets_its_tasks_for_one_sample_at_a_time(external, way, launcher, nodes):
    ran, runs = run_in_parallel(external, way, launcher, f"tasks: 3, nodes: {nodes}, cpus: 2, partition: other")
    assert ran["report"]["JobState"] == "COMPLETED"
    assert [ran["solve_a_train"][key] for key in ("NumNodes", "NumTasks", "NumCPUs")] == [str(nodes), "3", "6"]
    assert ran["sample_a_train"]["NumTasks"] == "1"
    assert (external / "runs/logs/solve_a_train.log").read_text().count("ran 2 samples") == 1

    data = pq.read_table(external / "runs/data/a_train.parquet")
    assert data["y"].to_pylist() == pytest.approx([3 * x for x in data["x"].to_pylist()])
    spans = []
    for notes in runs:
        names, threads, starts, ends = zip(*notes, strict=True)
        assert (len(set(names)), threads) == (nodes, ("2",) * 3)
        spans.append((min(map(float, starts)), max(map(float, ends))))
    (_, first_end), (second_start, _) = sorted(spans)
    assert first_end < second_start


# From 23.02, Slurm refuses a job that waits for the success of one that it has forgotten. This gives 22.05 that rule.
NEWER_SBATCH = """\
#!/bin/sh
job=$(/usr/bin/sbatch --hold "$@") || exit
for awaited in $(echo "$@" | grep -o 'afterok:[0-9]*' | cut -d : -f 2); do
    scontrol show job "$awaited" >/dev/null 2>&1 && continue
    scancel "$job"
    echo "sbatch: error: Batch job submission failed: Job dependency problem" | tee -a refusals >&2
    exit 1
done
scontrol release "$job" && echo "$job"
"""
# Three steps and a report, which finds no room in this queue until Slurm has forgotten the others.
STUDY = "{study: linear, settings: {modes: 16, repetitions: 2}, groups: {a: {}}, sizes: [4, 6, 8], seed: 1}"
SMALL_QUEUE = "SLURM_SETTINGS=MaxJobCount=4\nMinJobAge=2"


def submit_to_a_small_queue(folder, path, meanwhile):
    """Submits with the partition down, and gives a command once sbatch is said to be waiting."""
    script = f"""
        scontrol update PartitionName=main State=DOWN
        make sbatch >printed 2>&1 &
        until grep -qE 'waiting for sbatch: .*sleeping|submitted' printed; do sleep 0.1; done
        {meanwhile}
        scontrol update PartitionName=main State=UP
        wait $! || cat printed
        while squeue --noheader | grep -q .; do sleep 0.2; done
    """
    run(folder, "timeout", "300", "env", SMALL_QUEUE, f"PATH={path}", ROOT / "tools/with-slurm", "sh", "-c", script)
    printed = (folder / "printed").read_text()
    assert re.search("waiting for sbatch: .*sleeping", printed)
    assert "submitted 4 jobs" in printed


@pytest.fixture(scope="module")
def small_queues(tmp_path_factory):
    """Submits two studies, each to its own Slurm and both at once, as they mostly wait for it to forget."""
    parent = tmp_path_factory.mktemp("small-queues")
    newer, cancelled = start(parent / "newer", STUDY), start(parent / "cancelled", STUDY)
    (parent / "sbatch").write_text(NEWER_SBATCH)
    (parent / "sbatch").chmod(0o755)
    run(cancelled, "make")
    shutil.copy(cancelled / "runs/report/table.csv", cancelled / "old-table.csv")
    edit(cancelled / "experiment.yaml", "seed: 1", "seed: 2")
    with ThreadPoolExecutor() as pool:
        submissions = [
            pool.submit(submit_to_a_small_queue, newer, f"{parent}{os.pathsep}{PATH}", meanwhile=""),
            pool.submit(submit_to_a_small_queue, cancelled, PATH, meanwhile="scancel --name=study_a_n4"),
        ]
    for submission in submissions:
        submission.result()
    return parent


def test_a_submission_outlasts_a_full_queue_and_forgotten_jobs(small_queues):
    folder = small_queues / "newer"
    assert (folder / "refusals").exists()
    assert (folder / "runs/report/report.html").exists()


def test_a_forgotten_failure_is_not_taken_for_a_success(small_queues):
    folder = small_queues / "cancelled"
    assert "study_a_n4 has not succeeded" in (folder / "runs/logs/report.log").read_text()
    assert (folder / "runs/report/table.csv").read_text() == (folder / "old-table.csv").read_text()
