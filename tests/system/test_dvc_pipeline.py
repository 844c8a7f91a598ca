"""The pipeline under real DVC. Every stage is a new process, so the tests share one small experiment."""

import json
import re
import shlex
import shutil

import pytest

from nmt.base.files import read_json, write_lines
from nmt.cli.init import init
from nmt.pipeline.folders.trust import approve
from tests.made_up import pairs
from tests.support import ROOT, commit, contents, run, set_params, shrink

AFTER_A_NEW_BEAM = {"check", "ensemble", "decode", "report"}
SHOW = re.search(r"^dvc exp show .*", (ROOT / "docs/experiments.md").read_text(encoding="utf-8"), re.MULTILINE)[0]


def stages_run(result):
    return set(re.findall(r"Running stage '(.*)'", result.stdout + result.stderr))


def costly(result):
    """The models that a run trained, and the sets that it translated. A stage with nothing to do does not count."""
    trained = {stage for stage in stages_run(result) if stage.startswith("train")}
    return trained | set(re.findall(r"^(.*): translated ", result.stderr, re.MULTILINE))


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline") / "with a space"
    init(folder)
    shrink(folder)
    run("dvc", "repro", cwd=folder)
    commit(folder)
    return folder


@pytest.fixture
def folder(reproduced, tmp_path):
    return shutil.copytree(reproduced, tmp_path / "a copy", symlinks=True)


def test_an_experiment_trains_nothing_and_can_be_compared(folder, nmt, monkeypatch):
    redone = stages_run(run("dvc", "exp", "run", "-S", "beam=10", "--name", "wide", cwd=folder))
    assert redone == AFTER_A_NEW_BEAM
    table = run(*shlex.split(SHOW), "--md", cwd=folder).stdout
    assert re.search(r"\[wide\].*\| 10 +\|", table)
    assert re.findall(r"\w+\.\w*bleu", table) == ["transformer.val_bleu", "linear.val_bleu"]
    assert max(map(len, table.splitlines())) <= 120

    monkeypatch.chdir(folder)
    compared, scores = nmt("compare", "HEAD", "wide").out, read_json(folder / "reports/metrics.json")
    assert re.search(r"^beam +5 +10$", compared, re.MULTILINE)
    assert re.search(rf"^linear +[\d.]+ +{scores['linear']['bleu']:.2f} +[+-].*\(p = ", compared, re.MULTILINE)


def test_a_space_to_search_reruns_no_work_and_the_count_of_its_trials_reaches_the_report(folder):
    set_params({"tune": {"attention": {"dropout": [0.0]}}, "cluster": None}, folder)
    assert stages_run(run("dvc", "repro", cwd=folder)) == {"check", "ensemble"}
    write_lines(folder / "reports/tuning/former.json", ["{}"])
    assert stages_run(run("dvc", "repro", cwd=folder)) == {"report"}
    set_params({"report.metric": "chrf"}, folder)  # no later stage names this key
    assert "report" in stages_run(run("dvc", "repro", cwd=folder))
    assert "chrF on" in (folder / "reports/README.md").read_text()


def trained(folder, changes):
    set_params(changes, folder)
    result = run("dvc", "repro", "train", cwd=folder)
    return {stage for stage in stages_run(result) if stage.startswith("train")}, result.stderr


def test_changing_one_model_retrains_it_alone_and_a_key_that_it_overrides_retrains_nothing(folder):
    assert trained(folder, {"models.attention.epochs": 1, "train.epochs": 7})[0] == {"train@attention"}


def edit(folder, *names):
    for name in names:
        with (folder / name).open("a") as file:
            file.write("# edited\n")


