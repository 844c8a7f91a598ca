"""Each YAML example of the manual passes the checks of params.yaml, when it is added to the default file."""

import re
import shutil
from pathlib import Path
from textwrap import dedent

import pytest
from ruamel.yaml import YAML

from nmt import NmtError
from nmt.base.files import write_json, write_lines
from nmt.models import architectures
from nmt.pipeline import checks
from nmt.pipeline.jobs.cluster import read_cluster
from nmt.pipeline.own_files import named_files
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # such as that an example's set is in no model's data

OWN_ARCHITECTURE = ROOT / "docs/own-architecture.md"
EXAMPLES = [
    pytest.param(dedent(example), id=f"{page.stem}-{number}")
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    for number, example in enumerate(re.findall(r"```yaml\n(.*?) *```", page.read_text(encoding="utf-8"), re.DOTALL), 1)
]
# Entries that the text around the examples introduces. One is added only if an example uses its name.
INTRODUCED = {
    "base": ("models", {"arch": "transformer", "seeds": [1, 2]}),
    "backward": ("models", {"arch": "transformer", "reverse": True}),
    "django": ("data", {"name": "django"}),
}


@pytest.fixture(autouse=True)
def folder(barely_trained, tmp_path, monkeypatch):
    """An empty experiment, with the model, architecture and program that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(barely_trained / "models/attention", "pretrained/base")
    monkeypatch.setattr(checks, "check_cluster", read_cluster)  # which checks the keys, and asks no Slurm
    Path("architectures").mkdir()
    monkeypatch.setattr(architectures, "FOLDER", tmp_path / "architectures")
    [architecture] = re.findall(r"```python\n(.*?)```", OWN_ARCHITECTURE.read_text(encoding="utf-8"), re.DOTALL)
    Path("architectures/tiny.py").write_text(architecture, encoding="utf-8")  # so the checks try the manual's code too
    write_lines(Path(".venv-comet/bin/python"), [])
    Path(".venv-comet/bin/python").chmod(0o755)


def check_example(example):
    """Adds an example to the default params.yaml, makes the files that it names, and runs the checks."""
    params = YAML(typ="safe").load(ROOT / "params.yaml")
    for name, (section, entry) in INTRODUCED.items():
        if re.search(rf"\b{name}\b", example):
            params.setdefault(section, {})[name] = entry
    for section, entries in YAML(typ="safe").load(example).items():
        params[section] = params.get(section, {}) | entries if entries and isinstance(entries, dict) else entries
    write_json(Path("params.yaml"), params)  # JSON is YAML
    for path in named_files().values():
        if path.suffix:
            write_lines(path, [])
        elif not path.exists():
            path.mkdir(parents=True)
    checks.check_params()


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_passes_the_checks(example):
    check_example(example)


def test_there_are_examples_and_a_wrong_one_would_fail():
    assert len(EXAMPLES) > 10
    with pytest.raises(NmtError, match=r"models\.deep\.depth"):
        check_example("models: {deep: {arch: transformer, depth: 6}}")
