"""Compares draws with SciPy's distributions, and takes choices, integers and correlations through the stages."""

import json

import numpy as np
import pandas as pd
import pytest
from guides import run
from scipy import stats

WEIBULL, GUMBEL = stats.weibull_min(2.5, scale=4e8), stats.gumbel_r(-5, 3)
KINDS = {
    "a": ("log-normal, mean: 2, std: 0.3", stats.lognorm(np.sqrt(np.log(1.0225)), scale=2 / np.sqrt(1.0225))),
    "b": ("normal, mean: 1, std: 2, low: 0", stats.truncnorm(-0.5, np.inf, 1, 2)),
    "c": ("normal, mean: 1, std: 2, high: 0", stats.truncnorm(-np.inf, -0.5, 1, 2)),
    "d": ("normal, mean: 0, std: 1e-9, low: 5e-9, high: 6e-9", stats.truncnorm(5, 6, 0, 1e-9)),
    "e": ("weibull, shape: 2.5, scale: 4e8", WEIBULL),
    "f": (f"weibull, mean: {WEIBULL.mean()}, std: {WEIBULL.std()}", WEIBULL),
    "g": ("gumbel, location: -5, scale: 3", GUMBEL),
    "h": (f"gumbel, mean: {GUMBEL.mean()}, std: {GUMBEL.std()}", GUMBEL),
    "i": ("beta, alpha: 0.7, beta: 4, low: 10, high: 30", stats.beta(0.7, 4, 10, 20)),
    "j": ("beta, alpha: 2, beta: 3", stats.beta(2, 3)),
    "k": ("triangular, low: -1, mode: 0.5, high: 4", stats.triang(0.3, -1, 5)),
    "n": ("integer, low: -2, high: 4", stats.randint(-2, 5)),
}
PRIORS = """
material: {kind: choice, values: [steel, brass, cast iron], weights: [2, 1, 1]}
n: {kind: integer, low: 1, high: 4}
L: {kind: log-normal, mean: 2, std: 0.3, unit: m}
W: {kind: weibull, mean: 5, std: 1, correlated: {L: 0.6}}
"""
STIFFNESS = {"steel": 2.1, "brass": 1.0, "cast iron": 1.6}  # in no order
SIMULATOR = """BEGIN {
    E = m == "steel" ? 2.1 : m == "brass" ? 1 : m == "cast iron" ? 1.6 : 0
    printf "{\\"sag\\": %.17g, \\"cost\\": %.17g}", W + L / E - n, L + n + E > "results.json"
}"""
COLUMNS = "--input material --input n --input L --input W --output sag --output cost"


def stage(folder, line, succeeds=True):
    return run(folder, *line.split(), succeeds=succeeds)


def draw(folder, priors, flags):
    (folder / "priors.yaml").write_text(priors)
    stage(folder, f"sample-params --priors priors.yaml {flags} --out params.parquet")
    return pd.read_parquet(folder / "params.parquet")


def test_each_kind_is_scipys_quantile_of_the_same_uniform_numbers(tmp_path):
    uniform = draw(tmp_path, "".join(f"{name}: {{kind: uniform, low: 0, high: 1}}\n" for name in KINDS), "--n 2000")
    drawn = draw(tmp_path, "".join(f"{name}: {{kind: {kind}}}\n" for name, (kind, _) in KINDS.items()), "--n 2000")
    for name, (_, scipy) in KINDS.items():
        assert np.max(np.abs(drawn[name].to_numpy() - scipy.ppf(uniform[name]))) < 1e-9 * scipy.std(), name