def drop_last_line(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


def stale(folder):
    return set(json.loads(run("dvc", "status", "--json", cwd=folder).stdout))


def test_editing_a_progress_bar_search_a_reader_or_the_report_retrains_nothing(folder):
    edit(folder, "nmt/console/progress.py", "nmt/report/page.py", "nmt/pipeline/models.py", "architectures/primer.py")
    assert costly(run("dvc", "repro", "decode", cwd=folder)) == set()
    edit(folder, "nmt/search/beam.py", "nmt/data/corpus/formats/tmx.py")
    systems = ("attention", "transformer", "linear")
    translated = {f"{system}, {set_name}" for system in systems for set_name in ("val", "test")}
    assert costly(run("dvc", "repro", "decode", cwd=folder)) == translated


def test_an_architecture_is_one_file_and_an_edit_retrains_only_its_models(folder):
    approve(folder)
    mine = shutil.copy(folder / "architectures/primer.py", folder / "architectures/mine.py")
    assert trained(folder, {"models.own": {"arch": "mine", "width": 16, "max_steps": 5}})[0] == {"train@own"}
    translated = run("nmt", "translate", "models/own", input="a cat\n", cwd=folder, check=False)  # it may be cut off
    assert translated.stdout.count("\n") == 1
    mine.write_text(mine.read_text().replace("self.width**-0.5", "self.width**-0.25"))
    refused = run("nmt", "translate", "models/own", input="a cat\n", cwd=folder, check=False)
    assert refused.returncode and not refused.stdout and "code" in refused.stderr
    assert trained(folder, {})[0] == {"train@own"}


def test_a_glossary_is_used_and_watched_wherever_it_lies(folder, tmp_path):
    def translation():
        assert "decode" in stages_run(run("dvc", "repro", "decode", cwd=folder))
        return (folder / "translations/attention/test.txt").read_text()

    set_params({"ensembles": {}}, folder)  # one system shows it, and the ensemble is the slowest
    (folder / "data/glossary.csv").write_text("source,target\ncat,koko\n")
    with_default = translation()
    (terms := tmp_path / "terms.csv").write_text("source,target\ncat,kokomiu\n")
    set_params({"decode.glossary": str(terms)}, folder)
    assert "kokomiu" in translation()
    terms.write_text("source,target\ncat,koko\n")
    assert translation() == with_default
    assert stages_run(run("dvc", "repro", "decode", cwd=folder)) == {"plan-own@files"}


def test_a_test_set_is_decoded_alone_when_it_is_added_or_edited(folder):
    shutil.copytree(ROOT / "recipes/smoke/data/tests", folder / "data/tests")
    set_params({"tests.twice.path": "data/tests/twice", "ensembles": {}}, folder)
    wanted, result = {"attention, twice", "transformer, twice"}, run("dvc", "repro", cwd=folder)
    assert costly(result) == wanted
    assert "WARNING" not in result.stderr
    assert "twice_bleu" in read_json(folder / "reports/metrics.json")["attention"]
    assert stages_run(run("dvc", "repro", cwd=folder)) == {"plan-own@files"}
    drop_last_line(folder / "data/tests/twice/pairs.tsv")
    assert costly(run("dvc", "repro", cwd=folder)) == wanted


def test_a_student_is_retrained_by_its_teacher_and_its_data_and_retrains_nobody(folder):
    shutil.copytree(ROOT / "recipes/smoke/data/farm", folder / "data/farm")
    changes = {
        "data.farm": {"name": "own", "path": "data/farm"},
        "synthetic.taught": {"by": ["attention"], "text": "train", "lines": 50},
        "students.pupil": {"arch": "rnn", "width": 16, "max_steps": 2, "data": {"farm": 1, "taught": 1}},
    }

    def redone(changes):
        set_params(changes, folder)
        return costly(run("dvc", "repro", "train-student", cwd=folder))

    assert redone(changes) == {"taught", "train-student@pupil"}
    assert redone({"models.attention.max_steps": 20}) == {"train@attention", "taught", "train-student@pupil"}
    drop_last_line(folder / "data/farm/train.tsv")
    assert redone({"models.transformer.max_steps": 1, "beam": 2}) == {"train@transformer", "train-student@pupil"}


def test_a_second_run_gives_the_same_bytes(folder, reproduced):
    forced = ["tokenize", "batch", "train@transformer", "decode", "report"]
    for name in (".resume", "translations/transformer"):
        shutil.rmtree(folder / name)
    assert stages_run(run("dvc", "repro", "--force", "--single-item", *forced, cwd=folder)) == set(forced)
    for name in ("data/tokens", "models", "translations"):
        assert contents(folder / name) == contents(reproduced / name)
    assert (folder / "reports/metrics.json").read_bytes() == (reproduced / "reports/metrics.json").read_bytes()


def test_the_default_graph_fits_a_terminal():
    assert max(map(len, run("dvc", "dag", cwd=ROOT).stdout.splitlines())) <= 120


def test_a_mistyped_key_stops_before_any_work(folder):
    set_params({"train.epoch": 3, "seed": 2}, folder)
    result = run("dvc", "repro", cwd=folder, check=False)
    assert result.returncode
    assert "train.epoch" in result.stderr
    assert stages_run(result) == {"check"}


@pytest.mark.parametrize("place", ["pretrained/parent", "../parent"])
def test_a_changed_parent_folder_retrains_its_child_wherever_it_lies(folder, place):
    parent = shutil.copytree(folder / "models/attention", folder / place)
    assert trained(folder, {"models.tuned": {"init": place, "max_steps": 1}})[0] == {"train@tuned"}
    shutil.copytree(folder / "models/transformer", parent, dirs_exist_ok=True)
    assert trained(folder, {})[0] == {"train@tuned"}
    assert read_json(folder / "models/tuned/config.json")["architecture"]["arch"] == "transformer"


def test_a_temporary_run_stops_if_it_would_miss_a_corpus_file(folder):
    write_lines(folder / "data/own/one.tsv", ["en\tde", *map("\t".join, pairs(200, 0))])
    set_params({"corpus.name": "own"}, folder)
    run("dvc", "repro", "download", cwd=folder)
    run("git", "add", "--force", "data/own/one.tsv", cwd=folder)
    commit(folder)
    write_lines(folder / "data/own/two.tsv", ["en\tde", "a dog\tein Hund"])
    result = run("dvc", "exp", "run", "--temp", cwd=folder, check=False)
    assert result.returncode
    assert re.search(r"would miss data/own/two.tsv.*`dvc add data/own`", result.stderr)
    run("git", "rm", "--cached", "data/own/one.tsv", cwd=folder)
    run("dvc", "add", "data/own", cwd=folder)
    commit(folder)
    run("dvc", "exp", "run", "--temp", "data/own.dvc", "download", cwd=folder)


def test_a_second_clone_has_nothing_to_do_after_a_pull_and_trains_a_new_seed_alone(folder, tmp_path):
    run("dvc", "remote", "add", "--default", "team", tmp_path / "remote", cwd=folder)
    commit(folder)
    run("dvc", "push", cwd=folder)
    run("git", "clone", folder, clone := tmp_path / "clone")
    run("dvc", "pull", cwd=clone)
    idle = run("dvc", "repro", cwd=clone, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert stages_run(idle) == set()
    assert "import time" in idle.stderr
    assert not re.search(r"\| +torch$", idle.stderr, re.MULTILINE)
    assert contents(clone / "models") == contents(folder / "models")
    assert stale(clone) == set()
    _, log = trained(clone, {"models.attention.seeds": [1, 2]})
    assert set(re.findall(r"attention, seed (\d): epoch", log)) == {"2"}
    assert contents(clone / "models/attention").items() > contents(folder / "models/attention").items()


def test_an_experiment_is_shared_with_its_translations(folder, tmp_path):
    run("dvc", "remote", "add", "--default", "team", tmp_path / "remote", cwd=folder)
    commit(folder)
    run("git", "clone", "--bare", folder, tmp_path / "origin.git")
    run("git", "remote", "add", "origin", tmp_path / "origin.git", cwd=folder)
    run("dvc", "exp", "run", "-S", "beam=1", "--name", "narrow", cwd=folder)
    run("dvc", "exp", "push", "origin", "narrow", cwd=folder)
    run("git", "clone", tmp_path / "origin.git", clone := tmp_path / "clone")
    run("dvc", "exp", "pull", "origin", "narrow", cwd=clone)
    run("dvc", "exp", "apply", "narrow", cwd=clone)
    assert contents(clone / "translations") == contents(folder / "translations")
    assert stale(clone) == set()


def test_a_queued_sweep_on_two_workers_retrains_nothing(folder):
    run("dvc", "exp", "run", "--queue", "-S", "beam=1,5,10", "--name", "sweep", cwd=folder)
    run("dvc", "exp", "run", "--run-all", "--jobs", "2", cwd=folder, timeout=600)
    assert run("dvc", "queue", "status", cwd=folder).stdout.count("Success") == 3
    for name in ("sweep-1", "sweep-3"):
        redone = stages_run(run("dvc", "queue", "logs", name, cwd=folder))
        assert redone == AFTER_A_NEW_BEAM
