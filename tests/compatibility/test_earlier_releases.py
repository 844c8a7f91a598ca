"""What each release wrote, and what was written against it, still works. Its own code is taken from git."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from nmt import Translator
from nmt.base.files import read_json, read_lines, write_lines, write_text
from nmt.base.text import ParallelText
from nmt.cli.init import init
from nmt.console.version import VERSION
from nmt.pipeline.folders.template import apply_recipe, code_files
from stages import check, clean, download, outside
from tests.conftest import built_once
from tests.support import ROOT, commit, contents, run, set_params

FIRST, SECOND, THIRD = "7e40187", "d9465e9", "18058d7"
pytestmark = pytest.mark.skipif(bool(os.environ.get("NMT_WITHOUT_RELEASES")), reason="NMT_WITHOUT_RELEASES is set")

# `dvc repro`, but in one process, to import torch once.
PIPELINE = """
import runpy, sys
import networkx
from dvc.repo import Repo

for stage in networkx.dfs_postorder_nodes(Repo().index.graph):
    _, _, module, *sys.argv[1:] = stage.cmd.split()
    try:
        runpy.run_module(module, run_name="__main__")
    except SystemExit as ending:
        assert not ending.code, stage
Repo().commit(force=True)
"""
# Every name that docs/reference.md listed in the first release.
SCRIPT = """
from nmt import NmtError, Translation, Translator

lines, found = ["the red cat sees a dog .", "", "a\\u00a0fish likes the old horse ."], []
for folders in (["models/attention"], ["ensembles/averaged"], [["models/attention", "models/transformer"]]):
    translator = Translator.load(*folders, method="log-linear", weights=None, device="cpu", precision="fp32")
    for search in ("greedy", "beam", "sample", "exact", "mbr"):
        found += translator.translate(lines, search=search, beam=3, length="prior", alpha=1.0, max_length=20,
            temperature=0.5, top_k=9, top_p=0.9, samples=4, budget=50, seed=2, batch_size=2)
    for each in next(translator.search(lines, n_best=2)):
        assert isinstance(each, Translation)
        found += [each.text, each.score, each.log_probability, each.finished]
    for each in translator.score(lines, ["la miu", "un", "kvak ."], batch_size=2):
        found += [each.log_probability, *each.tokens, *each.token_log_probabilities]
    attention = translator.attention(lines[0], target=None)
    found += [*attention.source, *attention.target, *attention.weights[1]]
try:
    Translator.load("nowhere")
except NmtError:
    found.append("refused")
"""
HUB_SCRIPT = """
from nmt import Translator

translator = Translator.load("models/tuned", precision="fp32")
found = translator.translate(["the red cat sees a dog"], max_length=8, protect=False)  # it loops
for each in translator.score(["a dog"], ["ein hund"]):
    found += [*each.tokens, *each.token_log_probabilities]
"""
KEEP_ANSWERS = "import json, pathlib; pathlib.Path('answers.json').write_text(json.dumps(found))"


def made_by(release, tmp_path_factory):
    """A folder as the release's `nmt init --recipe smoke` made it."""

    def build(folder):
        archive = subprocess.run(["git", "archive", release], cwd=ROOT, capture_output=True)
        assert not archive.returncode, (
            f"This copy lacks the commit {release}, a release. In a shallow clone, run `git fetch --unshallow`. "
            "To leave these tests out, set NMT_WITHOUT_RELEASES=1."
        )
        source = tmp_path_factory.mktemp("release")
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
        run("python", "-m", "nmt", "init", folder, "--recipe", "smoke", cwd=source)
        shutil.copy(source / "params.yaml", folder / "default.yaml")

    return built_once(tmp_path_factory, f"made-{release}", build)