@pytest.mark.parametrize("design", ["random", "halton", "latin-hypercube"])
def test_designs_have_the_weights_the_margins_and_the_rank_correlation(tmp_path, design):
    drawn = draw(tmp_path, PRIORS, f"--n 20000 --design {design}")
    assert np.stack(drawn.material).mean(axis=0) == pytest.approx([0.5, 0.25, 0.25], abs=0.012)
    assert stats.spearmanr(drawn.L, drawn.W).statistic == pytest.approx(0.6, abs=0.015)
    assert [drawn.L.mean(), drawn.L.std(), drawn.W.mean(), drawn.W.std()] == pytest.approx([2, 0.3, 5, 1], rel=0.02)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beam")
    command = ["awk", "-v", "m={material}", "-v", "n={n}", "-v", "L={L}", "-v", "W={W}", "-f", "beam.awk"]
    solver = {"command": command, "files": ["beam.awk"], "time-limit": 600, "outputs": {"sag": {}, "cost": {}}}
    (folder / "beam.awk").write_text(SIMULATOR)
    (folder / "solver.yaml").write_text(json.dumps(solver))
    for name, n, seed in ("train", 100, 1), ("test", 30, 2):
        draw(folder, PRIORS, f"--n {n} --seed {seed}")
        stage(folder, f"solve-external --params params.parquet --solver solver.yaml --out {name}.parquet")
    stage(folder, f"train-baseline --kind gp --data train.parquet {COLUMNS} --out gp.arrow")
    return folder


def sheet_of(path):
    sheet = pd.read_parquet(path).drop(columns=["id", "status"])
    return sheet.assign(material=np.array(list(STIFFNESS))[np.stack(sheet.material).argmax(axis=1)])


@pytest.mark.parametrize(
    ("trainer", "sheet"),
    [("train-baseline --kind gp", "new.csv"), ("train-baseline --steps 1500", "new.parquet")],
)
def test_a_model_takes_a_choice_as_text(folder, trainer, sheet):
    new = pd.DataFrame({"W": 5.0, "material": list(STIFFNESS), "L": 2.0, "n": 2})
    new.to_csv(folder / "new.csv", index=False)
    new.to_parquet(folder / "new.parquet")
    stage(folder, f"{trainer} --data train.parquet {COLUMNS} --out model.arrow")
    stage(folder, f"predict --model model.arrow --data {sheet} --out predicted.csv")
    sag = pd.read_csv(folder / "predicted.csv").sag
    assert list(sag) == pytest.approx([3 + 2 / e for e in STIFFNESS.values()], abs=0.1)


def test_an_unknown_choice_is_one_error_with_its_line(folder):
    (folder / "gold.csv").write_text("material,n,L,W\nsteel,1,2,5\ngold,1,2,5\n")
    (folder / "gold.yaml").write_text("n: {kind: constant, value: 2}\nmaterial: {kind: choice, values: [gold]}\n")
    (folder / "mix.yaml").write_text("material: {kind: uniform, low: 0, high: 1, size: 3}\n")
    (folder / "feet.yaml").write_text("L: {kind: uniform, low: 5, high: 7, unit: ft}\n")
    for command, want in [
        ("predict --data gold.csv", 'gold.csv: line 3, column "material" holds "gold", which is none of the choices'),
        ("propagate --priors gold.yaml", 'gold.yaml:2: "material" has no choice "gold"'),
        ("propagate --priors mix.yaml", 'mix.yaml:1: "material" is a choice among'),
        ("propagate --priors feet.yaml", 'feet.yaml:1: "L" is in "ft" here, and in "m" in the model'),
    ]:
        said = stage(folder, f"{command} --model gp.arrow --out no.parquet", succeeds=False)
        assert want in said
        assert said.count("\n") == 1


def test_optimize_returns_designs_that_exist_and_the_solver_confirms_the_best(folder):
    (folder / "fixed.yaml").write_text("L: {kind: constant, value: 2}\nW: {kind: constant, value: 5}\n")
    goal = "--priors fixed.yaml --minimize cost --constraint sag<=3.5"
    stage(folder, f"optimize --model gp.arrow {goal} --out best.parquet")
    stage(folder, "solve-external --params best.parquet --solver solver.yaml --out solved.parquet")
    solved = sheet_of(folder / "solved.parquet")
    feasible = sorted((2 + n + e, m, n) for m, e in STIFFNESS.items() for n in range(1, 5) if 5 + 2 / e - n <= 3.5)
    assert (solved.material[0], solved.n[0]) == feasible[0][1:]
    assert set(zip(solved.material, solved.n, strict=True)) <= {design[1:] for design in feasible}
    assert not solved.duplicated(["material", "n"]).any()


