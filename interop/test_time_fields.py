"""Takes fields in time from solvers and files to models and back, and checks them against the heat equation."""

import json
import shutil
import sys
from pathlib import Path

import heat
import numpy as np
import pandas as pd
import pytest
from test_mesh_models import read_vtu, run

TIMES, X, NODES = np.linspace(0, 120, 7), np.array(heat.X), np.array(heat.POINTS)[:, 0]
COMMON = "--extent t=0:120:7"
# Linear interpolation is off by up to Δt²/8 |T_tt|, for steps of up to 9 s.
TOLERANCE = 9**2 / 8 * 80 * (2e-3 * np.pi**2) ** 2
SOLVER = f"""
command: [{sys.executable}, -S, heat.py]
files: [heat.py]
time-limit: 60
outputs:
  u: {{along: time, axes: &grid {{t: &t {{points: 7, to: 120}}, x: {{points: 17}}}}}}
  long: {{file: long.csv, columns: [T], along: [time, x], axes: *grid}}
  strip: {{file: all.pvd, mesh: 2D}}
  T: {{on: strip, axes: {{t: *t}}}}
  q: {{on: strip, file: stamped*.vtu, size: 2, axes: {{t: *t}}}}
  last: {{on: strip, key: T}}
observables: {{peak: "maximum:T"}}
"""


def exact(parameters, places, times=TIMES, of=heat.temperature):
    """Returns [runs][times][places]."""
    return np.array([[[of(*p, t, x) for x in places] for t in times] for p in parameters])


def stacked(column, shape):
    return np.stack([np.ravel(values) for values in column]).reshape(-1, *shape)


def by_time(column, channels=1):
    """Returns the first channel of a field on the mesh as [runs][times][points]."""
    return stacked(column, (len(NODES), len(TIMES), channels))[..., 0].transpose(0, 2, 1)


@pytest.fixture(scope="module")
def parameters():
    return np.random.default_rng(1).uniform([5e-4, 20], [2e-3, 80], (24, 2))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, parameters):
    folder = tmp_path_factory.mktemp("heat")
    shutil.copy(Path(heat.__file__), folder)
    (folder / "solver.yaml").write_text(SOLVER)
    table = pd.DataFrame(parameters, columns=["k", "rise"]).rename_axis("id")
    table.to_csv(folder / "p.csv")
    (folder / "new.csv").write_text("k,rise\n1.1e-3,55\n")
    run(folder, "solve-external --solver solver.yaml --params p.csv --work runs --out solved.parquet")
    return folder


def test_a_solver_s_fields_are_brought_to_common_times(folder, parameters):
    rows = pd.read_parquet(folder / "solved.parquet")
    np.testing.assert_allclose(stacked(rows.u, (7, 17)), exact(parameters, X), atol=TOLERANCE)
    np.testing.assert_array_equal(stacked(rows.long, (7, 17)), stacked(rows.u, (7, 17)))
    np.testing.assert_allclose(by_time(rows["T"]), exact(parameters, NODES), atol=TOLERANCE)
    np.testing.assert_allclose(
        by_time(rows.q, 2), exact(parameters, NODES, of=heat.flux), atol=TOLERANCE * 2e-3 * np.pi
    )
    np.testing.assert_allclose(stacked(rows.peak, (7,)), exact(parameters, [0.5])[..., 0], atol=TOLERANCE)
    last = [exact([p], NODES, heat.steps(p[1])[-1:])[0, 0] for p in parameters]
    np.testing.assert_allclose(stacked(rows["last"], NODES.shape), last, rtol=1e-6)


@pytest.mark.parametrize("files", ["all.pvd", "stamped*.vtu"])
def test_series_of_mesh_files_import(folder, parameters, files):
    run(folder, f"import-data --mesh strip=runs/id-*/{files} --along t {COMMON} --vector p=p.csv --out series.parquet")
    rows = pd.read_parquet(folder / "series.parquet")
    np.testing.assert_allclose(by_time(rows["T"]), exact(parameters, NODES), atol=TOLERANCE)
    np.testing.assert_allclose(stacked(rows.k, (32,))[:, 0], parameters[:, 0])  # which does not change


