"""`nmt tune` on the toy corpus, with models that train in a moment."""

import shutil
import sys
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import pytest
from sacrebleu import BLEU

from nmt.base import layout, params
from nmt.base.files import read_json
from nmt.base.text import Languages
from nmt.cli.tune import tune
from nmt.console.errors import NmtError
from nmt.pipeline.jobs import executor
from nmt.pipeline.models import read_model
from nmt.pipeline.tuning import budget, runner, training
from nmt.pipeline.tuning.confirming import mean_of_sets
from nmt.pipeline.tuning.result import TuningResult, trials_that_chose
from nmt.pipeline.tuning.runs import Run
from nmt.pipeline.tuning.search import Search
from nmt.pipeline.tuning.space import MOST_COST, relative_cost
from nmt.pipeline.tuning.tuning import apply
from nmt.scoring.scores import Scorer
from nmt.training.trainer import Trainer
from stages import batch, clean, download, tokenize, train
from tests.support import set_params, write_smoke_params

TINY = {"arch": "rnn", "width": 32, "epochs": 6, "validate_every": 2.0, "snapshots": 0}
TOO_LOW, TOO_HIGH = 1e-4, 1e30
RESULT = Path("reports/tuning/tiny.json")


def prepare():
    for stage in (download, clean, tokenize, batch):
        stage.main()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """An experiment with a few hundred pairs, up to its batches."""
    folder = tmp_path_factory.mktemp("small")
    write_smoke_params(folder)
    words = dict(zip("abcdefgh", "stuvwxyz", strict=True))
    lines = [
        [first, second, third, fourth] for first in words for second in words for third in "abc" for fourth in "de"
    ]
    for split, part in {"train": lines[1::2], "val": lines[::10], "test": lines[2::20]}.items():
        Path(folder, f"data/own/{split}.src").write_text("".join(f"{' '.join(line)}\n" for line in part))
        Path(folder, f"data/own/{split}.tgt").write_text(
            "".join(f"{' '.join(map(words.get, line))}\n" for line in part)
        )
    changes = {
        "corpus": {"name": "own", "source": "src", "target": "tgt"},
        "clean.filters": [],
        "tokenize.vocab_size": "auto",
        "batch.tokens": 128,
        "train.device": "cpu",
        "train.precision": "fp32",
        "models": {"tiny": TINY | {"learning_rate": TOO_LOW}, "other": TINY},
        "ensembles": {},
        "tune": {"tiny": {"learning_rate": [TOO_LOW, 2 * TOO_LOW, 0.01, 0.02, TOO_HIGH], "dropout": [0.0]}},
    }
    set_params(changes, folder)
    with chdir(folder):
        prepare()
    return folder


@pytest.fixture
def fresh(small, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_of(small, tmp_path))


def copy_of(folder, parent):
    copy = shutil.copytree(folder, parent / "copy")
    (copy / "data/raw.plan.json").touch()  # it must be later than the copies of the user's files
    return copy


@pytest.fixture(scope="module")
def searched(small, tmp_path_factory):
    """`small` after a search of its whole space, and the files that the search opened."""
    folder, opened = copy_of(small, tmp_path_factory.mktemp("searched")), []
    listening = [True]  # a hook cannot be removed
    sys.addaudithook(lambda event, arguments: listening and event == "open" and opened.append(str(arguments[0])))
    with chdir(folder):
        tune("tiny", trials=8)
    listening.clear()
    return SimpleNamespace(folder=folder, opened=opened, result=read_json(folder / RESULT))


@pytest.fixture
def after_search(searched, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_of(searched.folder, tmp_path))


@pytest.fixture
def updates(monkeypatch):
    """A list that grows with each update of any model."""
    made, compute = [], Trainer.compute_gradient
    monkeypatch.setattr(Trainer, "compute_gradient", lambda *arguments: made.append(1) or compute(*arguments))
    return made


def outcomes(result):
    return [(trial["settings"], trial["state"], trial["score"]) for trial in result["trials"]]


def test_a_search_starts_from_the_present_settings_survives_divergence_and_beats_a_poor_start(searched):
    result = searched.result
    assert result["trials"][0]["settings"] == {"learning_rate": TOO_LOW, "dropout": 0.1}
    assert len(result["trials"]) == 6  # the start, and the five points of the space
    [diverged] = [trial for trial in result["trials"] if trial["settings"]["learning_rate"] == TOO_HIGH]
    assert (diverged["state"], diverged["score"]) == ("diverged", None)
    assert result["best"]["learning_rate"] in (0.01, 0.02)
    verdict = result["verdict"]
    assert verdict["seeds"] == [3, 4, 5]  # 1 and 2 chose the winner
    assert min(verdict["winner_scores"]) > max(verdict["start_scores"])
    # Such short runs spread widely, so the word depends on the CPU's rounding. It must agree with the test.
    assert verdict["word"] == ("better" if verdict["p"] < 0.05 else "within noise")
    # The verdict counts the saved models' translations anew, and must find what training did.
    assert verdict["difference"] == pytest.approx(fmean(verdict["winner_scores"]) - fmean(verdict["start_scores"]))
    page = (searched.folder / RESULT).with_suffix(".md").read_text()
    assert result["conclusion"] in page
    assert (searched.folder / "reports/tuning/tiny.settings.png").read_bytes().startswith(b"\x89PNG")