def run_by(release, tmp_path_factory):
    """That folder, after the release's pipeline ran on its corpus and the results were committed."""

    def build(folder):
        shutil.copytree(made_by(release, tmp_path_factory), folder, dirs_exist_ok=True)
        params = YAML().load(folder / "params.yaml")
        params["models"].pop("backward", None)
        for key in ("data", "tests", "outside", "synthetic", "students"):
            params.pop(key, None)
        YAML().dump(params, folder / "params.yaml")
        set_params({"train.precision": "fp32", "decode.precision": "fp32", "train.epochs": 2})
        if release != FIRST:
            set_params({"models.transformer.positions": "rotary", "models.transformer.gated": True})
        if release == THIRD:  # with a difference, so that it cannot be mistaken for the primer
            primer = Path("architectures/primer.py").read_text()
            write_text(Path("architectures/mine.py"), primer.replace("self.width**-0.5", "self.width**-0.25"))
            set_params({"models.own": {"arch": "mine", "width": 32}})
        run("python", "-c", PIPELINE + SCRIPT + KEEP_ANSWERS)
        commit(folder)

    return built_once(tmp_path_factory, f"run-{release}", build)


@pytest.fixture(params=[FIRST, SECOND, THIRD])
def release(request):
    return request.param


# These two let git have the user's text, and their code needs packages that are no longer installed.
before_the_third = pytest.mark.parametrize("release", [FIRST, SECOND])


@pytest.fixture
def enter(tmp_path_factory, tmp_path, monkeypatch):
    def copy(build, release):
        original = build(release, tmp_path_factory)
        monkeypatch.chdir(shutil.copytree(original, tmp_path / "folder"))
        return original

    return copy


def assert_same_answers(script):
    exec(script, names := {})
    assert names["found"] == pytest.approx(read_json(Path("answers.json")), abs=1e-4)


def test_a_script_gets_the_same_answers(enter, release):
    enter(run_by, release)
    assert_same_answers(SCRIPT)


def test_its_models_and_ensembles_give_the_translations_that_it_stored(enter, release):
    enter(run_by, release)
    systems, sources = [*Path("models").iterdir(), *Path("ensembles").iterdir()], Path("data/clean/test.en")
    systems = [system for system in systems if system.name != "own"]  # which needs its folder's architectures/
    assert len(systems) == 7
    for system in systems:
        found = Translator.load(system, precision="fp32").translate(list(read_lines(sources))[:10], split=False)
        assert found == list(read_lines(Path("translations", system.name, "test.txt")))[:10], system


def test_its_model_has_no_plan_and_so_is_not_reported_but_serves_as_a_start(enter, release, nmt):
    enter(run_by, release)
    assert nmt("upgrade").code == 0
    before, result = contents(Path("reports")), nmt("report")
    assert (result.code, contents(Path("reports"))) == (1, before)
    assert re.search(r"no plan beside it.*`dvc repro`", result.err)

    shutil.copytree("models/attention", "pretrained/old")
    set_params({"models": {"kept": {"init": "pretrained/old", "epochs": 0}}, "ensembles": {}})
    for command in ("download", "clean", "train kept"):
        assert nmt(*command.split()).code == 0
    sources = list(read_lines(Path("data/clean/test.en")))[:10]
    old, kept = (Translator.load(folder, precision="fp32") for folder in ("models/attention", "models/kept"))
    assert kept.translate(sources) == old.translate(sources)


def test_a_users_architecture_translates_as_it_did_before_and_after_an_upgrade(enter, nmt):
    enter(run_by, THIRD)
    sources, stored = (Path(name).read_text() for name in ("data/clean/test.en", "translations/own/test.txt"))
    translate = ["nmt", "translate", "models/own", "--precision", "fp32"]
    assert "nmt trust" in run(*translate, input=sources, check=False).stderr
    assert nmt("trust").code == 0
    assert run("nmt", "--version").stdout == "nmt 0.3.0\n"
    assert nmt("upgrade").code == 0
    assert run(*translate, input=sources, check=False).stdout == stored  # some lines may be cut off
    run("nmt", "check")


