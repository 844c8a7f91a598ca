"""The studies: their pipeline, with every model shrunk to a few updates, and their verdicts, on made-up results."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from nmt.base.text import Languages
from nmt.cli.init import init
from nmt.report.studies import decoding, modelling, training
from nmt.report.studies.lab import Lab
from stages import plan, study, train
from tests.support import run, shrink

SOURCES = [" ".join(f"s{line}w{word}" for word in range(4 + line // 2)) for line in range(40)]
RIGHT = [line.replace("s", "t") for line in SOURCES]
HALF = [" ".join(line.split()[: max(4, len(line.split()) // 2)]) for line in RIGHT]
WORSE_WHEN_LONG = [" ".join(line.split()[:6]) for line in RIGHT]


def test_each_study_gives_a_figure_and_findings(tmp_path, monkeypatch):
    init(folder := tmp_path / "experiment")
    shrink(folder)
    monkeypatch.chdir(folder / "studies")
    params = YAML().load(Path("params.yaml"))
    for entry in params["models"].values():
        entry.update(width=16, max_steps=3, pairs=200, validate_every=100.0)
    params["models"]["attention"].update(max_steps=60, pairs=2000, learning_rate=0.03, batch={"tokens": 512})
    for entry in params["students"].values():
        entry.update(max_steps=1)
    YAML().dump(params, Path("params.yaml"))

    # DVC runs the stages of one model. As processes, all of them would take minutes.
    run("dvc", "repro", "batch", cwd=folder)
    log = run("dvc", "repro", "train@attention", env={"PYTHONPATH": str(folder)}).stdout
    assert re.findall(r"Running stage '(.*)'", log) == ["data", "plan", "train@attention"]
    for section in ("models", "students"):
        for name in params[section].keys() - {"attention"}:
            if section == "students":
                plan.main(f"{section}.{name}")
            train.main(name)
    monkeypatch.setattr(decoding, "EXACT_SENTENCES", 3)
    study.main()
    run("dvc", "commit", "--force")  # fails if a declared output or dependency is missing
    assert "Running stage" not in run("nmt", "studies", cwd=folder).stdout

    report = (folder / "reports/studies/README.md").read_text(encoding="utf-8")
    figures = re.findall(r"\]\((\w+\.png)\)\n\n- \*\*(?:Held|Failed|Ahead|Behind|Not shown)", report)
    assert sorted(figures) == sorted(path.name for path in (folder / "reports/studies").glob("*.png"))
    assert len(figures) == 8
    assert re.search(r"\*\*Held.\*\* Padding is", report)


class MadeUpLab(Lab):
    def __init__(self, outputs=None, logs=None, models=None):
        self.sources, self.references, self.languages = SOURCES, RIGHT, Languages("en", "de")
        self.outputs, self.logs, self.models = outputs, logs, models
        self.further = {}

    def log(self, model):
        return self.logs[model]

    def translations(self, *models):
        return {model: self.outputs[model] for model in models}

    def translator(self, *models, method=None):
        proven = [SimpleNamespace(text="", finished=True)]
        return SimpleNamespace(method=method, search=lambda lines, **_: [proven] * len(lines))

    def translate(self, translator, **options):
        return self.outputs(options) if options else self.outputs[translator.method]


def verdicts(outcome):
    return [match[1] for text in outcome.findings if (match := re.match(r"\*\*(.*?)\.\*\*", text))]


def curve(*points):
    keys = "seconds", "val_loss", "val_bleu"
    return {"points": [dict(zip(keys, point, strict=False), step=step) for step, point in enumerate(points, 1)]}


def test_a_claim_holds_fails_or_is_not_shown():
    lab = MadeUpLab({"elman": HALF, "gru": RIGHT, "lstm": HALF, "two-layers": SOURCES, "two-directions": RIGHT})
    assert verdicts(modelling.cells(lab)) == ["Ahead", "Not shown", "Behind", "Ahead"]
    lab.further = {name: [[*lines[:-1], ""]] * 2 for name, lines in lab.outputs.items()}
    assert verdicts(modelling.cells(lab)) == ["Held", "Not shown", "Failed", "Held"]


@pytest.mark.parametrize(
    ("attending", "plain", "wanted"),
    [(RIGHT, WORSE_WHEN_LONG, ["Held", "Ahead"]), (WORSE_WHEN_LONG, RIGHT, ["Failed", "Behind"])],
)
def test_attention(attending, plain, wanted):
    assert verdicts(modelling.attention(MadeUpLab({"attention": attending, "no-attention": plain}))) == wanted


def test_a_regime_is_judged_at_its_best_rate_by_time():
    logs = {
        "mini-slow": curve((9, 4.0)),
        "mini-fast": curve((2, 3.5), (4, 2.5), (6, 2.0)),
        "online": curve((5, 3.0), (7, 3.1)),
        "batch": curve((3, 2.4)),
    }
    regimes = {"mini-slow": "minibatch", "mini-fast": "minibatch", "online": "online", "batch": "batch"}
    models = {name: {"regime": regime, "learning_rate": rate} for rate, (name, regime) in enumerate(regimes.items())}
    outcome = training.regimes(MadeUpLab(logs=logs, models=models))
    assert verdicts(outcome) == ["Held", "Failed"]
    assert "minibatch 1 (of 0, 1)" in outcome.findings[-1]


def test_sorting():
    logs = {"sorted": {"padding": 0.1, "seconds": 9}, "unsorted": {"padding": 0.5, "seconds": 8}}
    assert verdicts(training.sorting(MadeUpLab(logs=logs))) == ["Held", "Failed"]


@pytest.mark.parametrize(("last_bleu", "wanted"), [(5, "Held"), (15, "Failed")])
def test_measures(last_bleu, wanted):
    logs = dict.fromkeys((*training.CELL_MODELS, "no-attention", "twin"), curve())
    lab = MadeUpLab({"attention": RIGHT, "no-attention": WORSE_WHEN_LONG}, logs)
    logs["attention"] = curve((1, 3.0, 10), (2, 2.0, last_bleu))
    assert verdicts(training.measures(lab)) == [wanted, "Failed", "Held"]


def test_risk():
    outputs = {"attention": SOURCES, "more-likelihood": RIGHT, "minimum-risk": HALF}
    assert verdicts(training.risk(MadeUpLab(outputs, dict.fromkeys(outputs, curve((1, 2.0)))))) == ["Ahead", "Behind"]


def test_search():
    def outputs(options):
        if "search" in options:
            return {"greedy": HALF, "sample": RIGHT}[options["search"]]
        return HALF if options["beam"] == 50 and options["length"] != "normalize" else RIGHT

    assert verdicts(decoding.search(MadeUpLab(outputs))) == ["Held", "Failed", "Held", "Held", "Not shown", "Held"]


def test_ensembles_are_held_to_their_better_member(monkeypatch):
    monkeypatch.setattr(modelling.Model, "load", lambda folder: modelling.Model(*[None] * 4, origin=folder.name))
    monkeypatch.setattr(modelling, "average", lambda *_: "average")
    monkeypatch.setattr(modelling, "average_snapshots", lambda *_, **__: "snapshots")
    monkeypatch.setattr(modelling, "TorchEngine", lambda models: models[0])
    monkeypatch.setattr(modelling, "Translator", lambda name: SimpleNamespace(method=name))
    outputs = {"attention": WORSE_WHEN_LONG, "twin": HALF, "linear": RIGHT, "log-linear": HALF}
    lab = MadeUpLab(outputs | {"average": SOURCES, "snapshots": SOURCES})
    assert verdicts(modelling.ensembles(lab)) == ["Held", "Not shown", "Held", "Failed"]
