"""Times the last commit against a release, back to back. Each runs in a fresh clone, in this environment.

Run `python -m bench.release [PART...]`. `search` and `updates` need the clones that `default` leaves.
"""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Annotated

import typer
from ruamel.yaml import YAML
from tabulate import tabulate

from bench.harness import ROOT, WORK, forget_training, measure
from nmt.base.files import read_json
from nmt.console.entry import run_command

RELEASE = "18058d7"
CLONES = {RELEASE: WORK / "release/old", "HEAD": WORK / "release/new"}
OLD = CLONES[RELEASE]
ROUNDS, UPDATES, MANY_MODELS, TIMED_STAGES = 3, 60, 40, 5
PYTHON, DVC = [sys.executable], [sys.executable, "-m", "dvc"]
# This script prints the seconds of one search. It must run with the code of either side.
SEARCH = """
import sys, time, warnings
from nmt.console.entry import tune_process
tune_process(False)
import torch  # before the clock starts, as CTranslate2 hands it a few lines
from nmt import Translator
warnings.simplefilter("ignore")
folder, engine, protect = sys.argv[1:]
translator = Translator.load(f"{folder}/models/transformer", engine=engine, device="cpu")
lines = open(f"{folder}/data/clean/val.en", encoding="utf-8").read().splitlines()
translator.translate(["Hello {name}"] * 2, protect=protect == "True")
start = time.perf_counter()
translator.translate(lines, protect=protect == "True")
print(time.perf_counter() - start)
"""
# This script does the work of `dvc repro` in one process, which is faster. Only the lock file is wanted.
LOCK = """
import contextlib, runpy, sys, networkx, dvc.repo
for stage in networkx.dfs_postorder_nodes(dvc.repo.Repo().index.graph):
    _, _, module, *sys.argv[1:] = stage.cmd.split()
    with contextlib.suppress(SystemExit):
        runpy.run_module(module, run_name="__main__")
dvc.repo.Repo().commit(force=True)
"""

Figures = Iterator[tuple[str, float]]


def default(clone: Path) -> Figures:
    """Times the default `dvc repro`, and then an experiment that changes only the beam."""
    (clone / "dvc.lock").unlink()
    (clone / "data/own").mkdir(exist_ok=True)
    run = measure([*DVC, "repro"], clone)
    yield from (("the default run, seconds", run.seconds), ("its largest process, MB", run.megabytes))
    scores = read_json(clone / "reports/metrics.json")
    chosen = max(scores, key=lambda system: scores[system]["val_bleu"])
    yield "its test BLEU, of the best system on val", scores[chosen]["bleu"]
    _commit(clone)
    yield "dvc exp run -S beam=10, seconds", measure([*DVC, "exp", "run", "-S", "beam=10"], clone).seconds
    measure(["git", "checkout", "--force", "HEAD"], clone)
    measure([*DVC, "checkout", "--force"], clone)


def smoke(clone: Path) -> Figures:
    """Times `dvc repro` with the smoke recipe."""
    yield "the smoke recipe, seconds", measure([*DVC, "repro"], _smoke_folder(clone, "smoke")).seconds


def search(clone: Path) -> Figures:
    """Times beam search with the release's default Transformer on its validation set."""
    for engine, protect in (("torch", True), ("torch", False), ("ctranslate2", True), ("ctranslate2", False)):
        seconds = measure([*PYTHON, "-c", SEARCH, OLD, engine, protect], clone).output
        yield f"beam 5 by {engine}, {'protected' if protect else 'raw'}, seconds", float(seconds)


def updates(clone: Path) -> Figures:
    """Times some updates of the release's default Transformer, on its batches, with this clone's `train` stage."""
    folder = clone.with_name(f"{clone.name}-updates")
    for name in ("nmt", "stages"):
        shutil.copytree(clone / name, folder / name, dirs_exist_ok=True)
    shutil.copytree(OLD / "data", folder / "data", dirs_exist_ok=True)
    model = YAML().load(OLD / "params.yaml")["models"]["transformer"] | {"max_steps": UPDATES, "epochs": 1}
    YAML().dump(dict(YAML().load(OLD / "params.yaml")) | {"models": {"timed": model}}, folder / "params.yaml")
    forget_training(folder)
    measure([*PYTHON, "-m", "stages.train", "timed"], folder)
    yield f"{UPDATES} updates, seconds", read_json(folder / "logs/train/timed/run.json")["seconds"]


