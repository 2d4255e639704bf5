"""Trains models on meshes through the stages, and checks what they write with pandas."""

import json
import subprocess
from pathlib import Path

import numpy as np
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
    lines += [f"POINT_DATA {len(points)}", "SCALARS stress double", "LOOKUP_TABLE default"]
    path.write_text("\n".join([*lines, *map(str, stress(points, length, load)), ""]))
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
    for row, (length, load) in enumerate(table.to_numpy()):
        write_beam(folder / f"{name}-{row}.vtk", sizes[row % len(sizes)], length, load)
    table.to_csv(folder / f"{name}.csv", index=False)
    observables = "--observable peak=maximum:stress --observable force=integral:stress --observable at=point:stress@9,1"
    run(folder, f"import-data --mesh beam={name}-*.vtk --vector z={name}.csv {observables} --out {name}.parquet")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beams")
    for name, rows in ("train", 60), ("held", 60), ("test", 100):
        import_beams(folder, name, rows, (3, 4, 5))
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
    run(folder, "aggregate errors.parquet --out report")
    assert "Worst sample" in (folder / "report/report.html").read_text()


def test_a_gaussian_process_predicts_shape_and_field_where_the_cells_are_shared(folder):
    import_beams(folder, "same", 30, (4,))
    import_beams(folder, "more", 10, (4,))
    run(folder, "train-baseline --kind gp --data same.parquet --input z --output stress --out gp.arrow")
    run(folder, "predict --model gp.arrow --data new.csv --out gp.vtu")
    points, fields = read_vtu(folder / "gp.vtu")
    want = write_beam(folder / "want.vtk", 4, 100, 1.5)
    np.testing.assert_allclose(points, want, atol=0.05)
    np.testing.assert_allclose(fields["stress"], stress(want, 100, 1.5), rtol=2e-3)
    run(folder, "evaluate --model gp.arrow --data more.parquet --out gp-errors.parquet")
    assert pd.read_parquet(folder / "gp-errors.parquet").stress_error.max() < 0.01
    run(folder, "predict --model gp.arrow --data more.parquet --out gp.parquet")
    run(folder, "inspect gp.parquet --row 3 --vtu row.vtu")
    assert "other cells" in run(folder, "evaluate --model gp.arrow --data test.parquet --out no.parquet", 1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("propagate --model 1.arrow --out no.parquet", "needs a mesh for each prediction"),
        ("export-onnx --model 1.arrow --out no.onnx", "needs a mesh for each prediction"),
        ("evaluate --model 1.arrow --data train.parquet --out no.parquet", "was trained on the row"),
        ("predict --model 1.arrow --data test-0.vtk --out no.vtu", "--params"),
        ("predict --model 1.arrow --data test-0.vtk --params test.csv --out no.vtu", "has 100 rows"),
        ("predict --model 1.arrow --data test.parquet --out no.vtu", "a VTU file holds one"),
        ("predict --model 1.arrow --data test.parquet --out no.npy", "cannot hold"),
        ("predict --model 1.arrow --data new.csv --out no.parquet", "new.csv: it is no VTU"),
        ("train-fnm --data train.parquet --input z --output beam --out no.arrow", "train-baseline"),
        ("train-baseline --kind gp --data train.parquet --input z --output stress --out no.arrow", "other cells"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(folder, command, message):
    [line] = run(folder, command, 1).splitlines()
    assert message in line
    assert not list(folder.glob("no.*")) + list(folder.glob(".scratch*"))
