"""Checks that result files written by the real ngspice import with the values that ngspice itself reports."""

import re
import shutil
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest
from test_pyarrow import run, tensors

pytestmark = pytest.mark.skipif(shutil.which("ngspice") is None, reason="needs ngspice")

# An RC filter with a time constant of 1 ms. echo reports each value apart from the files that are imported.
CIRCUIT = """RC filter
V1 in 0 PULSE(0 1 0 1n 1n 1 2) AC 1
R1 in out 1k
C1 out 0 1u
.control
set wr_singlescale
set wr_vecnames
{analysis}
{write}
let n = 0
while n < length({columns[0]})
{take}
echo reported {report}
let n = n + 1
end
quit
.endc
.end
"""
TRANSIENT = "tran 20u 3m", ["time", "v(out)", "i(v1)"]
SWEEP = "ac dec 20 10 100k\nlet f = real(frequency)\nsetscale f", ["f", "vm(out)", "vp(out)"]


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(analysis, columns, write):
    """Returns the values that ngspice reports, to six digits."""
    circuit = CIRCUIT.format(
        analysis=analysis,
        columns=columns,
        write=write.format(" ".join(columns[1:])),
        take="\n".join(f"let c{i} = {name}[n]" for i, name in enumerate(columns)),
        report=" ".join(f"$&c{i}" for i in range(len(columns))),
    )
    done = subprocess.run(["ngspice", "-b"], input=circuit, capture_output=True, text=True, check=True)
    return np.array([line.split() for line in re.findall(r"^reported (.*)", done.stdout, re.MULTILINE)], dtype=float)


def imported(*flags):
    run("import-data", "--vector", "v=result.txt", *flags, "--out", "out.parquet")
    return tensors(pq.read_table("out.parquet"), "v")


# print writes titles, rules, an index, and the header again on each page.
@pytest.mark.parametrize("write", ["wrdata result.txt {}", "print {} > result.txt"])
@pytest.mark.parametrize(("analysis", "columns"), [TRANSIENT, SWEEP])
def test_results_import_with_no_flag(analysis, columns, write):
    reported = simulate(analysis, columns, write)
    assert len(reported) > 70
    np.testing.assert_allclose(imported(), reported, rtol=2e-5, equal_nan=False)


def test_columns_are_found_by_name():
    simulate(*TRANSIENT, "print {} > result.txt")
    voltage, time = imported("--columns", "V(OUT),time").T
    np.testing.assert_allclose(voltage, 1 - np.exp(-time / 1e-3), atol=1e-3, equal_nan=False)


def test_two_tables_in_one_file_are_not_run_together():
    simulate(*TRANSIENT, "print v(out) > result.txt\nprint i(v1) >> result.txt")
    done = run("import-data", "--vector", "v=result.txt", "--out", "out.parquet", status=1)
    assert re.search(r"result\.txt: .*line \d+", done.stderr)