def test_a_search_opens_no_test_set_and_writes_no_model(searched):
    names = {Path(path).name for path in searched.opened}
    assert {"val.src", "train.tgt"} <= names
    assert not {"test.src", "test.tgt"} & names
    assert not (searched.folder / layout.MODELS).exists()
    assert not (searched.folder / layout.TRAIN_LOGS).exists()


def test_apply_trains_nothing_and_neither_does_the_pipeline_after_it(after_search, searched, updates, nmt):
    before = params.load_all()
    assert trials_that_chose("tiny") == 0
    ending = nmt("tune", "tiny", "--apply")
    assert ending.code == 0
    assert searched.result["conclusion"] in ending.out
    before["models"]["tiny"] |= searched.result["best"]
    assert params.load_all() == before
    set_params({"models.tiny.seeds": [1, 2, 3]})
    train.main("tiny")
    assert not updates
    assert (trials_that_chose("tiny"), trials_that_chose("other"), trials_that_chose("nobody")) == (6, 0, 0)
    set_params({"models.tiny.dropout": 0.05})
    assert trials_that_chose("tiny") == 0


def test_a_result_may_have_a_byte_order_mark_but_a_damaged_one_is_named(after_search, searched):
    tune("tiny", apply=True)
    RESULT.write_text(RESULT.read_text(encoding="utf-8"), encoding="utf-8-sig")
    assert trials_that_chose("tiny") == 6
    RESULT.write_bytes(RESULT.read_bytes()[:100])
    with pytest.raises(NmtError, match=r"tiny\.json is damaged"):
        trials_that_chose("tiny")


def test_apply_takes_the_result_that_was_shown_though_the_store_has_lost_its_runs(after_search, searched, updates):
    shutil.rmtree(layout.RESUME / "finished")
    tune("tiny", apply=True)
    assert not updates
    assert read_json(RESULT) == searched.result
    assert params.raw("models.tiny.learning_rate") == searched.result["best"]["learning_rate"]


def test_a_stopped_search_goes_on_and_ends_alike_in_whatever_order_its_jobs_run(fresh, searched, monkeypatch, nmt):
    finished, carry_out, submit = [], training.train, executor.Executor.submit

    def stop_the_fourth(request, deadline):
        if len(finished) == 3:
            finished.append(None)
            raise KeyboardInterrupt
        finished.append(request.record_plan.key)
        return carry_out(request, deadline)

    def last_first(pool, job):
        object.__setattr__(job, "cost", 1 + pool.unfinished)  # the costliest job starts first
        submit(pool, job)

    monkeypatch.setattr(training, "train", stop_the_fourth)
    monkeypatch.setattr(executor.Executor, "submit", last_first)
    assert nmt("tune", "tiny", "--trials", 8).code == 130
    assert nmt("tune", "tiny").code == 0
    assert len(set(finished)) == len(finished)
    assert outcomes(read_json(RESULT)) == outcomes(searched.result)
    assert read_json(RESULT)["verdict"] == searched.result["verdict"]


def test_results_for_other_data_are_not_used(after_search, searched, updates):
    for side in ("src", "tgt"):
        path = Path(f"data/own/train.{side}")
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:100]))
    prepare()
    tune("tiny", trials=1)
    assert updates
    assert outcomes(read_json(RESULT)) != outcomes(searched.result)[:1]


def test_a_hopeless_trial_is_pruned_and_the_start_is_kept(fresh, updates, nmt):
    set_params({"models.tiny.learning_rate": 0.02, "models.tiny.epochs": 12, "tune.tiny": {"learning_rate": [TOO_LOW]}})
    before = params.PARAMS.read_bytes()
    assert nmt("tune", "tiny", "--apply").code == 0
    result = read_json(RESULT)
    assert [trial["state"] for trial in result["trials"]] == ["complete", "pruned"]
    assert (result["best"], result["verdict"]) == ({"learning_rate": 0.02}, None)
    assert params.PARAMS.read_bytes() == before
    pruned_search = len(updates)
    train.main("other")  # half as long as the start
    assert pruned_search < 4 * (len(updates) - pruned_search)


def test_a_search_goes_on_from_a_start_that_diverges(fresh):
    set_params({"models.tiny.learning_rate": TOO_HIGH, "models.tiny.dropout": "auto"})
    set_params({"tune.tiny": {"learning_rate": [0.02], "dropout": [0.1]}})
    tune("tiny")
    result = read_json(RESULT)
    assert outcomes(result)[0] == ({"learning_rate": TOO_HIGH, "dropout": 0.0}, "diverged", None)
    assert result["best"] == {"learning_rate": 0.02, "dropout": 0.1}


