"""Installs from a clone and from an archive, and runs a starter with nothing else."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from experiments import AWKWARD, CUT_DOWN, hashes, start
from guides import ROOT, run

STAGES = {main.parent.name for main in ROOT.glob("stages/*/main.go")}


@pytest.fixture(scope="module")
def prefixes(tmp_path_factory):
    """Clones the working tree's content, installs and packs it, removes the clone, and returns both prefixes."""
    scratch = tmp_path_factory.mktemp("install")
    origin, clone, stage = scratch / "origin.git", scratch / "mon dépôt", scratch / "à déployer"
    git = ("git", f"--git-dir={origin}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test@test")
    run(scratch, "git", "init", "--bare", origin)
    run(ROOT, *git, "add", "--all")
    run(ROOT, *git, "commit", "--message", "The working tree")
    run(scratch, "git", "clone", origin.as_uri(), clone)

    install = ("make", "install", f"DESTDIR={stage}", f"PREFIX=/{AWKWARD}")
    run(clone, *install)
    installed = (stage / AWKWARD / "bin/plan").stat().st_mtime_ns
    run(clone, *install, "--old-file=build")
    assert (stage / AWKWARD / "bin/plan").stat().st_mtime_ns == installed, "experiments would rerun"

    run(clone, "make", "dist", "PLATFORMS=" + "/".join(run(clone, "go", "env", "GOOS", "GOARCH").split()))
    run(clone / "dist", "sha256sum", "--check", "SHA256SUMS")
    (archive,) = clone.glob("dist/*.tar.gz")
    with tarfile.open(archive) as tar:
        tar.extractall(scratch / "déballé ici", filter="data")
        assert len({(member.mtime, member.uid, member.gid) for member in tar}) == 1
    assert not list(scratch.rglob("bad"))
    shutil.rmtree(clone)
    yield {"install": stage / AWKWARD, "archive": scratch / "déballé ici" / archive.name.removesuffix(".tar.gz")}
    shutil.rmtree(scratch)


def run_bare(folder, *path):
    """Runs make with only the system's programs and those in path."""
    environment = {"PATH": os.pathsep.join([*map(str, path), os.defpath])}
    subprocess.run(["make"], cwd=folder, env=environment, check=True)
    assert (folder / "runs/report/report.html").exists()


def test_both_hold_the_stages_the_manual_and_the_licences(prefixes):
    for prefix in prefixes.values():
        assert {file.name for file in prefix.glob("bin/*")} == STAGES
        for file in ("LICENSE", "docs/guides/install.md", "licences/github.com/apache/arrow/go/v15/LICENSE.txt"):
            assert (prefix / "share/doc/fnmflow" / file).exists()


def test_a_starter_runs_from_either_with_the_same_bytes(prefixes, tmp_path):
    results = []
    for name, prefix in prefixes.items():
        folder = start(tmp_path / name / AWKWARD, CUT_DOWN, prefix / "bin/new-experiment")
        run_bare(folder)
        results.append(hashes(folder / "runs"))
    assert len(results[0]) >= 14
    assert results[0] == results[1]


def test_the_starter_for_a_users_solver_runs_after_its_results_are_deleted(prefixes, tmp_path):
    binaries = prefixes["archive"] / "bin"
    run(tmp_path, binaries / "new-experiment", "--from", "rod", "--out", AWKWARD)
    shutil.rmtree(tmp_path / AWKWARD / "runs")
    run_bare(tmp_path / AWKWARD, binaries, Path(sys.executable).parent)
