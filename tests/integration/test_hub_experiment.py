"""Hub models in an experiment: as a row, tuned, as teachers and as parents."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
import typer

from nmt import NmtError, Translator
from nmt.base.files import read_json, read_lines, write_lines
from nmt.models.folder import read_weights
from nmt.search.ensembles.averaging import average_snapshots
from nmt.training.checkpoints import Checkpoints
from nmt.translation.loading import load_model
from stages import check, decode, ensemble, report, synthesize, train
from tests.hub_models import SOURCES, T5_PREFIX, TARGETS
from tests.support import accept_edited_data, contents, run, set_params

NEW_LETTERS = [*TARGETS[:2], "hãus²", "ne\u200cin"]
TUNING = {"hub": "pretrained/tiny", "target_token": ">>deu<<", "epochs": 2, "select": "last", "batch": {"tokens": 1}}


@pytest.fixture
def folder(experiment, hub_folder):
    shutil.copytree(hub_folder("marian-many"), "pretrained/tiny")
    for split in ("train", "val", "test"):  # text that its small vocabulary can spell
        write_lines(Path(f"data/clean/{split}.en"), SOURCES)
        write_lines(Path(f"data/clean/{split}.de"), TARGETS)
    set_params({"models": {"tuned": TUNING}, "ensembles": {}, "decode.max_length": 8})
    return experiment


def weights(name):
    return read_weights(Path(name, "model.safetensors"))


def test_they_are_rows_teachers_parents_and_members(folder):
    # Synthetic pairs are cleaned against val and test, so the teacher is given other sentences.
    write_lines(Path("data/clean/train.en"), [f"{source} {SOURCES[0]}" for source in SOURCES])
    set_params(
        {
            "models.base": TUNING | {"epochs": 0},
            "clean.filters": [],  # the teacher never finishes a sentence
            "synthetic.taught": {"by": ["tuned"], "text": "train", "max_length": 8, "precision": "fp32"},
            "students.child": {
                "init": "models/tuned",
                "data": {"taught": 1},
                "lora": 2,
                "max_steps": 2,
                "select": "last",
            },
            "ensembles.both": {"method": "linear", "members": ["base", "child"]},
        }
    )
    check.main()
    for name in ("base", "tuned"):
        train.main(name)
    synthesize.main("taught")
    train.main("child")
    for name in ("base", "tuned", "child"):
        decode.main(name)
    ensemble.main("both")
    accept_edited_data()
    report.main()

    assert read_json(Path("reports/metrics.json")).keys() == {"base", "tuned", "child", "both"}
    assert "" not in read_json(Path("reports/run.json"))["hardware"]
    original, base, tuned, child = map(weights, ("pretrained/tiny", "models/base", "models/tuned", "students/child"))
    key = "model.encoder.layers.0.fc1.weight"
    assert base[key].equal(original[key])
    assert 0 < (tuned[key] - original[key]).abs().max() < 8 * 2e-4  # Adam at 0.0001, not the `train` section's rate
    assert not child[key].equal(tuned[key])
    assert child["model.shared.weight"].equal(tuned["model.shared.weight"])
    sources = list(read_lines(Path("data/clean/test.en")))
    outputs = Translator.load("students/child", precision="fp32").translate(sources, max_length=8, split=False)
    assert outputs == list(read_lines(Path("translations/child/test.txt")))


@pytest.mark.parametrize("lora", [None, 2])
def test_tuning_resumes_exactly(folder, monkeypatch, capsys, lora):
    write_lines(Path("data/clean/train.de"), NEW_LETTERS)
    set_params({"models.tuned.lora": lora})
    train.main("tuned")
    unbroken, save = contents(Path("models/tuned")), Checkpoints._write_save
    for finished_work in ("models", ".resume"):
        shutil.rmtree(finished_work)

    def save_and_stop(checkpoints):
        save(checkpoints)
        if checkpoints.state.history.step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("nmt.training.checkpoints.SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Checkpoints, "_write_save", save_and_stop)
    with pytest.raises(typer.Exit):
        train.main("tuned")
    train.main("tuned")
    assert "going on from step 3" in capsys.readouterr().err
    assert contents(Path("models/tuned")) == unbroken


def test_two_processes_tune_as_one_does(folder):
    write_lines(Path("data/clean/train.de"), NEW_LETTERS)
    plain = TUNING | {"optimizer": "sgd", "learning_rate": 0.1}
    set_params({"models": {"alone": plain | {"accumulate": 2}, "team": plain | {"processes": 2}}})
    train.main("alone")
    run("python", "-m", "stages.train", "team")
    alone, team = weights("models/alone"), weights("models/team")
    assert all(team[key].allclose(alone[key], atol=1e-5) for key in alone)


def test_adapters_get_a_rate_of_their_own(folder):
    set_params({"models.adapted": TUNING | {"lora": 2}})
    for name, rate in (("tuned", 1e-4), ("adapted", 1e-3)):
        train.main(name)
        assert read_json(Path(f"logs/systems/{name}.json"))["chosen"]["learning_rate"] == rate


def test_a_new_language_and_its_letters_are_added_and_snapshots_are_averaged(folder, capsys):
    write_lines(Path("data/clean/train.de"), NEW_LETTERS)
    set_params({"models.tuned": TUNING | {"target_token": ">>bzd<<", "select": "loss", "snapshots": 2}})
    train.main("tuned")
    said = capsys.readouterr().err
    assert all(part in said for part in (">>bzd<< and 3 ", "² ã U+200C"))
    assert "step 0," not in said  # the starting weights do not know the language, so they do not compete
    vocab = load_model("models/tuned").vocab
    assert list(map(vocab.decode, vocab.encode_targets(NEW_LETTERS))) == NEW_LETTERS
    [*_, snapshot] = sorted(Path("snapshots/tuned").glob("step-*"))
    mean = average_snapshots(load_model("models/tuned"), snapshot.parent, 1)
    assert mean.network.output_layer()[0].equal(read_weights(snapshot)["model.model.shared.weight"])


def test_without_add_tokens_pairs_that_it_cannot_spell_are_left_out_and_counted(folder):
    set_params({"models.tuned.add_tokens": False})
    write_lines(Path("data/clean/train.en"), [*SOURCES, "a {dog", "a dog"])
    write_lines(Path("data/clean/train.de"), [*TARGETS, "ein hund", "ein ~hund"])
    with pytest.warns(UserWarning, match=r"2 pairs of train .* \{ ~; .* 4"):
        train.main("tuned")


def test_adapters_that_do_harm_leave_the_model_as_it_was(folder):
    write_lines(Path("data/clean/train.de"), ["nein " * 20] * len(SOURCES))
    start = Translator.load("pretrained/tiny", source_language="en", target_language=">>deu<<", precision="fp32")
    write_lines(Path("data/clean/val.de"), start.translate(SOURCES, max_length=20, protect=False))
    set_params({"models.tuned": TUNING | {"lora": 2, "select": "loss", "learning_rate": 0.3}})
    with pytest.warns(UserWarning, match="kept the starting weights"):
        train.main("tuned")
    original, tuned = weights("pretrained/tiny"), weights("models/tuned")
    assert tuned.keys() == original.keys() and all(tuned[key].equal(original[key]) for key in original)


@pytest.mark.parametrize(
    ("family", "keys", "fits"),
    [
        ("marian", {}, False),
        ("marian-many", {}, False),
        ("t5", {}, False),
        ("t5", {"prefix": T5_PREFIX}, False),
        ("t5", {"prefix": "a dog: "}, True),
        ("nllb", {}, True),
    ],
)
def test_a_model_is_taken_as_it_is_only_for_languages_that_it_may_know(folder, hub_folder, family, keys, fits):
    set_params({"models": {"back": {"hub": str(hub_folder(family)), "epochs": 0, "reverse": True} | keys}})
    for command in (check.main, lambda: train.main("back")):
        with nullcontext() if fits else pytest.raises(NmtError, match=r"models\.back: .* is to translate de → en"):
            command()


@pytest.mark.parametrize(("family", "turns"), [("marian", False), ("nllb", True)])
def test_a_student_turns_only_a_parent_of_many_languages_round(folder, hub_folder, family, turns):
    set_params({"models": {"base": {"hub": str(hub_folder(family)), "epochs": 0}}})
    set_params({"students.back": {"init": "models/base", "epochs": 0, "reverse": True}})
    for command in (check.main, lambda: [train.main(name) for name in ("base", "back")]):
        with nullcontext() if turns else pytest.raises(NmtError, match=r"students\.back: models/base translates en"):
            command()


def test_a_model_that_was_taught_other_languages_is_known_by_those(folder, hub_folder):
    turned = {"hub": str(hub_folder("marian")), "reverse": True, "max_steps": 1}
    set_params({"models": {"turned": turned}, "students.same": {"init": "models/turned", "epochs": 0}})
    check.main()
    for name in ("turned", "same"):
        train.main(name)
    assert str(Translator.load("students/same").languages) == "de → en"
    with pytest.raises(NmtError, match="translates de → en"):
        Translator.load("students/same", source_language="en", target_language="de")


def test_only_the_offspring_of_one_hub_model_are_averaged(folder, hub_folder):
    train.main("tuned")
    shutil.copytree("models/tuned", "pretrained/tuned")
    set_params({"models.again": {"init": "pretrained/tuned"}, "models.other": {"hub": str(hub_folder("marian"))}})
    set_params({"ensembles.mean": {"method": "average", "members": ["tuned", "again"]}})
    check.main()
    set_params({"ensembles.mean.members": ["tuned", "again", "other"]})
    with pytest.raises(NmtError, match="tuned and other do not descend"):
        check.main()
