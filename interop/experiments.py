"""Small experiments, and what the tests of pipelines compare."""

import hashlib
import os
import shutil
import sys

from guides import ROOT, run

DVC = (sys.executable, "-m", "dvc")
# Each character means something to the shell, to Make or to Slurm.
AWKWARD = "l'été 50%j $(shell touch bad) #1;\\a"
SMALL = """\
problem: advdiff
groups: {d2: {kl-dim: 2, grid: 25}}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  MLP: {kind: mlp, inputs: [z], outputs: [moments], training: {width: 16}}
training: {steps: 3, width: 8, modes: 4}
sizes: [12]
seeds: [1]
test-size: 6
shards: 2
"""
# The second loop meets its tolerance at once, so its steps hand on files without rows.
LOOP = """\
problem: advdiff
groups: {d2: {kl-dim: 2, grid: 25}}
models: {GP: {kind: gp, inputs: [z], outputs: [moments]}}
sizes: [12]
seeds: [1]
test-size: 6
uses:
  least: {kind: propose-runs, models: [GP], minimize: "moments[0]", n: 2, rounds: 2}
  enough: {kind: propose-runs, models: [GP], tolerance: 0.9}
"""
# With QUICK=1 the tests of Slurm and of installing run the quick experiment, unchanged.
CUT_DOWN = None if os.environ.get("QUICK") else SMALL


def start(folder, experiment, program="new-experiment"):
    """Writes out the default starter in a new folder, with another experiment unless that is None."""
    folder.mkdir(parents=True)
    run(folder, program)
    if experiment:
        (folder / "experiment.yaml").write_text(experiment)
    return folder


def make_dvc_project(folder):
    (folder / ".dvc").mkdir()
    shutil.copy(ROOT / ".dvc/config", folder / ".dvc")  # it turns off analytics and the check for updates
    (folder / ".dvc/config.local").write_text(f"[core]\nno_scm = true\nsite_cache_dir = {folder.parent / 'cache'}\n")
    run(folder, "plan", "--experiment", ".")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def hashes(runs):
    """Hashes every result that must repeat: all but timings and the report."""
    files = [file for part in ("data", "shards", "models", "errors") for file in runs.glob(f"{part}/*")]
    files = [file for file in files if not file.name.endswith(".time.json")]
    return {str(file.relative_to(runs)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def check_loop(folder):
    """Compares a finished LOOP with the same under Make."""
    made = start(folder.parent / "made", LOOP)
    run(made, "make")
    assert "models/d2_least_final_GP_s1.arrow" in hashes(made / "runs")
    assert hashes(folder / "runs") == hashes(made / "runs")
    assert "That meets the tolerance" in (folder / "runs/report/report.html").read_text()