def write_arrays(folder, parameters):
    """Writes the runs as one long table in any order, as an array each, and as one array that NaN fills."""
    tables = [pd.read_csv(folder / f"runs/id-{i}/long.csv").assign(id=i) for i in range(len(parameters))]
    pd.concat(tables).sample(frac=1, random_state=1).to_csv(folder / "all.csv", index=False)
    times, fields = np.full((len(parameters), 30), np.nan), np.full((len(parameters), 30, 17), np.nan)
    for i in range(len(parameters)):
        own = json.loads((folder / f"runs/id-{i}/results.json").read_text())
        np.savez(folder / f"own{i}.npz", **own)
        times[i, : len(own["u"])], fields[i, : len(own["u"])] = own["time"], own["u"]
    np.savez(folder / "filled.npz", time=times, u=fields)


@pytest.mark.parametrize(
    "source",
    [
        "all.csv --along time,x",
        "runs/id-*/long.csv --along time,x",
        "own*.npz --along time",
        "filled.npz:u --along time",
    ],
)
def test_tables_and_arrays_import(folder, parameters, source):
    write_arrays(folder, parameters)
    run(folder, f"import-data --vector p=p.csv --field u={source} --axes t,x {COMMON} --out grid.parquet")
    rows = pd.read_parquet(folder / "grid.parquet")
    np.testing.assert_allclose(stacked(rows.p, (2,)), parameters)
    np.testing.assert_allclose(stacked(rows.u, (7, 17)), exact(parameters, X), atol=TOLERANCE)


@pytest.mark.parametrize("places", [(len(NODES),), (2, 3, 4)])
def test_times_become_channels_on_a_mesh_and_in_3d(folder, places):
    field = np.random.default_rng(1).normal(size=(3, 7, *places, 2))
    np.save(folder / "field.npy", field)
    axes = "t,strip --mesh strip=runs/id-0/listed0.vtu" if len(places) == 1 else "t,x,y,z --channel-axis last"
    run(folder, f"import-data --field v=field.npy --axes {axes} --extent t=0:120 --out folded.parquet")
    stored = stacked(pd.read_parquet(folder / "folded.parquet").v, (*places, 7, 2))
    np.testing.assert_array_equal(stored, np.moveaxis(field, 1, -2))


INPUTS = "--data solved.parquet --input k --input rise"


@pytest.mark.parametrize(
    ("training", "kelvins"), [("train-baseline --kind gp", 0.3), ("train-fnm --width 16 --layers 3 --steps 600", 2)]
)
def test_a_field_on_a_grid_is_learned(folder, training, kelvins):
    run(folder, f"{training} {INPUTS} --output u --out grid.arrow")
    run(folder, "predict --model grid.arrow --data new.csv --out u.npy")
    np.testing.assert_allclose(np.load(folder / "u.npy"), exact([(1.1e-3, 55)], X), atol=kelvins)


@pytest.mark.parametrize(
    ("training", "data", "kelvins"),
    [
        ("train-baseline --kind gp", "new.csv", 0.3),
        ("train-fnm --input strip --width 16 --layers 2 --steps 600", "runs/id-0/listed0.vtu --params new.csv", 2),
    ],
)
def test_a_field_on_a_mesh_is_predicted_as_an_array_for_each_time(folder, training, data, kelvins):
    run(folder, f"{training} {INPUTS} --output T --out mesh.arrow")
    run(folder, f"predict --model mesh.arrow --data {data} --out predicted.vtu")
    _, fields = read_vtu(folder / "predicted.vtu")
    predicted = [fields[f"T@t={t:g}"] for t in TIMES]
    np.testing.assert_allclose(predicted, exact([(1.1e-3, 55)], NODES)[0], atol=kelvins)


