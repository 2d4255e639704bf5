"""Runs the built programs on the device that FNMFLOW_TEST_DEVICE names, as `make test-gpu` sets it."""

import os
import re
import signal
import subprocess
import time

import numpy as np
import pytest
from guides import PATH

DEVICE = os.environ.get("FNMFLOW_TEST_DEVICE")
ON_POCL = "FNMFLOW_OPENCL" in os.environ
pytestmark = pytest.mark.skipif(not DEVICE, reason="needs a device: see make test-gpu")
TRAIN = "train-baseline --kind mlp --data train.parquet --input z --output moments --layers 1 --optimizer adam"


def start(folder, command, **variables):
    environment = os.environ | {"PATH": PATH} | variables
    return subprocess.Popen(command.split(), cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)


def finish(folder, command, status=0, **variables):
    process = start(folder, command, **variables)
    log = process.communicate()[1]
    assert process.returncode == status, log
    return log


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("device")
    finish(folder, "sample-params --problem advdiff --kl-dim 2 --n 300 --out params.parquet")
    finish(folder, "solve-advdiff --params params.parquet --out all.parquet")
    finish(folder, "split-data --data all.parquet --input z --train train.parquet --test test.parquet")
    return folder


def test_a_signal_saves_the_progress(folder):
    command = f"{TRAIN} --steps {10_000 if ON_POCL else 300_000} --device {DEVICE} --out"
    checkpoint, saved = folder / "resumed.arrow.checkpoint", None
    for stop in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        with start(folder, f"{command} resumed.arrow") as process:
            while not checkpoint.exists() or checkpoint.read_bytes() == saved:
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(stop)
            log = process.communicate()[1]
        assert process.returncode == 1, log
        assert "goroutine" not in log
        saved = checkpoint.read_bytes()
    assert "resuming after step" in finish(folder, f"{command} resumed.arrow")
    finish(folder, f"{command} whole.arrow")
    assert (folder / "resumed.arrow").read_bytes() == (folder / "whole.arrow").read_bytes()


def test_a_model_of_the_processor_predicts_on_the_device(folder):
    finish(folder, f"{TRAIN} --device cpu --out model.arrow")
    for device in "cpu", DEVICE:
        options = f"--model model.arrow --data test.parquet --device {device}"
        for command in f"predict {options} --out {device}.npz", f"evaluate {options} --out {device}.parquet":
            assert ("predicting on" in finish(folder, command)) == (device != "cpu")
    want, got = (np.load(folder / f"{device}.npz")["moments"] for device in ("cpu", DEVICE))
    assert np.abs(got - want).max() < 1e-5 * np.abs(want).max()


@pytest.mark.skipif(not ON_POCL, reason="only PoCL's memory can be limited")
def test_too_little_memory_names_the_batch_that_fits(folder):
    np.save(folder / "wide.npy", np.random.default_rng(1).normal(size=(100, 128, 128)).astype("f4"))
    finish(folder, "import-data --field a=wide.npy --field u=wide.npy --out wide.parquet")
    command = "train-fnm --data wide.parquet --input a --output u --width 64 --device opencl --out wide.arrow --batch"
    log = finish(folder, f"{command} 90", status=1, POCL_MEMORY_LIMIT="1")
    largest = int(re.search(r"a step of 90 rows needs \d+M of memory on .*; --batch (\d+) would fit", log)[1])
    assert f"--batch {largest} would fit" in finish(folder, f"{command} {largest + 1}", 1, POCL_MEMORY_LIMIT="1")
    with start(folder, f"{command} {largest}", POCL_MEMORY_LIMIT="1") as process:
        assert any("training F2F" in line for line in process.stderr)
        process.kill()
