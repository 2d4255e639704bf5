"""Checks how many steps Make runs at once, and with how many threads, on a machine that claims eight cores."""

import os
import re

import pytest
from experiments import SMALL, start
from guides import PATH, ROOT, run

# In place of each stage, this notes its start and its end.
PROBE = """#!/bin/sh
echo "start $GOMAXPROCS of $FNMFLOW_JOBS" >>trace
case $1 in *train-*) sleep 0.1;; esac
echo end >>trace
"""


@pytest.mark.parametrize(
    ("options", "jobs", "threads"),
    [
        ("", 8, 1),
        ("-j", 8, 1),
        ("-kj200", 8, 1),
        ("-j2", 2, 4),
        ("-j THREADS=3", 2, 3),
        ("JOBS=4 THREADS=1", 4, 1),
    ],
)
@pytest.mark.parametrize("entry", ["checkout", "starter", "rules"])
def test_jobs_times_threads_fit_the_cores(tmp_path, entry, options, jobs, threads):
    folder = start(tmp_path / "study", SMALL.replace("seeds: [1]", "seeds: [1, 2, 3, 4, 5]"))
    for name, script in {"nproc": "#!/bin/sh\necho 8\n", "probe": PROBE}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    run(folder, "plan", "--experiment", ".")
    command = {
        "checkout": ("-C", ROOT, "--old-file=build", "pipeline", f"EXP={folder}"),
        "starter": (),
        "rules": ("-f", "runs/rules.mk"),
    }[entry]
    path = f"PATH={tmp_path}{os.pathsep}{PATH}"
    assert "warning" not in run(folder, "env", path, "make", *command, *options.split(), "RUN=probe")

    trace = (folder / "trace").read_text()
    assert set(re.findall(r"start .*", trace)) == {f"start {threads} of {jobs}"}
    running = most = 0
    for line in trace.splitlines():
        running += 1 if line.startswith("start") else -1
        most = max(most, running)
    assert 2 <= most <= jobs
