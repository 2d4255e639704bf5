"""Checks, on the built binaries, that all stages follow the same rules and that a flag means one thing in all."""

import re
import subprocess
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import pytest
from guides import ROOT

STAGES = sorted(main.parent.name for main in ROOT.glob("stages/*/main.go"))
# Their defaults depend on the problem or on the stage's job.
OWN_DEFAULTS = {"grid", "kind", "modes", "n", "out"}
# These take more than the flag does elsewhere: a folder of files, a length for each axis, or a column's NAME=.
WIDER = {("aggregate", "out"), ("new-experiment", "out"), ("predict", "grid")}
WIDER |= {("import-data", name) for name in ("mesh", "header", "delimiter", "decimal", "observable", "missing")}


class Flag(NamedTuple):
    value: str  # what the help calls it
    default: str | None


def run(stage, *arguments):
    return subprocess.run([ROOT / "bin" / stage, *arguments], capture_output=True, text=True, check=False)


@cache
def help_of(stage):
    done = run(stage, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def flags_of(stage):
    flags = {}
    for entry in re.split(r"\n  (?:-\w, | {4})--", help_of(stage).split("\nFlags:")[1])[1:]:
        name, value = re.match(r"([\w-]+) ?(\S*)", entry).groups()
        default = re.search(r"\(default ([^)]*)\)$", " ".join(entry.split()))
        flags[name] = Flag(value, default and default[1])
    return flags


def accepted_values(stage, name):
    """Tells signed from unsigned and whole from real numbers, whatever the help calls them."""
    return tuple(value for value in ("-1", "1", "0.5", "x") if run(stage, f"--{name}={value}", "--version").stdout)


@pytest.mark.parametrize("stage", STAGES)
def test_the_example_uses_flags_that_exist(stage):
    example = help_of(stage).split("\nExample:\n")[1].split("\n\n")[0]
    commands = [command.split() for command in re.split(r"\n|&&", example)]
    assert stage in [program for program, *_ in commands]
    for program, *words in commands:
        if program in STAGES:
            assert {word[2:].split("=")[0] for word in words if word.startswith("--")} <= set(flags_of(program))


@pytest.mark.parametrize("stage", STAGES)
def test_version_threads_and_a_bad_flag(stage):
    done = run(stage, "--threads", "1", "--version")
    assert done.returncode == 0
    assert re.fullmatch(rf"{stage} \(fnmflow\) \S+\n", done.stdout)
    done = run(stage, "--no-such-flag")
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(rf"{stage}: .*--no-such-flag.*\n", done.stderr)


def test_a_shared_flag_has_one_type_and_one_default():
    sharers = defaultdict(list)
    for stage in STAGES:
        for name in flags_of(stage):
            if (stage, name) not in WIDER:
                sharers[name].append(stage)
    assert len(sharers["threads"]) == len(STAGES) > 1
    for name, stages in sharers.items():
        if len(stages) > 1:
            flags = {stage: flags_of(stage)[name] for stage in stages}
            kinds = {
                stage: (flag.value, accepted_values(stage, name), None if name in OWN_DEFAULTS else flag.default)
                for stage, flag in flags.items()
            }
            assert len(set(kinds.values())) == 1, f"--{name} differs: {kinds}"
