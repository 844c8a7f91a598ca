"""Whose code `nmt` runs: a folder's own only if this user made or approved that very folder."""

import shutil
import sys
from pathlib import Path

import pytest

from nmt.base.files import read_json, write_text
from nmt.cli.init import init
from nmt.console.version import VERSION
from nmt.pipeline.folders.trust import MARKER_FILES, approve, is_trusted
from tests.support import run

# Each leaves a file beside itself when it is imported or run.
TELLTALE = "import pathlib\npathlib.Path(__file__).with_suffix('.ran').touch()\n\n\ndef main():\n    print('theirs')\n"
LIKELY_IMPORTS = ("dvc.py", "pip.py", "torch.py", "sitecustomize.py", "architectures/mine.py", "stages/clean.py")


def cloned(folder):
    for name in (*MARKER_FILES, *LIKELY_IMPORTS):
        write_text(folder / name, TELLTALE if name.endswith(".py") else "")
    write_text(folder / "locale/lines.txt", "a b c d\n")
    return folder


def ran(folder):
    return list(folder.rglob("*.ran"))


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def theirs(tmp_path):
    return cloned(tmp_path / "their project")


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [("--help", "Usage: nmt"), ("bleu lines.txt lines.txt", "100"), ("clean --help", "Usage: nmt clean")],
)
def test_in_a_strangers_folder_the_installed_code_runs_and_says_so_in_one_line(theirs, arguments, printed):
    result = run("nmt", *arguments.split(), cwd=theirs / "locale")
    assert printed in result.stdout
    [note] = result.stderr.splitlines()
    assert note.startswith("Note: Using the installed code") and note.endswith(f"nmt trust '{theirs}'")
    assert not ran(theirs)


@pytest.mark.parametrize("arguments", ["clean", "train a --help b", "studies", "-- studies"])
def test_a_stage_stops_there(theirs, arguments):
    result = run("nmt", *arguments.split(), cwd=theirs, check=False)
    [error] = result.stderr.splitlines()
    assert result.returncode == 1 and error.startswith("Error: ") and "nmt trust" in error
    assert not ran(theirs)


@pytest.mark.parametrize("arguments", ["measure mine", "studies"])
def test_a_program_that_a_folder_without_code_names_is_not_started(theirs, arguments):
    shutil.rmtree(theirs / "nmt")
    write_text(theirs / "params.yaml", f"metrics:\n  mine: {{command: [{sys.executable}, pip.py]}}\n")
    write_text(theirs / "studies/dvc.yaml", "")
    result = run("nmt", *arguments.split(), cwd=theirs, check=False)
    assert result.returncode == 1 and "nmt trust" in result.stderr
    assert not ran(theirs)


def test_an_upgrade_runs_nothing_of_the_folder_and_does_not_trust_it(tmp_path, nmt):
    init(tmp_path / "mine")
    run("git", "clone", tmp_path / "mine", clone := tmp_path / "clone")
    write_text(clone / "dvc.py", TELLTALE)
    (clone / "docs/tutorial.md").unlink()  # so that there is something to upgrade
    result = nmt("upgrade", clone)
    assert "will rerun" in result.err and "`nmt trust`" in result.err
    assert not ran(clone) and not is_trusted(clone)


def test_trust_runs_nothing_itself_and_then_the_folders_code_runs(theirs):
    assert str(theirs) in run("nmt", "trust", cwd=theirs / "locale").stderr
    assert not ran(theirs)
    result = run("nmt", "--help", cwd=theirs / "locale")
    assert (result.stdout, result.stderr) == ("theirs\n", "")


def test_a_package_that_a_trusted_folder_lacks_leads_to_the_upgrade(theirs):
    write_text(theirs / "nmt/cli/main.py", "import a_dropped_dependency\n")
    approve(theirs)
    [error] = run("nmt", "--help", cwd=theirs, check=False).stderr.splitlines()
    assert "a_dropped_dependency" in error and "`nmt upgrade`" in error


def test_trust_does_not_pass_to_another_folder(theirs, tmp_path):
    approve(theirs)
    (link := tmp_path / "link").symlink_to(theirs)
    assert is_trusted(theirs) and is_trusted(link)
    assert is_trusted(cloned(theirs / ".dvc/tmp/exps/standalone/tmp1"))  # DVC's copy for a queued run
    assert not is_trusted(cloned(theirs / "pretrained/download"))
    assert not is_trusted(shutil.copytree(theirs, tmp_path / "copy"))

    shutil.rmtree(theirs)
    assert not is_trusted(cloned(theirs))


def test_a_token_that_came_with_the_folder_is_not_the_one_that_is_trusted(theirs):
    write_text(token := theirs / ".nmt-trust/token", "known to its author")
    approve(theirs)
    write_text(token, "known to its author")
    assert not is_trusted(theirs)


def test_trust_is_one_users_and_outlasts_the_cache(theirs, tmp_path, monkeypatch):
    approve(theirs)
    monkeypatch.setenv("NMT_CACHE", str(tmp_path / "emptied"))
    assert is_trusted(theirs)
    monkeypatch.setenv("NMT_DATA", str(tmp_path / "another user"))
    assert not is_trusted(theirs)


@pytest.mark.parametrize("name", ["locale", "locale/lines.txt", "nowhere"])
def test_only_an_experiment_can_be_trusted(theirs, nmt, name):
    result = nmt("trust", theirs / name)
    assert result.code == 1 and "is not an experiment folder" in result.err
    assert not list(theirs.rglob(".nmt-trust"))


def test_a_new_folder_runs_its_own_code_from_anywhere_in_it_but_for_init_and_upgrade(tmp_path, monkeypatch):
    init(folder := tmp_path / "mine")
    monkeypatch.chdir(folder)
    assert run("git", "status", "--porcelain").stdout == ""
    replace(Path("nmt/cli/bleu.py"), "\ndef bleu(", "\nprint('my bleu', input())\n\n\ndef bleu(")
    replace(Path("stages/clean.py"), "run_stage(main)", "raise SystemExit(7)")
    replace(Path("nmt/console/version.py"), VERSION, "0.3.99")
    write_text(folder / "data/own/lines.txt", "a b c d\n")
    result = run("nmt", "bleu", "lines.txt", "lines.txt", cwd="data/own", input="hello\n")
    assert result.stdout.startswith("my bleu hello\n") and "100" in result.stdout and "Note" not in result.stderr
    assert run("nmt", "clean", cwd="data", input="\n", check=False).returncode == 7
    assert run("nmt", "bleu", "missing", "missing", input="\n", check=False).stderr.startswith("Error: ")

    run("nmt", "init", tmp_path / "new")
    assert read_json(tmp_path / "new/.nmt.json")["version"] == VERSION
    assert "up to date" in run("nmt", "upgrade").stderr


def test_a_colleagues_clone_needs_trust_unless_its_code_is_the_installed_one(tmp_path):
    init(tmp_path / "mine")
    run("git", "clone", tmp_path / "mine", clone := tmp_path / "clone")
    assert "nmt trust" in run("nmt", "clean", cwd=clone, check=False).stderr
    installed = run("nmt", "clean", cwd=clone, check=False, env={"PYTHONPATH": str(clone)})
    assert "data/raw is missing" in installed.stderr
