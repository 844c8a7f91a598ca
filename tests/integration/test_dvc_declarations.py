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
from nmt.pipeline import measuring
from nmt.pipeline.runs import plan as training
from nmt.translation.kinds.table import KINDS
from nmt.translation.loading import CTRANSLATE2_ENGINE
from tests.support import ROOT, contents, set_params


def stages_of(path):
    return {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(path)["stages"].items()}


STAGES = stages_of(ROOT / "dvc.yaml")
ALL_STAGES = STAGES | {f"studies: {name}": stage for name, stage in stages_of(ROOT / "studies/dvc.yaml").items()}
BY_FOLDER = {name: stage for name, stage in ALL_STAGES.items() if any("nmt/" in dep for dep in stage["deps"])}
# The modules of nmt.pipeline that a planned stage may import without depending on them. What they decide is in its
# plan, which is made again after any edit, and where a job runs changes no output.
PLAN_READERS = {
    "stages.train": ["models", "training_jobs"],
    "stages.measure": ["measuring", "metrics", "revisions"],
}


def declared_folders(stage):
    return {dep.partition("nmt/")[2] for dep in stage["deps"] if "nmt/" in dep}


def has_plan(stage):
    return any(re.fullmatch(r"data/plans/(?!own).*/.*\.json", dep) for dep in stage["deps"])


def plug_ins():
    """The classes that are imported by their names, each with a module that uses it."""
    yield "nmt.translation.loading", CTRANSLATE2_ENGINE
    for kind in KINDS:
        yield "nmt.translation.kinds.table", kind.named_model
        yield "stages.train", kind.plan


@pytest.fixture(scope="module")
def graph():
    graph = grimp.build_graph("nmt", "stages", cache_dir=None, exclude_type_checking_imports=True)
    for importer, plug_in in plug_ins():
        graph.add_import(importer=importer, imported=plug_in.partition(":")[0])
    return graph


@pytest.mark.parametrize("name", BY_FOLDER)
def test_a_costly_stage_depends_on_exactly_the_folders_that_it_imports(graph, name):
    stage = BY_FOLDER[name]
    script = stage["cmd"].split()[2]
    plan_readers = {f"nmt.pipeline.{module}" for module in PLAN_READERS[script]} if has_plan(stage) else set()
    assert plan_readers <= graph.find_modules_directly_imported_by(script)

    def is_spared(module):
        """DVC turns off the next stage that a command runs by hand, and the console writes no output."""
        return module.startswith(("stages", "nmt.console")) or module in plan_readers

    found = [script]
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


@pytest.mark.parametrize("name", [name for name in BY_FOLDER if name in STAGES])
def test_a_plan_holds_the_code_that_dvc_watches(name):
    """With more, the report would refuse an output that DVC takes to be up to date. With less, it could be stale."""
    script = STAGES[name]["cmd"].split()[2]
    module = {"stages.train": training, "stages.measure": measuring}.get(script) or importlib.import_module(script)
    assert list(module.CODE) == [dep for dep in STAGES[name]["deps"] if dep.startswith(("nmt", "stages"))]


def test_an_edit_of_the_prompt_trains_nothing_again():
    watched = [ROOT / "nmt" / part for part in declared_folders(STAGES["train"])]
    for name in ("default_prompt.txt", "prompt.py"):
        path = ROOT / "nmt/backends/endpoint" / name
        assert path.is_file() and not any(map(path.is_relative_to, watched))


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
    listed = [output for kind in ("outs", "plots", "metrics") for output in stage.get(kind, [])]
    return [Path(output if isinstance(output, str) else next(iter(output))) for output in listed]


ONE_OF_EACH = """check download clean tokenize batch plan train@plain ensemble decode testset@twice download-data@farm
    synthesize@back clean-synthetic@back plan-student@tuned train-student@tuned plan-metric@length measure@length
    report"""


@pytest.mark.parametrize("name", ONE_OF_EACH.split())
def test_a_stage_writes_its_outputs_and_nothing_else_and_reads_only_its_keys(whole_copy, monkeypatch, name):
    set_params({"train.max_steps": 1})
    if name.endswith("@length"):
        set_params({"metrics.length.command": ["awk", "{print length}", "{output}"]})
    stage = resolved(name)
    for path in [*outputs(stage), Path(".resume")]:
        remove(path)
    before = contents(Path())
    keys = stage.get("params", [])
    sees_all_keys = {"params.yaml": None} in keys or "data/plans/systems.json" in stage["deps"]
    if not (has_plan(stage) or sees_all_keys):
        # It is shown only its keys, and the bare names of the entries, which the folders that it depends on list.
        whole = params.load_all()
        shown = {
            key: {entry: {} for entry in whole[key]} for key in ("models", "students", "data", "synthetic", "tests")
        }
        for key in filter(lambda key: isinstance(key, str), keys):
            section, _, entry = key.partition(".")
            shown[section] = shown.get(section, {}) | {entry: whole[section][entry]} if entry else whole[section]
        monkeypatch.setattr(params, "load_all", lambda: shown)
    call(stage["cmd"])
    assert [path for path in outputs(stage) if not path.exists()] == []
    written = [path for path, content in contents(Path()).items() if before.get(path) != content]
    assert [path for path in written if not any(map(path.is_relative_to, [*outputs(stage), ".resume"]))] == []