def test_a_column_of_words_in_a_sheet_is_a_choice_in_every_stage(folder):
    sheet_of(folder / "train.parquet")[["L", "material", "W", "n", "sag"]].to_csv(folder / "runs.csv", index=False)
    columns = "--vector x=runs.csv --columns x=1-4 --vector sag=runs.csv --columns sag=sag"
    stage(folder, f"import-data {columns} --out sheet.parquet")
    stage(folder, "train-projection --data sheet.parquet --input x --output sag --out sheet.arrow")
    (folder / "x.yaml").write_text(
        "x: [{kind: constant, value: 2}, {kind: choice, values: [steel, brass], weights: [3, 1]},"
        " {kind: constant, value: 5}, {kind: integer, low: 1, high: 4}]"
    )
    stage(folder, "propagate --model sheet.arrow --priors x.yaml --n 4096 --out uq.parquet")
    table = pd.read_parquet(folder / "uq.parquet").set_index("statistic")
    by_material = 3 / 16 * (2 - 2 / 2.1) ** 2
    assert table.value["mean"] == pytest.approx(2.5 + 1.5 / 2.1 + 0.5, abs=0.02)
    assert list(table.parameter["sobol_first"]) == ["material", "n"]
    assert table.value["sobol_first"].iloc[0] == pytest.approx(by_material / (by_material + 1.25), abs=0.02)
    stage(folder, "optimize --model sheet.arrow --training-ranges --maximize sag --out worst.parquet")
    assert list(pd.read_parquet(folder / "worst.parquet").x[0][1:4]) == [1, 0, 0]  # brass


def test_sheets_that_each_lack_a_choice_train_and_test_one_model(folder):
    sheet = sheet_of(folder / "train.parquet")[["L", "material", "n", "cost"]]
    sheet.to_csv(folder / "all.csv", index=False)
    sheet[:40].query("material != 'brass'").to_csv(folder / "first.csv", index=False)
    sheet[:40].query("material == 'brass'").to_csv(folder / "second.csv", index=False)
    columns = "--input material --input n --input L --output cost"
    stage(folder, f"train-auto --data first.csv --data second.csv {columns} --out auto.arrow")
    stage(folder, "predict --model auto.arrow --data all.csv --out predicted.csv")
    assert list(pd.read_csv(folder / "predicted.csv").cost) == pytest.approx(list(sheet.cost), abs=0.02)

    for name in "all", "first":
        columns = f"--vector x={name}.csv --columns x=1-3 --vector y={name}.csv --columns y=cost"
        stage(folder, f"import-data {columns} --out {name}.parquet")
        stage(folder, f"train-baseline --kind gp --data {name}.parquet --input x --output y --out {name}.arrow")
    stage(folder, "predict --model all.arrow --data first.parquet --out predicted.csv")
    want = list(pd.read_csv(folder / "first.csv").cost)
    assert list(pd.read_csv(folder / "predicted.csv").cost) == pytest.approx(want, abs=0.02)
    said = stage(folder, "predict --model first.arrow --data all.parquet --out no.csv", succeeds=False)
    assert "a model knows only the choices that it was trained on" in said


def test_calibrate_gives_the_probabilities_that_weighted_draws_give(folder):
    (folder / "measured.csv").write_text("observable,value,noise\nsag,4.5,0.2\ncost,5.4,0.1\n")
    flags = "--measured measured.csv --held-out test.parquet --chains 2"
    said = stage(folder, f"calibrate --model gp.arrow {flags} --out posterior.parquet")
    draw(folder, PRIORS, "--n 100000 --design halton")
    prior = sheet_of(folder / "params.parquet")
    e = prior.material.map(STIFFNESS)
    sag, cost = prior.W + prior.L / e - prior.n, prior.L + prior.n + e
    weights = np.exp(-(((sag - 4.5) / 0.2) ** 2 + ((cost - 5.4) / 0.1) ** 2) / 2)
    got = sheet_of(folder / "posterior.parquet").material.value_counts(normalize=True)
    assert dict(got) == pytest.approx(dict(weights.groupby(prior.material).sum() / weights.sum()), abs=0.05)
    assert "P(material = cast iron) = " in said
    stage(folder, "aggregate --out report posterior.parquet")
