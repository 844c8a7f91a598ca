"""dvc.yaml must declare the code that a stage imports, the keys that it reads and the files that it writes."""

import importlib
import re
from pathlib import Path

import grimp
import pytest
import typer
from dvc.parsing import DataResolver
from dvc.repo import Repo
from ruamel.yaml import YAML

from nmt.base import params
from nmt.base.files import remove
from nmt.pipeline.runs import plan as training
from nmt.scoring.sentence_metrics import measuring
from nmt.translation import plan as translation
from nmt.translation.kinds.table import KINDS
from nmt.translation.loading import CTRANSLATE2_ENGINE
from tests.support import ROOT, contents, set_params


def stages_of(path):
    return {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(path)["stages"].items()}


STAGES = stages_of(ROOT / "dvc.yaml")
ALL_STAGES = STAGES | {f"studies: {name}": stage for name, stage in stages_of(ROOT / "studies/dvc.yaml").items()}
BY_FOLDER = {name: stage for name, stage in ALL_STAGES.items() if any("nmt/" in dep for dep in stage["deps"])}


def declared_folders(stage):
    return {dep.partition("nmt/")[2] for dep in stage["deps"] if "nmt/" in dep}


def has_plan(stage):
    return any(re.fullmatch(r"data/plans/(?!own).*\.json", dep) for dep in stage["deps"])


def plug_ins():
    """The classes that are imported by their names, each with a module that uses it."""
    yield "nmt.translation.loading", CTRANSLATE2_ENGINE
    for kind in KINDS:
        yield "nmt.translation.kinds.table", kind.named_model
        yield "stages.train", kind.plan


@pytest.fixture(scope="module")
def graph():
    graph = grimp.build_graph("nmt", "stages", cache_dir=None, exclude_type_checking_imports=True)
    # The pipeline gives a translator the terms and the memory of its plan, and no file to read.
    graph.remove_import(importer="nmt.translation.protection.lines", imported="nmt.data.corpus.glossary")
    graph.remove_import(importer="nmt.translation.translator", imported="nmt.translation.memory.reading")
    for importer, plug_in in plug_ins():
        graph.add_import(importer=importer, imported=plug_in.partition(":")[0])
    return graph


@pytest.mark.parametrize("name", BY_FOLDER)
def test_a_costly_stage_depends_on_exactly_the_folders_that_it_imports(graph, name):
    stage = BY_FOLDER[name]
    # DVC turns off the next stage that a command runs by hand, and a plan holds all that nmt.pipeline decides.
    spared = ("stages", "nmt.console", *["nmt.pipeline"] * has_plan(stage))

    def is_spared(module):
        trains = "stages.train" in stage["cmd"] and module.startswith("nmt.pipeline.runs")
        return module.startswith(spared) and not trains

    found = [script := stage["cmd"].split()[2]]
    for importer in found:
        imported = graph.find_modules_directly_imported_by(importer)
        found += [module for module in imported if module not in found and not is_spared(module)]
    paths = [Path(*module.split(".")[1:]) for module in found[1:]]
    folders = {folder.removesuffix(".py") for folder in declared_folders(stage)}
    assert [path for path in paths if not any(map(path.is_relative_to, folders))] == []
    assert [folder for folder in folders if not any(path.is_relative_to(folder) for path in paths)] == []
    assert any(dep.endswith(f"{script.replace('.', '/')}.py") for dep in stage["deps"])


def test_the_other_stages_depend_on_all_the_code():
    for name in ALL_STAGES.keys() - BY_FOLDER.keys():
        deps = {dep.removeprefix("../") for dep in ALL_STAGES[name]["deps"]}
        assert {"nmt", "stages"} <= deps or ALL_STAGES[name].get("always_changed"), name


def test_a_save_is_named_after_the_code_that_dvc_watches():
    assert set(training.CODE) == declared_folders(STAGES["train"])
    assert set(translation.CODE) == declared_folders(STAGES["synthesize"])
    assert set(measuring.CODE) == declared_folders(STAGES["measure"])


def resolved(name):
    """The stage as DVC expands it for the experiment in this folder."""
    Path("data/own-files.json").write_bytes((ROOT / "data/own-files.json").read_bytes())
    with Repo.init(no_scm=True, force=True) as repo:
        return DataResolver(repo, repo.root_dir, YAML(typ="safe").load(ROOT / "dvc.yaml")).resolve_one(name)[name]


def call(command):
    """Run a stage's command in this process."""
    _, _, script, *arguments = command.split()
    (app := typer.Typer()).command()(importlib.import_module(script).main)
    app(arguments, standalone_mode=False)


def outputs(stage):
    listed = [each for kind in ("outs", "plots", "metrics") for each in stage.get(kind, [])]
    return [Path(each if isinstance(each, str) else next(iter(each))) for each in listed]


ONE_OF_EACH = """check plan-corpus download clean tokenize batch plan train@plain ensemble@loglinear plan-decode
    decode@plain testset@twice plan-data@farm download-data@farm plan-synthetic@back synthesize@back
    clean-synthetic@back plan-student@tuned train-student@tuned decode-test@plain-twice decode-data-student@tuned-farm
    outside@dictionary plan-metric@length measure@length report"""


@pytest.mark.parametrize("name", ONE_OF_EACH.split())
def test_a_stage_writes_its_outputs_and_nothing_else_and_reads_only_its_keys(whole_copy, monkeypatch, name):
    set_params({"train.max_steps": 1})
    if name.endswith("@length"):
        set_params({"metrics.length.command": ["awk", "{print length}", "{output}"]})
    stage = resolved(name)
    for path in outputs(stage):
        remove(path)
    before = contents(Path())
    keys = stage.get("params", [])
    if not has_plan(stage) and {"params.yaml": None} not in keys:
        # It is shown only its keys, and the bare names of the entries, which the folders that it depends on list.
        whole = params.load_all()
        shown = {key: {each: {} for each in whole[key]} for key in ("models", "students", "data", "synthetic", "tests")}
        for key in filter(lambda key: isinstance(key, str), keys):
            section, _, entry = key.partition(".")
            shown[section] = shown.get(section, {}) | {entry: whole[section][entry]} if entry else whole[section]
        monkeypatch.setattr(params, "load_all", lambda: shown)
    call(stage["cmd"])
    assert [path for path in outputs(stage) if not path.exists()] == []
    written = [path for path, content in contents(Path()).items() if before.get(path) != content]
    assert [path for path in written if not any(map(path.is_relative_to, [*outputs(stage), ".resume"]))] == []