def stages(clone: Path) -> Figures:
    """Times what DVC adds to each stage, once its lock file is at its longest."""
    folder = _smoke_folder(clone, "many")
    params = dict(YAML().load(clone / "params.yaml")) | {"corpus": YAML().load(folder / "params.yaml")["corpus"]}
    models = {f"m{number}": {"arch": "rnn", "width": 8, "max_steps": 1, "pairs": 50} for number in range(MANY_MODELS)}
    params["decode"].update(max_length=2, protect=False)
    YAML().dump(params | {"models": models, "ensembles": {}}, folder / "params.yaml")
    measure([*PYTHON, "-c", LOCK], folder)
    names = list(models)[:TIMED_STAGES]  # each is run by DVC and then by hand, and does the same work both times
    forced = measure([*DVC, "repro", "--force", "--single-item", *(f"train@{name}" for name in names)], folder)
    idle = measure([*DVC, "repro", "--single-item", f"train@{names[0]}"], folder)
    own = sum(measure([*PYTHON, "-m", "stages.train", name], folder).seconds for name in names)
    yield f"DVC for each stage with {MANY_MODELS} models, seconds", (forced.seconds - idle.seconds - own) / len(names)


def tests(clone: Path) -> Figures:
    """Times pytest, as this clone's Makefile runs it."""
    lines = (clone / "Makefile").read_text().splitlines()
    [line] = (line for line in lines if "$(ACTIVE) python -m pytest --" in line)  # the one that names no folder
    yield "the tests, seconds", measure([*PYTHON, *line.split()[2:]], clone).seconds


def _smoke_folder(clone: Path, name: str) -> Path:
    """Makes a new experiment folder with the smoke recipe and this clone's code."""
    folder = clone.with_name(f"{clone.name}-{name}")
    shutil.rmtree(folder, ignore_errors=True)
    measure([*PYTHON, "-m", "nmt", "init", folder, "--recipe", "smoke"], clone)
    return folder


def _commit(folder: Path) -> None:
    measure(["git", "add", "--all"], folder)
    measure(["git", "-c", "user.name=nmt", "-c", "user.email=nmt@localhost", "commit", "-m", "Results"], folder)


PARTS: dict[str, Callable[[Path], Figures]] = {
    part.__name__: part for part in (default, search, updates, smoke, stages, tests)
}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(PARTS)}; all unless given.")] = None,
    only: Annotated[str | None, typer.Option(help=f"{RELEASE} or HEAD; the other's last figures stand.")] = None,
) -> None:
    """Print both sides' figures and their ratio. Short parts take turns, and give their medians."""
    sides, record = [only] if only else list(CLONES), WORK / "release/figures.json"
    figures: dict[str, dict[str, float]] = read_json(record) if record.exists() else {}
    for part in parts or PARTS:
        for revision in sides:
            if part == "default" or not CLONES[revision].exists():
                shutil.rmtree(CLONES[revision], ignore_errors=True)
                measure(["git", "clone", "--quiet", ROOT, CLONES[revision]], ROOT)
                measure(["git", "checkout", "--quiet", "-B", "timed", revision], CLONES[revision])
        rounds = range(ROUNDS if part in ("search", "updates") else 1)
        results = [(revision, dict(PARTS[part](CLONES[revision]))) for _ in rounds for revision in sides]
        for revision, own in results:
            for label in own:
                values = (measured[label] for side, measured in results if side == revision)
                figures.setdefault(label, {})[revision] = median(values)
        record.write_text(json.dumps(figures, indent=2))
    rows = [
        (label, *map(own.get, CLONES), own[RELEASE] / own["HEAD"] if len(own) > 1 else None)
        for label, own in figures.items()
    ]
    print(tabulate(rows, ("", *CLONES, "Ratio"), "pipe", floatfmt=".2f"))


if __name__ == "__main__":
    run_command(main)
