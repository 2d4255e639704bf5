"""Runs the commands of a guide in docs/ as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The stages, and a python3 that has NumPy.
PATH = os.pathsep.join([str(ROOT / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in {"EXP", "MAKEFLAGS", "MAKELEVEL"}} | {"PATH": PATH}


def blocks(guide, language):
    text = (ROOT / "docs" / "guides" / guide).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def run(folder, *command, succeeds=True):
    """Runs a command and returns all that it printed."""
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_guide(guide, folder):
    """Runs the guide's sh blocks in one shell that starts in folder and stops at the first failure."""
    return run(folder, "sh", "-eu", "-c", "".join(blocks(guide, "sh")))
