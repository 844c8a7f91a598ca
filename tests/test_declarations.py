"""dvc.yaml must declare the code that a stage imports and the parameters it reads: no fewer, and no more."""

import importlib
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from nmt.base import params
from nmt.cli.template import CODE_FILES, USER_FILES
from tests.declarations import PIPELINES, ROOT, code_of, file_of, modules_in
from tests.support import set_params


def stages_of(path):
    return {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(path)["stages"].items()}


STAGES = stages_of(ROOT / "dvc.yaml")


def declared_code(stage, folder=ROOT):
    code = [(folder / dep).resolve() for dep in stage["deps"] if dep.removeprefix("../").startswith(("nmt", "stages"))]
    return set().union(*map(modules_in, code))


@pytest.mark.parametrize("path", PIPELINES, ids=["main", "studies"])
def test_a_stage_depends_on_exactly_the_code_that_it_imports(path):
    for name, stage in stages_of(path).items():
        imported = code_of(file_of(stage["cmd"].split()[2]))
        assert len(imported) > 1
        assert declared_code(stage, path.parent) == imported, f"{name}: run `python -m tests.declarations`"


@pytest.mark.parametrize("stage", ["train", "train-student"])
@pytest.mark.parametrize("part", ["search", "corpus", "ensembles", "translation", "report", "markup", "cli"])
def test_training_depends_on_no_reader_and_no_search(stage, part):
    assert modules_in(ROOT / "nmt" / part)
    assert not declared_code(STAGES[stage]) & modules_in(ROOT / "nmt" / part)


@pytest.mark.parametrize(
    ("stage", "key"),
    [
        ("download", ""),
        ("download-data", "farm"),
        ("testset", "twice"),
        ("clean", ""),
        ("tokenize", ""),
        ("batch", ""),
        ("train", "plain"),
        ("train-student", "tuned"),
        ("synthesize", "back"),
        ("sift", "back"),
        ("ensemble", "loglinear"),
        ("decode", "plain"),
        ("outside", "dictionary"),
    ],
)
def test_a_stage_reads_exactly_the_parameters_that_it_declares(whole_copy, monkeypatch, stage, key):
    set_params({"train.max_steps": 1})
    read, raw = set(), params.raw
    monkeypatch.setattr(params, "raw", lambda key: read.add(key) or raw(key))
    importlib.import_module(STAGES[stage]["cmd"].split()[2]).main(*filter(None, [key]))

    def filled(texts):
        return {text.replace("${key}", key).replace("${item.system}", key) for text in texts}

    # A student's plan builds on its parent's, whose folder it depends on.
    assert read - {"models.attention"} == filled(STAGES[stage]["params"])
    assert all(Path(out).exists() for out in filled(STAGES[stage]["outs"]))


def test_the_wheel_carries_what_init_copies():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    template = {source for source, place in build["targets"]["wheel"]["force-include"].items() if "_template" in place}
    assert template == {*CODE_FILES, *USER_FILES, "recipes", "docs"}
