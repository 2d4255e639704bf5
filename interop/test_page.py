"""Runs the pages of export-page in Chromium, and the program serve-model, and compares them with predict."""

import json
import signal
import subprocess
import urllib.request

import exports
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from browser import Browser
from guides import ROOT, run

# The others read a field that no prior expands.
SHOWN = [
    case
    for case, (*_, data, inputs, _) in exports.CASES.items()
    if data != "cell" and set(inputs.split()).isdisjoint({"state", "volume"})
]
RESULTS = """%s.map(point => {
  predict(point);
  const nodes = {outside_range: outside};
  for (const {name, node, roles} of views.filter(view => !view.isInput)) {
    nodes[name] = node;
    for (const role in roles) nodes[`${name}_${role}`] = roles[role];
  }
  return Object.fromEntries(Object.entries(nodes).map(([name, node]) => [name, [...engine.values[node]]]));
})"""
MARKUP = "</script><img src=x>sag"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.mark.parametrize("case", SHOWN)
def test_a_page_agrees_with_predict(case, browser, tmp_path, tmp_path_factory):
    trained = exports.train(case, tmp_path_factory.getbasetemp())
    run(tmp_path, "export-page", *trained.models, "--out", "page.html")
    inputs = dict.fromkeys(exports.CASES[case][3].replace("velocity", "z").split())
    points = np.hstack([exports.read(trained.rows, name) for name in inputs])
    browser.open((tmp_path / "page.html").as_uri())
    rows = browser.run(RESULTS % points.tolist())
    browser.open("about:blank")  # which ends its sweeps
    assert set(exports.CASES[case][4].split()) <= set(rows[0]) <= set(pq.read_schema(trained.predicted).names)
    for name in rows[0]:
        trained.check(name, np.array([row[name] for row in rows]))


@pytest.fixture(scope="module")
def beam(tmp_path_factory):
    """The folder of a model of a sheet, with a choice, awkward sizes and markup for a name."""
    folder, rng = tmp_path_factory.mktemp("beam"), np.random.default_rng(1)
    runs = pd.DataFrame({"load": 10 ** rng.uniform(1, 4, 40), "depth": rng.uniform(2e-3, 4e-3, 40)})
    runs["metal"] = rng.choice(["brass", "steel"], 40)
    stiffness = np.where(runs.metal == "steel", 2e11, 1e11)
    runs[MARKUP] = runs.load * 1e-3 / (stiffness * runs.depth**3) * rng.normal(1, 0.02, 40)
    runs.to_csv(folder / "runs.csv", index=False)
    columns = ["--vector=x=runs.csv", "--columns=x=load,depth,metal", "--vector=y=runs.csv", f"--columns=y={MARKUP}"]
    run(folder, "import-data", *columns, "--out=runs.parquet")
    run(folder, "train-baseline", "--kind=gp", "--data=runs.parquet", "--input=x", "--output=y", "--out=model.arrow")
    return folder


def test_the_controls_change_what_is_shown(beam, browser):
    run(beam, "export-page", "--model=model.arrow", "--out=page.html")
    browser.open((beam / "page.html").as_uri(), width=390)

    def text(selector):
        return browser.run(f"document.querySelector('{selector}').textContent")

    def enter(control, value, event):
        browser.run(f"byId('{control}').value = '{value}'; byId('{control}').dispatchEvent(new Event('{event}'))")
        browser.settle()

    assert text("#numbers figcaption") == MARKUP
    assert "Near the runs" in text("#sign")
    assert browser.run("[...document.querySelectorAll('main, aside')].every(e => e.scrollWidth <= e.clientWidth)")
    first, picture = text("output"), "document.querySelector('.plots canvas').toDataURL()"
    before = browser.run(picture)
    browser.drag("[type=range]", 0.5, 0.75)
    assert float(text("output")) > 2 * float(first)
    assert browser.run(picture) != before

    enter("parameter-2", "steel", "input")
    setting = browser.run("[0, 1, 2].map(i => byId(`parameter-${i}`).value)")
    (beam / "new.csv").write_text("load,depth,metal\n" + ",".join(setting) + "\n")
    run(beam, "predict", "--model=model.arrow", "--data=new.csv", "--out=predicted.csv")
    want = pd.read_csv(beam / "predicted.csv").iloc[0]
    assert float(text("output")) == pytest.approx(want[MARKUP], rel=1e-3)
    bounds = [float(bound) for bound in text("#numbers small").removeprefix("90% bar: ").split(" to ")]
    assert bounds == pytest.approx([want[f"{MARKUP}_lower"], want[f"{MARKUP}_upper"]], rel=1e-2)

    enter("parameter-1", 0.02, "change")
    assert "Far from the data" in text("#sign")
    assert "depth" in text("#sign")
    browser.run("byId('reset').click()")
    browser.settle()
    assert (text("output"), text("#sign")[0]) == (first, "✓")


def test_awkward_numbers_show_their_changes_and_the_start_is_near_the_data(browser, tmp_path):
    rng = np.random.default_rng(1)
    runs = pd.DataFrame(rng.dirichlet([4, 4, 4], 60), columns=["tin", "zinc", "lead"])
    runs["ribs"], runs["pitch"] = rng.integers(2, 7, 60), 1e6 + rng.uniform(-1, 1, 60)
    runs["tone"] = runs.pitch + 0.1 * runs.tin * runs.ribs
    runs.to_csv(tmp_path / "runs.csv", index=False)
    run(tmp_path, "train-auto", "--data=runs.csv", "--input=1-5", "--output=tone", "--out=model.arrow")
    run(tmp_path, "export-page", "--model=model.arrow", "--no-error-bars", "--out=page.html")
    browser.open((tmp_path / "page.html").as_uri(), width=320)
    browser.run("new Promise(done => setInterval(() => swept.some(p => p.isStale) || done(), 20))")
    assert "Near the runs" in browser.run("byId('sign').textContent")
    assert browser.run("byId('parameter-3').step") == "1"
    tin, _, _, ribs, pitch = browser.run("[0, 1, 2, 3, 4].map(i => byId(`parameter-${i}`).valueAsNumber)")
    shown = float(browser.run("document.querySelector('output').textContent"))
    assert shown == pytest.approx(pitch + 0.1 * tin * ribs, abs=0.005, rel=0)
    assert browser.run("[...document.querySelectorAll('figure, input')].every(e => e.scrollWidth <= e.clientWidth)")


def test_the_server_agrees_with_predict_shows_the_page_and_stops(browser, tmp_path_factory):
    trained = exports.train("ensemble", tmp_path_factory.getbasetemp())
    command = [ROOT / "bin" / "serve-model", *trained.models, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            rows = [
                json.load(direct.open(f"{url}/Evaluate", json.dumps({"name": "checked", "input": [x]}).encode()))
                for x in exports.read(trained.rows, "offset").tolist()
            ]
            for i, name in enumerate(["scalar", "scalar_std", "outside_range"]):
                trained.check(name, np.array([row["output"][i] for row in rows]))
            browser.open(url)
            assert browser.run("document.querySelectorAll('[type=range]').length") == 2
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
