"""Checks exported C under gcc and gfortran, and the FMU in FMPy, against predict."""

import re
import subprocess

import fmpy
import numpy as np
import pandas as pd
import pytest
from exports import ROWS, TOLERANCE, read, train
from fmpy.validation import validate_fmu
from test_pyarrow import run

STRICT = ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
SANITIZED = "-fsanitize=address,undefined -fno-sanitize-recover=all"
# Each case has its own flags, so that plain C and each width of vector run, and optimised code too.
FLAGS = {
    "mixed": SANITIZED,
    "homogeneous F2F": f"{SANITIZED} -march=native",
    "V2V": "-O3 -march=native",
    "MLP over decades": f"{SANITIZED} -DFNMFLOW_PLAIN_C",
    "trend": SANITIZED,
    "GP": f"{SANITIZED} -march=native",
    "GP of fields": SANITIZED,
    "GP over decades": SANITIZED,
    "auto": SANITIZED,
    "mean": SANITIZED,
    "ensemble": "-O2",
}

# Turns each row x, dy into outside_range, y, dx, e. With an argument, it lists the inputs' labels and units.
DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "model.h"
static model_workspace work;
static double x[MODEL_INPUT_SIZE], dx[MODEL_INPUT_SIZE], y[MODEL_OUTPUT_SIZE], dy[MODEL_OUTPUT_SIZE];
int main(int count, char **arguments) {
  const model_quantity *q = model_input_quantities;
  for (int c = 0; count > 1 && c < q->channels; c++) printf("%s%s%s\n", q->labels[c], arguments[1], q->units[c]);
  while (fread(x, sizeof x, 1, stdin) && fread(dy, sizeof dy, 1, stdin)) {
    memset(&work, 0xff, sizeof work); /* NaN, for whatever is read before it is written */
    double outside = model_predict(x, y, &work);
    memset(&work, 0xff, sizeof work);
    model_gradient(x, dy, dx, &work);
    fwrite(&outside, sizeof outside, 1, stdout), fwrite(y, sizeof y, 1, stdout), fwrite(dx, sizeof dx, 1, stdout);
#ifdef MODEL_ERROR_SIZE
    double e[MODEL_ERROR_SIZE];
    memset(&work, 0xff, sizeof work);
    model_errors(x, e, &work);
    fwrite(e, sizeof e, 1, stdout);
#endif
  }
}
"""

FORTRAN = """program use_model
  use model_interface
  implicit none
  type(model_workspace), save :: work
  double precision :: x(model_input_size), least(model_input_size), greatest(model_input_size), dx(model_input_size)
  double precision :: y(model_output_size), e(model_error_size), outside
  read *, x
  outside = model_predict(x, y, work)
  call model_errors(x, e, work)
  call model_gradient(x, [1d0, 0d0], dx, work)
  call model_ranges(least, greatest)
  print *, outside, y, e(1), dx, least