def test_a_search_ends_within_its_minutes(fresh, updates, monkeypatch, nmt):
    """The clock counts updates, so that the test is untimed."""
    clock = SimpleNamespace(time=lambda: len(updates), monotonic=lambda: len(updates), process_time=lambda: 0)
    for module in (budget, runner, training, executor, sys.modules["nmt.cli.tune"]):
        monkeypatch.setattr(module, "time", clock)
    set_params({"models.tiny.epochs": 2, "tune.tiny": {"learning_rate": {"low": 0.005, "high": 0.02}}})
    ending = nmt("tune", "tiny", "--minutes", 0.1)
    assert (ending.code, "takes more than --minutes 0.1" in ending.err) == (1, True)
    updates.clear()
    assert nmt("tune", "tiny", "--minutes", 5).code == 0
    assert 150 < len(updates) <= 300
    first = read_json(RESULT)
    assert len(first["trials"]) > 2
    assert first["verdict"]
    assert nmt("tune", "tiny", "--minutes", 5).code == 0
    assert len(updates) <= 300
    assert outcomes(read_json(RESULT)) == outcomes(first)


def default_search(name, chosen=None):
    """A search whose start has run, without training anything."""
    search = Search(read_model(name), {}, runner=None)
    search._first_run = Run(state="complete", chosen=chosen or {})
    return search


SIZES = {"width", "layers", "tokenize.vocab_size"}
USUAL = {"learning_rate", "dropout", "epochs", "batch.tokens"}


@pytest.mark.parametrize("arch", ["rnn", "transformer", "primer"])
def test_the_default_space_surrounds_what_auto_chose_within_a_bound_on_cost(fresh, arch):
    set_params({"models.tiny": {"arch": arch, "width": 64, "layers": 2, "dropout": "auto", "epochs": "auto"}})
    chosen = {"epochs": 20, "dropout": 0.15, "weight_decay": 0.2, "tokenize.vocab_size": 293}
    search = default_search("tiny", chosen)
    assert search.space.keys() == USUAL | SIZES | {"token_dropout", "weight_decay"}
    assert (search.space["epochs"], search.space["dropout"]) == ([14, 20, 28, 40], [0.05, 0.1, 0.15, 0.2, 0.25])
    start = {key: search._present[key] for key in search.space}
    assert search._allows(start | {"epochs": 40})
    assert relative_cost(costly := start | {"epochs": 40, "width": 96}, start) > MOST_COST
    assert not search._allows(costly)


def test_the_default_space_breaks_no_ensemble(fresh):
    set_params({"ensembles.both": {"method": "average", "members": ["tiny", "other"]}})
    space = default_search("tiny", {"weight_decay": 0.2, "tokenize.vocab_size": 293}).space
    assert space.keys() >= USUAL
    assert not SIZES & space.keys()


def test_apply_refuses_settings_that_would_break_an_ensemble(after_search):
    set_params({"ensembles.both": {"method": "linear", "members": ["tiny", "other"]}})
    before = params.PARAMS.read_bytes()
    with pytest.raises(NmtError, match="different vocabularies"):
        apply(TuningResult.read(RESULT).model_copy(update={"changes": {"tokenize.type": "char"}}))
    assert params.PARAMS.read_bytes() == before


@pytest.mark.parametrize("kind", ["own", "hub"])
def test_fine_tuning_is_tuned_without_touching_the_networks_shape(fresh, kind, hub_folder):
    if kind == "own":
        train.main("other")
        set_params({"models": {"other": TINY}, "students.tiny": {"init": "models/other", "epochs": 1}, "tune": {}})
    else:
        set_params({"models.tiny": {"hub": str(hub_folder("t5")), "prefix": "go: ", "epochs": 1}, "tune": {}})
    tune("tiny", trials=2)
    result = read_json(RESULT)
    assert result["space"].keys() == USUAL | {"label_smoothing"}
    assert result["trials"][0]["settings"]["learning_rate"] <= 0.001
    assert {trial["state"] for trial in result["trials"]} <= {"complete", "pruned"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nobody"], "has no nobody"), (["tiny", "--minutes", 0], "above 0"), (["untrained"], "no training to tune")],
)
def test_bad_input_is_named(fresh, nmt, arguments, message):
    set_params({"students.untrained": {"init": "models/other", "epochs": 0}})
    ending = nmt("tune", *arguments)
    assert (ending.code, message in ending.err) == (1, True)


def test_the_verdict_scores_several_directions_by_their_mean():
    sets = [
        (["the cat sat on the mat", "a dog ran"], ["the cat sat on a mat", "a dog ran home"]),
        (["one two three four five"], ["one two three four six"]),
    ]
    measured = [Scorer([references], Languages("de", "en")).count(lines).by["bleu"] for lines, references in sets]
    expected = fmean(BLEU().corpus_score(lines, [references]).score for lines, references in sets)
    assert mean_of_sets(measured).score == pytest.approx(expected)
