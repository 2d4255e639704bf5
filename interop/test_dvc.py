"""Runs a tiny experiment under the real Make and the real DVC, in scratch copies of the project."""

import hashlib
import re
import shutil

import pytest
from experiments import DVC, edit
from guides import ROOT, run

# The tiny experiment takes the place of the default one, so that the commands are the ones users type.
EXPERIMENT = "pipelines/advdiff/experiment.yaml"
REPORT = "report/report.html"
MAKE, REPRO = ("make", "pipeline"), (*DVC, "repro")


class Project:
    def __init__(self, folder):
        self.folder = folder
        ignored = shutil.ignore_patterns(".git", ".tools", "runs", "dist", "cache", "tmp", "dvc.lock")
        shutil.copytree(ROOT, folder, ignore=ignored)
        for file in [*folder.glob("pipelines/*/dvc.yaml"), *folder.glob("pipelines/*/experiment.yaml")]:
            file.unlink()
        shutil.copy(ROOT / "pipelines/planner/testdata/tiny.yaml", folder / EXPERIMENT)
        self.run("git", "init")
        self.run("bin/plan")

    def run(self, *command, succeeds=True):
        cache = f"DVC_SITE_CACHE_DIR={self.folder.parent / 'dvc-site-cache'}"
        return run(self.folder, "env", cache, *command, succeeds=succeeds)

    def edit(self, old, new):
        edit(self.folder / EXPERIMENT, old, new)

    def files(self, *patterns):
        runs = self.folder / "runs/advdiff"
        return {str(file.relative_to(runs)): file for pattern in patterns for file in runs.glob(pattern)}

    def hashes(self):
        files = self.files("data/*.parquet", "models/*.arrow", "errors/*.parquet")
        return {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in files.items()}

    def outputs_made_by(self, *command):
        """Runs a command and returns the outputs whose stage ran, which is when it rewrites its timing file.

        The report has no timing file and stands for itself.
        """

        def stamps():
            files = self.files("*/*.parquet.time.json", "*/*.arrow.time.json", REPORT)
            return {(name, file.stat().st_mtime_ns) for name, file in files.items()}

        before = stamps()
        self.run(*command)
        return {name.removesuffix(".time.json") for name, _ in stamps() - before}


def runs_of(model, seed):
    stems = [f"{group}_{model}_n12_s{seed}" for group in ("low", "high")]
    return {name for stem in stems for name in (f"models/{stem}.arrow", f"errors/{stem}.parquet")}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def test_make_and_dvc_give_the_same_bytes_and_accept_each_others_work(tmp_path):
    made, reproduced = Project(tmp_path / "make"), Project(tmp_path / "dvc")
    made.run(*MAKE)
    reproduced.run(*REPRO)
    assert len(made.hashes()) == 16
    assert made.hashes() == reproduced.hashes()
    assert "qoi_error" in reproduced.run(*DVC, "metrics", "show")

    assert reproduced.outputs_made_by(*MAKE) == set()
    made.run(*DVC, "commit", "--force", "pipelines/advdiff/dvc.yaml")
    assert made.outputs_made_by(*REPRO) == set()


@pytest.mark.parametrize("command", [MAKE, REPRO], ids=["make", "dvc"])
def test_only_stale_steps_rerun(project, command):
    project.run(*command)
    assert project.outputs_made_by(*command) == set()

    project.edit("seeds: [1]", "seeds: [1, 2]")
    project.run("bin/plan")
    assert project.outputs_made_by(*command) == runs_of("F2F", 2) | runs_of("MLP", 2) | {REPORT}

    project.edit("width: 16", "width: 12")
    project.run("bin/plan")
    assert project.outputs_made_by(*command) == runs_of("MLP", 1) | runs_of("MLP", 2) | {REPORT}


def test_jobs_and_threads_rerun_nothing(project):
    project.run(*MAKE, "JOBS=2", "THREADS=1")
    assert project.outputs_made_by(*MAKE, "JOBS=1", "THREADS=2") == set()


def test_dvc_refuses_a_stale_plan(project):
    project.edit("steps: 3", "steps: 4")
    assert "does not match experiment.yaml" in project.run(*REPRO, succeeds=False)
    assert project.hashes() == {}


@pytest.mark.parametrize(("stage", "setting"), [("train-fnm", "steps: 3"), ("train-baseline", "width: 16")])
def test_the_planner_knows_exactly_the_settings_of_the_trainers(project, stage, setting):
    project.edit(setting, "typo: 1")
    known = project.run("bin/plan", succeeds=False).split("the keys here are: ")[1].strip().split(", ")
    flags = re.findall(r"^ {6}--([a-z-]+)", project.run(f"bin/{stage}", "--help"), re.MULTILINE)
    set_by_the_planner = {"kind", "data", "out", "input", "output", "n", "seed"}
    not_settings = {"threads", "memory", "device", "version", "allow-other-solver"}
    assert set(known) == set(flags) - set_by_the_planner - not_settings
