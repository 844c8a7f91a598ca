"""Experiment folders: what git is given, and upgrades from this version to a later one."""

import re
import shutil
from pathlib import Path

import pytest

from nmt.base.files import read_json, write_json, write_text
from nmt.cli.init import init
from nmt.console.version import VERSION
from nmt.pipeline.folders.template import git_hash, recipe_files
from tests.conftest import built_once
from tests.support import ROOT, contents, run, set_params


@pytest.fixture
def folder(tmp_path_factory, tmp_path, monkeypatch):
    made = built_once(tmp_path_factory, "made", init)
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "folder"))
    return tmp_path / "folder"


def staged():
    run("git", "add", "--all")
    return set(run("git", "diff", "--cached", "--name-only").stdout.split())


def test_the_checkout_starts_as_a_new_folder_does():
    """By git's index, so that trying a setting in the checkout fails no test."""
    for name in recipe_files("default").keys() - {"README.md"}:
        ours, template = (run("git", "show", f":{each}", cwd=ROOT).stdout for each in (name, f"recipes/default/{name}"))
        assert ours == template, f"{name} differs from its copy in recipes/default"


@pytest.mark.parametrize("own", ["data/own", "data/own/one.csv"])
def test_git_is_given_no_text_and_no_weights_but_dvc_can_be(folder, own):
    assert Path("data/own").is_dir()
    added = [own, "data/farm", "data/tests/shop", "data/mono.txt", "outside/theirs", "pretrained/x"]
    for name in ("own/one.csv", "own/po/de.po", "farm/train.tsv", "tests/shop/pairs.tsv", "mono.txt"):
        write_text(Path("data", name), name)
    for name in ("outside/theirs/test.txt", "pretrained/x/model.safetensors", "reports/index.html"):
        write_text(Path(name), name)
    assert staged() == set()
    run("dvc", "add", *added)
    assert {name for name in staged() if not name.endswith(".gitignore")} == {f"{name}.dvc" for name in added}


def test_the_smoke_recipes_text_reaches_a_clone(tmp_path):
    init(tmp_path / "smoke", "smoke")
    run("git", "clone", tmp_path / "smoke", tmp_path / "clone")
    made_up = contents(ROOT / "recipes/smoke")
    assert {name: (tmp_path / "clone" / name).read_bytes() for name in made_up} == made_up


def test_the_last_file_of_ones_own_may_leave_the_settings(folder):
    write_text(Path("terms.csv"), "source,target\ncat,Katze\n")
    set_params({"decode.glossary": "terms.csv"})
    run("dvc", "repro", "check")
    run("git", "checkout", "params.yaml")
    set_params({"corpus.name": "toy"})
    assert "Running stage 'plan-own@files'" in run("dvc", "repro", "download").stdout
    assert "Running stage" not in run("dvc", "repro", "download").stdout


def as_if_given(files, version=VERSION):
    """Make this a folder of a version whose code differs in these files."""
    given = read_json(Path(".nmt.json"))["files"]
    for name, text in files.items():
        write_text(Path(name), text)
        given[name] = git_hash(text.encode())
    write_json(Path(".nmt.json"), {"version": version, "files": given})


def test_an_upgrade_keeps_what_is_the_users(folder, nmt):
    ours = {name: Path(name).read_text() for name in (".gitignore", "dvc.yaml")}
    as_if_given({".gitignore": "/models\n", "architectures/primer.py": "", "nmt/gone.py": "", "dvc.yaml": ""})
    theirs = ["architectures/primer.py", "architectures/mine.py", "nmt/mine.py", "nmt/search/beam.py"]
    for name in theirs:
        write_text(Path(name), "# mine")
    write_text(Path(".gitignore"), "/secrets\n/models\n/mine.tsv")
    result = nmt("upgrade")
    assert result.code == 0
    assert re.search(r"Removed .*: nmt/gone\.py\.", result.err)
    assert not Path("nmt/gone.py").exists()
    assert [Path(name).read_text() for name in theirs] == ["# mine"] * 4
    assert {name: Path(name).read_text() for name in ours} == ours | {
        ".gitignore": ours[".gitignore"] + "/secrets\n/mine.tsv\n"
    }
    assert "up to date" in nmt("upgrade").err


def test_an_upgrade_does_not_go_backwards(folder, nmt):
    as_if_given({"nmt/search/beam.py": "# newer"}, version="0.10.0")
    before = contents(folder)
    result = nmt("upgrade")
    assert (result.code, contents(folder)) == (1, before)
    assert "has version 0.10.0" in result.err


@pytest.mark.parametrize(
    "text",
    [None, "<<<<<<< HEAD\n{}", "3", "[]", "{}", '{"version": "new", "files": {}}', '{"dvc.yaml": "0", "../x": "0"}'],
)
def test_an_upgrade_names_a_damaged_manifest(folder, nmt, text):
    Path(".nmt.json").unlink() if text is None else write_text(Path(".nmt.json"), text)
    result = nmt("upgrade")
    assert result.code == 1
    assert ".nmt.json is missing or damaged" in result.err


@pytest.mark.parametrize("name", ["data", "nowhere"])
def test_an_upgrade_refuses_another_folder(folder, nmt, name):
    assert "not a folder that `nmt init` made" in nmt("upgrade", name).err