def test_a_hub_model_that_it_tuned_gives_the_same_answers(enter, hub_folder):
    from tests.hub_models import SOURCES, TARGETS

    enter(run_by, SECOND)
    shutil.copytree(hub_folder("marian-many"), "pretrained/tiny")
    for split in ("train", "val"):  # text that its small vocabulary can spell
        write_lines(Path(f"data/clean/{split}.en"), SOURCES)
        write_lines(Path(f"data/clean/{split}.de"), TARGETS)
    set_params({"models.tuned": {"hub": "pretrained/tiny", "target_token": ">>deu<<", "epochs": 1}})
    run("python", "-c", "from stages import train; train.main('tuned')" + HUB_SCRIPT + KEEP_ANSWERS)
    shutil.rmtree("pretrained/tiny")
    assert Path("models/tuned/nmt.json").exists()
    assert_same_answers(HUB_SCRIPT)


def test_the_settings_of_its_recipes_are_valid(enter, release, nmt):
    original = enter(made_by, release)
    assert nmt("upgrade").code == 0
    for recipe in (None, *sorted(original.glob("recipes/*.yaml"))):
        shutil.copy("default.yaml", "params.yaml")
        if recipe:
            apply_recipe(Path("params.yaml"), recipe)
        if "hub:" not in Path("params.yaml").read_text():  # which would ask the Hub for a revision
            check.main()


def test_after_an_upgrade_the_pipeline_runs_and_is_compared_with_the_old_report(enter, release, nmt):
    original = enter(run_by, release)
    result = nmt("upgrade")
    assert result.code == 0
    assert re.search(r"will rerun.*train@attention", result.err)
    assert bool(re.search(r"out of git's index.*reports/index.html", result.err)) == (release != THIRD)
    assert "`nmt trust`" in result.err
    assert {name: Path(name).read_bytes() for name in code_files()} == code_files()
    for name in ("models", "snapshots", "ensembles", "translations", "reports", "data/clean"):
        assert contents(Path(name).absolute()) == contents(original / name)
    assert Path("params.yaml").read_bytes() == (original / "params.yaml").read_bytes()

    set_params({"models": {"attention": YAML().load(Path("params.yaml"))["models"]["attention"]}, "ensembles": {}})
    run("dvc", "repro")
    for name in ("data/tokens", "data/batches"):
        assert contents(Path(name).absolute()) == contents(original / name)
    then, now = (read_json(each / "reports/metrics.json")["attention"]["bleu"] for each in (original, Path()))
    compared = nmt("compare", "HEAD").out
    assert re.search(rf"^attention +{then:.2f} +{now:.2f} ", compared, re.MULTILINE)
    assert "The code differs" in compared
    commit(".")
    assert not re.search(r"members|parents|checksums|index", run("git", "ls-files", "data", "reports").stdout)


@before_the_third
def test_an_upgrade_loses_nothing_and_leaves_git_no_text_or_weights(enter, release, nmt):
    original = enter(made_by, release)
    private = ["data/own/corpus.tsv", "data/members/club.tsv", "data/parents/é.tsv", "pretrained/x/model.safetensors"]
    for name in private:
        write_text(Path(name), "mine")
    write_text(Path(".gitignore"), Path(".gitignore").read_text() + "/secrets\n")
    commit(".")
    write_text(Path("notes.txt"), "staged")
    run("git", "add", "notes.txt")
    result = nmt("upgrade")
    assert result.code == 0
    assert run("git", "diff", "--cached", "--name-only").stdout == "notes.txt\n"
    run("dvc", "exp", "run", "check")  # which stashes, and restores
    assert re.search(r"Removed .* data/own/README.md", result.err)
    assert re.search(r"out of git's index.* data/own/corpus.tsv", result.err)
    assert [Path(name).read_text() for name in private] == ["mine"] * 4
    assert Path(".gitignore").read_text() == code_files()[".gitignore"].decode() + "/secrets\n"
    studies = (original / "studies/params.yaml").read_text()
    assert Path("studies/params.old.yaml").read_text() == studies != Path("studies/params.yaml").read_text()

    commit(".")
    made_up = {path.as_posix() for path in contents(original / "recipes/smoke")}
    small = {"data/glossary.csv", "data/own-files.json", "data/revisions.json", "pretrained/README.md"}
    tracked = set(run("git", "ls-files", "data", "outside", "pretrained").stdout.split())
    assert {name for name in tracked if not name.endswith((".dvc", ".gitignore"))} == small | made_up
    assert {"data/own.dvc", "pretrained/x.dvc"} <= tracked


