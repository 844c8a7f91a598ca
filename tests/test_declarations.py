"""dvc.yaml must declare all the code that a stage imports and every parameter it reads. Imports point one way."""

import ast
import importlib
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from nmt.cli.init import TEMPLATE_FILES
from nmt.experiment import params
from tests.support import ROOT, set_params


def stages_of(folder):
    return {
        name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(folder / "dvc.yaml")["stages"].items()
    }


STAGES = stages_of(ROOT)
KEYS = {"train": "plain", "decode": "plain", "ensemble": "linear"}


def imports(path):
    """The project's modules that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = getattr(node, "module", "")
            for name in (base, *(f"{base}.{alias.name}".lstrip(".") for alias in node.names)):
                if (found := ROOT / f"{name.replace('.', '/')}.py").is_file():
                    yield found


def closure(path):
    found = [path]
    for each in found:
        found.extend(set(imports(each)) - set(found))
    return found


@pytest.mark.parametrize("folder", [ROOT, ROOT / "studies"], ids=["main", "studies"])
def test_every_imported_module_is_a_dep(folder):
    for name, stage in stages_of(folder).items():
        deps = [(folder / dep).resolve() for dep in stage["deps"]]
        modules = closure(ROOT / f"{stage['cmd'].split()[2].replace('.', '/')}.py")
        assert len(modules) > 1
        assert [path for path in modules if not any(map(path.is_relative_to, deps))] == [], name


@pytest.mark.parametrize("name", [name for name, stage in STAGES.items() if stage["params"] != [{"params.yaml": None}]])
def test_a_stage_runs_on_the_parameters_it_declares(finished, monkeypatch, name):
    set_params({"train.max_steps": 1})
    whole, declared = params.load_all(), {}
    for key in STAGES[name]["params"]:
        top, _, inner = key.replace("${key}", KEYS.get(name, "")).partition(".")
        declared[top] = {inner: whole[top][inner]} if inner else whole[top]
    monkeypatch.setattr(params, "load_all", lambda: declared)
    importlib.import_module(f"stages.{name}").main(*([KEYS[name]] if name in KEYS else []))
    assert all(Path(out.replace("${key}", KEYS.get(name, ""))).exists() for out in STAGES[name]["outs"])


@pytest.mark.parametrize(
    "edited", ["search/beam.py", "search/length.py", "search/settings.py", "ensembles/settings.py"]
)
def test_training_does_not_depend_on_decoding_code(edited):
    assert not any(map(Path("nmt", edited).is_relative_to, STAGES["train"]["deps"]))


def test_imports_between_the_parts_form_no_cycle():
    def part(path):
        return "/".join(path.relative_to(ROOT).parts[:2])

    graph = {}
    for path in (ROOT / "nmt").rglob("*.py"):
        graph.setdefault(part(path), set()).update({part(each) for each in imports(path)} - {part(path)})
    order = list(TopologicalSorter(graph).static_order())
    assert not [name for name in order if name.startswith("stages")]


def test_the_wheel_carries_what_init_copies():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert set(build["targets"]["wheel"]["force-include"]) == {*TEMPLATE_FILES, "recipes"}