@pytest.mark.parametrize(("field", "middle"), [("u", "x=0.5"), ("T", "x=0.5,y=0")])
def test_a_formula_takes_the_times_as_an_axis(folder, field, middle):
    run(folder, f"train-baseline --kind gp {INPUTS} --output {field} --out either.arrow")
    formulas = f"--formula at={field}@(t=50,{middle}) --formula when=crossing({field}@({middle}),330)"
    run(folder, f"predict --model either.arrow --data new.csv {formulas} --out formulas.parquet")
    row = pd.read_parquet(folder / "formulas.parquet").iloc[0]
    assert row["at"] == pytest.approx(heat.temperature(1.1e-3, 55, 50, 0.5), abs=0.3)
    assert row["when"] == pytest.approx(np.log(55 / 30) / (1.1e-3 * np.pi**2), abs=1)


def write_bar(path):
    """Writes a deck of 40 bricks in a row, which start as a half sine and take steps of CalculiX's own choice."""
    section = [(0, 0), (0.1, 0), (0.1, 0.1), (0, 0.1)]
    nodes = [(i / 40, *corner) for i in range(41) for corner in section]
    lines = ["*NODE,NSET=ALL", *(f"{n + 1},{x},{y},{z}" for n, (x, y, z) in enumerate(nodes))]
    lines += ["*ELEMENT,TYPE=C3D8,ELSET=BAR"]
    lines += [",".join(map(str, [e + 1, *range(4 * e + 1, 4 * e + 9)])) for e in range(40)]
    lines += ["*NSET,NSET=ENDS", "1,2,3,4,161,162,163,164", "*MATERIAL,NAME=M", "*CONDUCTIVITY", "{{k}}"]
    lines += ["*SPECIFIC HEAT", "1", "*DENSITY", "1", "*SOLID SECTION,ELSET=BAR,MATERIAL=M"]
    lines += ["*INITIAL CONDITIONS,TYPE=TEMPERATURE"]
    lines += [f"{n + 1},{heat.temperature(0, 50, 0, x):.8f}" for n, (x, _, _) in enumerate(nodes)]
    for _ in range(2):
        lines += ["*STEP,INC=1000", "*HEAT TRANSFER,DELTMX=0.5", "0.1,60.,1e-3,2.", "*BOUNDARY", "ENDS,11,11,300."]
        lines += ["*NODE FILE", "NT", "*END STEP"]
    path.write_text("\n".join([*lines, ""]))


@pytest.mark.skipif(shutil.which("ccx") is None, reason="needs CalculiX")
def test_the_steps_of_calculix_are_a_field_in_time(tmp_path):
    write_bar(tmp_path / "bar.inp")
    (tmp_path / "p.csv").write_text("k\n0.001\n0.002\n")
    (tmp_path / "solver.yaml").write_text(
        "{command: [ccx, bar], templates: [bar.inp], time-limit: 60, outputs: {bar: {file: bar.frd, mesh: 3D},\n"
        "NDTEMP: {on: bar, axes: {t: {points: 6, from: 20, to: 120}}}}}"
    )
    run(tmp_path, "solve-external --solver solver.yaml --params p.csv --work runs --out solved.parquet")
    run(tmp_path, "import-data --mesh bar=runs/id-*/bar.frd --along t --extent t=20:120:6 --out imported.parquet")
    expected = exact([(1e-3, 50), (2e-3, 50)], np.repeat(np.linspace(0, 1, 41), 4), TIMES[1:]).transpose(0, 2, 1)
    for name in "solved", "imported":
        rows = pd.read_parquet(tmp_path / f"{name}.parquet")
        np.testing.assert_allclose(stacked(rows.NDTEMP, (164, 6)), expected, atol=0.4)  # of backward Euler
