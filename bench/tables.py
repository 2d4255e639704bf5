"""Summarises measurements and prints them as Markdown."""

import json
from collections import defaultdict
from statistics import geometric_mean

from cases import STANDARD
from processes import ROOT

type Row = dict[str, str | float]

TITLES = {
    "train": "A training step, in ms; the floor is its arithmetic at the processor's peak",
    "predict": "Prediction, in ms a row",
    "latency": "Prediction through the Go API, in ms a row",
    "avx2": "A training step with our AVX2 kernels, against PyTorch with all instructions",
    "gpu": "A training step on a graphics card, in ms",
    "summary": "PyTorch's time over ours",
    "scaling": "Training on more cores: speed over that of one core",
    "memory": "Peak resident memory in training",
    "solver": "The solvers, in CPU ms a sample",
    "overhead": "Time outside a stage's work: start-up, reading, hashing and writing",
    "accuracy": "Time to an accurate model of advection-diffusion",
    "grids": "Field error of a model trained on 33 points",
    "export": "One prediction of an exported model on one core, in µs",
    "gp": "The Gaussian process, on one core",
    "auto": "train-auto on few runs: RMSE over the spread, as a geometric mean over the seeds",
    "coarse": "train-auto with the runs of a coarse solver: RMSE over the spread",
    "mesh": "A training step on meshes, in CPU ms",
    "mesh-size": "Large meshes in 3D, on one core",
}


def summary_rows(results: dict[str, list[Row]]) -> list[Row]:
    ratios = defaultdict(list)
    for section in ("train", "predict", "latency", "avx2", "gpu"):
        for row in results.get(section, []):
            cases = "standard" if row["case"] in STANDARD else "untuned"
            ratios[section, cases, row.get("cores", "")].append(float(row["ratio"]))
    return [
        {
            "section": section,
            "cases": f"{len(values)} {cases}",
            "cores": cores,
            "geometric_mean": geometric_mean(values),
            "lowest": min(values),
        }
        for (section, cases, cores), values in ratios.items()
    ]


def scaling_rows(training: list[Row]) -> list[Row]:
    one_core = {row["case"]: row for row in training if row["cores"] == 1}
    return [
        {
            "case": row["case"],
            "cores": row["cores"],
            "ours": float(base["ours_ms"]) / float(row["ours_ms"]),
            "torch": float(base["torch_ms"]) / float(row["torch_ms"]),
            "same_model_bytes": "yes" if row["model_sha256"] == base["model_sha256"] else "NO",
        }
        for row in training
        if row["cores"] != 1 and (base := one_core.get(row["case"]))
    ]


def cell(value: str | float) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"
    return str(value)


def markdown(section: str, rows: list[Row]) -> str:
    columns = [column for column in rows[0] if column != "model_sha256"]
    lines = [[column.replace("_", " ") for column in columns], ["---"] * len(columns)]
    lines += [[cell(row[column]) for column in columns] for row in rows]
    return f"## {TITLES[section]}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def publish(name: str, results: dict[str, list[Row]]) -> None:
    """Prints the results, and writes them to runs/bench/."""
    report = "\n".join(markdown(section, rows) for section, rows in results.items())
    out = ROOT / "runs" / "bench"
    out.mkdir(parents=True, exist_ok=True)
    (out / f"{name}.json").write_text(json.dumps(results, indent=1) + "\n")
    (out / f"{name}.md").write_text(report)
    print(report)