end program
"""


def call(*command, folder, given=b""):
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[:3000]
    return done.stdout


def build(models, flags, folder):
    """Returns the names and first places of the quantities in each array."""
    run("export-c", *models, "--out", folder / "model.c")
    (folder / "driver.c").write_text(DRIVER)
    call(*STRICT, *flags.split(), "model.c", "driver.c", "-lm", "-o", "driver", folder=folder)
    places = re.findall(r'^ +([xye])\[(\d+)\]: "(.*?)"', (folder / "model.h").read_text(), re.MULTILINE)
    return {array: {name: int(first) for own, first, name in places if own == array} for array in "xye"}


def drive(x, dy, folder):
    rows = np.frombuffer(call("./driver", folder=folder, given=np.c_[x, dy].tobytes())).reshape(len(x), -1)
    return np.split(rows, np.cumsum([1, dy.shape[1], x.shape[1]]), axis=1)


@pytest.mark.parametrize("case", FLAGS)
def test_c_agrees_with_predict_and_has_its_gradient(case, tmp_path, tmp_path_factory):
    trained = train(case, tmp_path_factory.getbasetemp())
    places = build(trained.models, FLAGS[case], tmp_path)
    rows = 4 if case == "homogeneous F2F" else ROWS  # unpacking its weights is slow under the sanitizers
    x = np.hstack([read(trained.rows, name) for name in places["x"]])[:rows]
    spreads = np.hstack([read(trained.predicted, name).std(axis=0) for name in places["y"]])
    rng = np.random.default_rng(1)
    dy = rng.normal(size=(rows, len(spreads))) / np.maximum(spreads, spreads.mean() / 10 + 1e-9)
    outside, y, dx, e = drive(x, dy, tmp_path)
    trained.check("outside_range", outside)
    for values, own in (y, places["y"]), (e, places["e"]):
        for name, part in zip(own, np.split(values, list(own.values()), axis=1)[1:], strict=True):
            trained.check(name, part)

    step = 2e-3 * rng.normal(size=x.shape) * np.minimum(np.abs(x), x.std(axis=0))
    ahead, behind = (drive(x + side * step, dy, tmp_path)[1] for side in (1, -1))
    want = np.sum(dy * (ahead - behind), axis=1) / 2
    assert np.linalg.norm(np.sum(dx * step, axis=1) - want) <= 0.01 * np.linalg.norm(want)
    assert np.isnan(drive(x[:1] * np.nan, dy[:1], tmp_path)[0])


def test_a_large_constant_is_packed_and_keeps_every_bit(tmp_path):
    """The mean of a field is one such constant, of doubles. The Fourier models above have some of floats."""
    rows = np.random.default_rng(1).normal(size=(2, 363, 363)) * [[[1]], [[1e3]]]
    np.save(tmp_path / "field.npy", rows)
    np.save(tmp_path / "x.npy", [[0.0], [1.0]])
    data, model = tmp_path / "data.parquet", tmp_path / "model.arrow"
    run("import-data", f"--vector=x={tmp_path}/x.npy", f"--field=u={tmp_path}/field.npy", "--out", data)
    run("train-baseline", "--kind=mean", "--data", data, "--input=x", "--output=u", "--out", model)
    run("predict", "--model", model, "--data", data, "--out", tmp_path / "predicted.parquet")
    build(["--model", model], SANITIZED, tmp_path)
    assert (tmp_path / "model.c").stat().st_size < 25 * rows[0].size
    y = drive(np.zeros((1, 1)), np.zeros((1, rows[0].size)), tmp_path)[1]
    np.testing.assert_allclose(y, read(tmp_path / "predicted.parquet", "u")[:1], rtol=1e-7)


# Names that would end a string, a comment or an attribute.
LABELS = ['a"*/ #error\\', "b??/ <&> é%n"]


@pytest.fixture(scope="module")
def beam(tmp_path_factory):
    """The folder of a Gaussian process with such names, and its table of a point near the data and one far from it."""
    folder = tmp_path_factory.mktemp("beam")
    x = np.random.default_rng(1).uniform(1, 2, (30, 2))
    header = [f"{LABELS[0]} [mm]", f"{LABELS[1]} [N<m]"]
    runs = pd.DataFrame(np.c_[x, np.sin(3 * x[:, 0]) * x[:, 1], x.sum(axis=1)], columns=[*header, "sag", "mass"])
    runs.to_csv(folder / "runs.csv", index=False)
    pd.DataFrame([[1.4, 1.6], [5, 1]], columns=header).to_csv(folder / "new.csv", index=False)
    vectors = [f"--vector={name}={folder}/runs.csv" for name in "xy"]
    run("import-data", *vectors, "--columns=x=1-2", "--columns=y=3-4", "--out", folder / "runs.parquet")
    model = folder / "model.arrow"
    run("train-baseline", "--kind=gp", "--data", folder / "runs.parquet", "--input=x", "--output=y", "--out", model)
    run("predict", "--model", model, "--data", folder / "new.csv", "--out", folder / "predicted.csv")
    return folder, pd.read_csv(folder / "predicted.csv"), x


def test_names_stay_text_and_fortran_agrees(beam):
    folder, predicted, x = beam
    build(["--model", folder / "model.arrow"], "", folder)
    listed = call("./driver", "|", folder=folder).decode().splitlines()
    assert [line.split("|")[1] for line in listed] == ["mm", "N<m"]
    assert all(line.startswith(label) for line, label in zip(listed, LABELS, strict=True))

    (folder / "main.f90").write_text(FORTRAN)
    call(*STRICT, "-c", "model.c", folder=folder)
    call("gfortran", "-std=f2008", "-Wall", "-Werror", "model.f90", "main.f90", "model.o", "-o", "main", folder=folder)
    got = np.array(call("./main", folder=folder, given=b"1.4 1.6").split(), float)
    np.testing.assert_allclose(got[:4], predicted[["outside_range", "sag", "mass", "sag_std"]].iloc[0], atol=1e-6)
    np.testing.assert_allclose(got[4:6], [3 * np.cos(4.2) * 1.6, np.sin(4.2)], rtol=0.01)
    np.testing.assert_allclose(got[6:], x.min(axis=0), rtol=1e-7)


def test_fmpy_accepts_the_unit_and_agrees(beam):
    folder, predicted, _ = beam
    unit = str(folder / "beam.fmu")
    run("export-c", "--model", folder / "model.arrow", "--out", unit)
    assert validate_fmu(unit) == []
    inputs = [v for v in fmpy.read_model_description(unit).modelVariables if v.causality == "input"]
    assert [(v.name[: len(label)], v.unit) for v, label in zip(inputs, LABELS, strict=True)] == [
        (LABELS[0], "mm"),
        (LABELS[1], "N<m"),
    ]
    signal = np.array([(0, 1.4, 1.6), (1, 5, 1), (9, 5, 1)], [("time", float)] + [(v.name, float) for v in inputs])
    assert fmpy.simulate_fmu(unit, stop_time=1, output_interval=1)["outside_range"][0] == 0
    messages = []
    result = fmpy.simulate_fmu(
        unit, input=signal, stop_time=2, output_interval=1, logger=lambda *message: messages.append(message[-1])
    )
    assert set(result.dtype.names) - {"time"} == set(predicted.columns) - {"id", "status"}
    for name in result.dtype.names[1:]:
        np.testing.assert_allclose(result[name][[0, -1]], predicted[name], rtol=TOLERANCE, atol=1e-6, err_msg=name)
    assert predicted.outside_range[1] > 3
    assert len(messages) == 1
    assert b"far from the training data" in messages[0]