@pytest.mark.parametrize(("release", "by_way_of_the_third"), [(FIRST, False), (SECOND, False), (SECOND, True)])
def test_the_users_files_outlast_a_visit_to_an_earlier_commit(
    enter, nmt, tmp_path_factory, release, by_way_of_the_third
):
    enter(made_by, release)
    private = [Path("data/own/corpus é.tsv"), Path("outside/vendor/test.txt"), Path("data/tests/shop/pairs.tsv")]
    for path in private:
        write_text(path, "committed")
    run("git", "add", "--force", *private)
    commit(".")
    earlier = run("git", "rev-parse", "HEAD").stdout.strip()
    if by_way_of_the_third:  # whose upgrade left them to neither git nor DVC
        run("python", "-m", "nmt", "upgrade", Path.cwd(), cwd=made_by(THIRD, tmp_path_factory))
        commit(".")
    for path in private:
        write_text(path, "edited")
    assert nmt("upgrade").code == 0
    commit(".")

    run("git", "checkout", earlier)
    run("git", "checkout", "-")
    run("dvc", "checkout", *Path().glob("[do]*/**/*.dvc"))
    assert [path.read_text() for path in private] == ["edited"] * 3
    assert run("git", "status", "--porcelain").stdout == ""


def test_outside_translations_follow_their_sentences_through_an_upgrade(enter, release, nmt):
    enter(run_by, release)
    for split in ("val", "test"):
        write_lines(Path(f"outside/vendor/{split}.txt"), map(str.upper, read_lines(Path(f"data/clean/{split}.en"))))
    if release != FIRST:  # which had no such key
        set_params({"outside.vendor.path": "outside/vendor"})
    stored = contents(Path("outside"))
    assert nmt("upgrade").code == 0

    set_params({"outside.vendor.path": "outside/vendor"})
    download.main()
    clean.main()
    text = ParallelText.open(Path("data/clean"))
    text.write("val", sorted(text.rows("val"))[5:])  # whatever this release does to the made-up corpus's sets
    outside.main("vendor")
    for split in ("val", "test"):
        assert list(read_lines(Path(f"translations/vendor/{split}.txt"))) == list(map(str.upper, text.sources(split)))
    assert contents(Path("outside")) == stored


@before_the_third
@pytest.mark.parametrize("edited", ["stages/train.py", "nmt/base/errors.py"], ids=["replaced", "removed"])
def test_an_upgrade_overwrites_no_edit_even_a_committed_one(enter, release, nmt, edited):
    enter(made_by, release)
    write_text(Path(edited), Path(edited).read_text() + "# mine\n")
    commit(".")
    before, result = contents(Path.cwd()), nmt("upgrade")
    assert (result.code, contents(Path.cwd())) == (1, before)
    assert f"You edited {edited}," in result.err


@before_the_third
def test_without_an_upgrade_its_code_does_not_run_and_the_upgrade_is_advised(enter, release, nmt):
    enter(made_by, release)
    nmt("trust")
    result = run("nmt", "check", check=False)
    assert result.returncode == 1
    assert re.fullmatch(r"Error: .*Run `nmt upgrade` there.\n", result.stderr)
    result = run("nmt", "--version")
    assert (result.stdout, "`nmt upgrade`" in result.stderr) == (f"nmt {VERSION}\n", True)


def test_the_second_release_leaves_a_newer_folder_alone(enter, tmp_path):
    enter(made_by, SECOND)
    init(new := tmp_path / "new")
    before, result = contents(new), run("python", "-m", "nmt", "upgrade", new, check=False)
    assert (result.returncode, contents(new)) == (1, before)
    assert "nothing was changed" in result.stderr
