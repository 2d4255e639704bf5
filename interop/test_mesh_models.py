"""Trains models on meshes through the stages, and checks what they write with pandas."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

BIN = Path(__file__).parents[1] / "bin"
SMALL = "--width 16 --layers 2 --modes 2 --steps 600"


def stress(points, length, load):
    return 1e8 * load * (1 + points[:, 1] + (length - points[:, 0]) / 50)


def write_beam(path, n, length, load):
    """Writes n by n quadrilaterals as legacy VTK, and returns their points."""
    points = np.array([(length * i / n, j / n, 0) for i in range(n + 1) for j in range(n + 1)])
    corners = [i * (n + 1) + j for i in range(n) for j in range(n)]
    lines = ["# vtk DataFile Version 3.0", "beam", "ASCII", "DATASET POLYDATA", f"POINTS {len(points)} double"]
    lines += [" ".join(map(str, point)) for point in points]
    lines += [f"POLYGONS {n * n} {5 * n * n}", *(f"4 {p} {p + n + 1} {p + n + 2} {p + 1}" for p in corners)]
    centres = (points[corners] + points[np.add(corners, n + 2)]) / 2
    on_points = {"stress": stress(points, length, load), "shear": load * (points[:, 1] - 0.5)}
    on_points["heat"] = 293 + load * points[:, 0] / length
    on_cells = {"strain": 1e-6 * load * centres[:, 0] * (centres[:, 1] - 0.5), "grade": load + centres[:, 0] / length}
    for kind, count, fields in ("POINT", len(points), on_points), ("CELL", n * n, on_cells):
        lines.append(f"{kind}_DATA {count}")
        for name, values in fields.items():
            lines += [f"SCALARS {name} double", "LOOKUP_TABLE default", *map(str, values)]
    path.write_text("\n".join([*lines, ""]))
    return points[:, :2]


def run(folder, command, status=0):
    stage, *flags = command.split()
    done = subprocess.run([BIN / stage, *flags], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


def read_vtu(path):
    """Returns the points in 2D, and the fields by name."""
    run(path.parent, f"import-data --mesh points={path.name} --out {path.name}.parquet")
    fields = pd.read_parquet(f"{path}.parquet").iloc[0]
    return fields.points.reshape(-1, 2), fields


def import_beams(folder, name, rows, sizes):
    random = np.random.default_rng(list(name.encode()))
    table = pd.DataFrame({"length": random.uniform(80, 120, rows), "load": random.uniform(1, 2, rows)})
    import_table(folder, name, table, sizes)


def import_table(folder, name, table, sizes):
    for row, (length, load) in enumerate(table.to_numpy()):
        write_beam(folder / f"{name}-{row}.vtk", sizes[row % len(sizes)], length, load)
    table.to_csv(folder / f"{name}.csv", index=False)
    observables = "--observable peak=maximum:stress --observable force=integral:stress --observable at=point:stress@9,1"
    observables += " --observable most=maximum:strain --observable there=point:strain@9,0.9"
    run(folder, f"import-data --mesh beam={name}-*.vtk --vector z={name}.csv {observables} --out {name}.parquet")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beams")
    for name, rows in ("train", 60), ("held", 60), ("test", 100):
        import_beams(folder, name, rows, (3, 4, 5))
    import_beams(folder, "same", 30, (4,))
    import_beams(folder, "more", 10, (4,))
    odd = pd.DataFrame({"length": [100, 300, 100], "load": [1.5, 1.5, 4]})
    import_table(folder, "odd", odd, (12, 3, 4))
    (folder / "new.csv").write_text("load,length\n1.5,100\n")
    for seed in 1, 2:
        flags = f"--input beam --input z --output stress {SMALL} --seed {seed}"
        run(folder, f"train-fnm --data train.parquet {flags} --out {seed}.arrow")
    return folder


def test_observables_on_meshes_are_exact_for_a_linear_field(folder):
    rows = pd.read_parquet(folder / "train.parquet")
    length, load = np.stack(rows.z).T
    np.testing.assert_allclose(rows.peak, 1e8 * load * (2 + length / 50))
    np.testing.assert_allclose(rows.force, 1e8 * load * length * (1.5 + length / 100))
    np.testing.assert_allclose(rows["at"], 1e8 * load * (2 + (length - 9) / 50))


def test_a_mesh_file_goes_in_and_comes_out(folder):
    points = write_beam(folder / "new.vtk", 9, 100, 1.5)
    log = run(folder, "predict --model 1.arrow --data new.vtk --params new.csv --out new.vtu")
    written, fields = read_vtu(folder / "new.vtu")
    np.testing.assert_array_equal(written, points)
    np.testing.assert_allclose(fields["stress"], stress(points, 100, 1.5), rtol=0.1)
    assert "peak = " in log
    assert "peak_upper = " in log
    assert np.all(fields["stress_std"] > 0)
    assert "far" not in log
    write_beam(folder / "far.vtk", 4, 1000, 1.5)
    assert "lies far" in run(folder, "predict --model 1.arrow --data far.vtk --params new.csv --out far.vtu")


def test_scores_and_error_bars_are_those_of_the_predictions(folder):
    flags = "--model 1.arrow --model 2.arrow --held-out held.parquet --data test.parquet"
    run(folder, f"predict {flags} --out predicted.parquet")
    run(folder, f"predict {flags} --out predicted.csv")
    run(folder, f"evaluate {flags} --out errors.parquet --metrics metrics.json --vtu worst.vtu")
    truth, predicted, errors = (pd.read_parquet(folder / f"{name}.parquet") for name in ("test", "predicted", "errors"))
    relative = [np.linalg.norm(p - t) / np.linalg.norm(t) for p, t in zip(predicted.stress, truth.stress, strict=True)]
    np.testing.assert_allclose(errors.stress_error, relative, rtol=1e-3)
    assert json.loads((folder / "metrics.json").read_text())["field_error"] < 0.02
    bands = zip(predicted.stress_lower, truth.stress, predicted.stress_upper, strict=True)
    covered = [np.all((lower <= values) & (values <= upper)) for lower, values, upper in bands]
    assert 0.75 < np.mean(covered) == errors.stress_covered.mean()
    np.testing.assert_allclose(pd.read_csv(folder / "predicted.csv").force, truth.force, rtol=0.05)
    _, worst = read_vtu(folder / "worst.vtu")
    np.testing.assert_array_equal(worst["stress_true"], truth.stress[np.argmax(relative)])
    np.testing.assert_array_equal(worst["stress_error"], worst["stress"] - worst["stress_true"])
    assert np.all(worst["stress_lower"] < worst["stress"])
    run(folder, "aggregate errors.parquet --out report")
    assert "Worst sample" in (folder / "report/report.html").read_text()


def test_stored_error_bars_have_the_size_of_the_errors(folder):
    run(folder, "predict --model 1.arrow --data test.parquet --out stored.parquet")
    truth, predicted = (pd.read_parquet(folder / f"{name}.parquet") for name in ("test", "stored"))
    scores = np.concatenate(((predicted.stress - truth.stress) / predicted.stress_std).to_list())
    assert 0.5 < np.sqrt(np.mean(scores**2)) < 2
    assert truth.peak.between(predicted.peak_lower, predicted.peak_upper).mean() > 0.7


def test_a_field_far_from_zero_is_learned_beside_others(folder):
    flags = f"--input beam --input z --output stress --output heat {SMALL}"
    run(folder, f"train-fnm --data train.parquet {flags} --out kelvins.arrow")
    run(folder, "predict --model kelvins.arrow --data test.parquet --out kelvins.parquet")
    truth, heat = (np.concatenate(pd.read_parquet(folder / f"{name}.parquet").heat) for name in ("test", "kelvins"))
    assert np.std(heat - truth) < 0.05 * np.std(truth)


def assert_onnx_agrees(folder, models, data, rows):
    """Compares every output of the export with predict, to 1e-5 of the spread of the value that it describes."""
    run(folder, f"export-onnx {models} --out model.onnx")
    run(folder, f"predict {models} --data {data} --out wanted.parquet")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    given, wanted = pd.read_parquet(folder / data), pd.read_parquet(folder / "wanted.parquet")
    names = [output.name for output in session.get_outputs()]
    assert set(names) == {name for name in wanted if name.split(".")[0] not in ("id", "status", "key", "beam")}
    for row in rows:
        run(folder, f"export-onnx {models} --data {data} --row {row} --out inputs.npz")
        inputs = dict(np.load(folder / "inputs.npz"))
        inputs |= {x.name: given[x.name][row] for x in session.get_inputs() if x.name not in inputs}
        for name, got in zip(names, session.run(None, inputs), strict=True):
            spread = 1 if name == "outside_range" else np.hstack(wanted[name.split("_")[0]].to_list()).std()
            stored = 6e-8 if got.ndim else 0  # a file holds a field in single precision
            np.testing.assert_allclose(got, wanted[name][row], rtol=stored, atol=1e-5 * spread, err_msg=name)
    return wanted.outside_range[rows].to_list()


@pytest.mark.parametrize(
    "columns",
    [
        "--input z --input heat --input grade --output stress",
        "--input shear --input grade --output strain --output heat",
    ],
)
def test_onnxruntime_agrees_on_any_mesh(folder, columns):
    run(folder, f"train-fnm --data train.parquet --input beam {columns} {SMALL} --out exported.arrow")
    outside = assert_onnx_agrees(folder, "--model exported.arrow", "odd.parquet", [0, 1, 2])
    assert [far > 0 for far in outside] == [False, True, True]


def test_onnxruntime_agrees_for_an_ensemble_and_for_points_alone(folder):
    assert_onnx_agrees(folder, "--model 1.arrow --model 2.arrow", "test.parquet", [0])
    rows = pd.read_parquet(folder / "train.parquet")[::3]
    np.save(folder / "xy.npy", np.stack(rows.beam).reshape(len(rows), -1, 2))
    np.save(folder / "s.npy", np.stack(rows.stress))
    run(folder, "import-data --mesh beam=xy.npy --field stress=s.npy --axes stress=beam --out cloud.parquet")
    run(folder, f"train-fnm --data cloud.parquet --input beam --output stress {SMALL} --out cloud.arrow")
    assert_onnx_agrees(folder, "--model cloud.arrow", "test.parquet", [2])


def test_a_gaussian_process_predicts_shape_and_field_where_the_cells_are_shared(folder):
    run(folder, "train-baseline --kind gp --data same.parquet --input z --output stress --out gp.arrow")
    run(folder, "predict --model gp.arrow --data new.csv --out gp.vtu")
    points, fields = read_vtu(folder / "gp.vtu")
    want = write_beam(folder / "want.vtk", 4, 100, 1.5)
    np.testing.assert_allclose(points, want, atol=0.05)
    np.testing.assert_allclose(fields["stress"], stress(want, 100, 1.5), rtol=2e-3)
    run(folder, "evaluate --model gp.arrow --data more.parquet --out gp-errors.parquet --vtu gp-worst.vtu")
    assert {"stress_std", "stress_error"} <= set(read_vtu(folder / "gp-worst.vtu")[1].index)
    errors = pd.read_parquet(folder / "gp-errors.parquet")
    assert errors[["stress_error", "peak_error", "force_error", "at_error"]].max(axis=None) < 0.01
    assert "parameters alone" in run(folder, "predict --model gp.arrow --data want.vtk --out no.vtu", 1)
    run(folder, "predict --model gp.arrow --data more.parquet --out gp.parquet")
    run(folder, "inspect gp.parquet --row 3 --vtu row.vtu")
    assert "other cells" in run(folder, "evaluate --model gp.arrow --data test.parquet --out no.parquet", 1)


def test_train_auto_learns_shared_cells_from_the_parameters_and_from_runs_on_other_meshes(folder):
    run(folder, "train-auto --data same.parquet --coarse train.parquet --n 8 --output stress --out auto.arrow")
    run(folder, "predict --model auto.arrow --data new.csv --out auto.vtu")
    points, fields = read_vtu(folder / "auto.vtu")
    np.testing.assert_allclose(points[:, 0].max(), 100, rtol=1e-3)
    np.testing.assert_allclose(fields["stress"], stress(points, 100, 1.5), rtol=2e-3)


def test_an_experiment_follows_its_mesh_files(tmp_path):
    home = tmp_path / "[a] b"
    home.mkdir()
    for row in range(12):
        write_beam(home / f"run-{row}.vtk", 3, 80 + row, 1)
    training = {"width": 8, "layers": 1, "steps": 5}
    model = {"kind": "fnm", "inputs": ["beam"], "outputs": ["stress"], "training": training}
    groups = {"a": {"mesh": {"beam": "run-*.vtk"}}}
    experiment = {"problem": "imported", "groups": groups, "models": {"FNM": model}, "sizes": [8], "seeds": [1]}
    (home / "experiment.yaml").write_text(json.dumps(experiment))
    for rows in 12, 13:
        command = ["make", "--old-file=build", "pipeline", f"EXP={home}"]
        subprocess.run(command, cwd=BIN.parent, capture_output=True, check=True)
        assert len(pd.read_parquet(home / "runs/data/a_all.parquet")) == rows
        write_beam(home / "run-12.vtk", 4, 99, 1)
    assert (home / "runs/report/report.html").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("propagate --model 1.arrow --out no.parquet", "needs a mesh for each prediction"),
        ("export-c --model 1.arrow --out no.c", "needs a mesh for each prediction"),
        ("export-onnx --model 1.arrow --data test.parquet --out no.npz", "choose one with --row"),
        ("evaluate --model 1.arrow --data train.parquet --out no.parquet", "was trained on the row"),
        ("predict --model 1.arrow --data test-0.vtk --out no.vtu", "--params"),
        ("predict --model 1.arrow --data test-0.vtk --params test.csv --out no.vtu", "has 100 rows"),
        ("predict --model 1.arrow --data test.parquet --out no.vtu", "a VTU file holds one"),
        ("predict --model 1.arrow --data test.parquet --out no.npy", "cannot hold"),
        ("predict --model 1.arrow --data new.csv --out no.parquet", "new.csv: it is no VTU"),
        ("train-auto --data train.parquet --input z --coarse same.parquet --output stress --out no.arrow", "share the"),
        ("train-fnm --data train.parquet --input z --output beam --out no.arrow", "train-baseline"),
        ("train-baseline --kind gp --data train.parquet --input z --output stress --out no.arrow", "other cells"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(folder, command, message):
    [line] = run(folder, command, 1).splitlines()
    assert message in line
    assert not list(folder.glob("no.*")) + list(folder.glob(".scratch*"))
