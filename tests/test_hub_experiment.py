"""Hub models in an experiment: as a row, tuned, as teachers and as parents."""

import shutil
from pathlib import Path

import pytest
import typer

from nmt import Translator
from nmt.base.files import read_json, read_lines, write_lines
from nmt.experiment.models import read_model
from nmt.models.folder import read_weights
from nmt.training.trainer import Trainer
from stages import check, decode, ensemble, report, synthesize, train
from tests.hub_models import SOURCES, TARGETS
from tests.support import contents, run, set_params

TUNING = {"hub": "pretrained/tiny", "target_token": ">>deu<<", "epochs": 2, "batch": {"tokens": 1}}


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
    set_params(
        {
            "models.base": TUNING | {"epochs": 0},
            "synthetic.taught": {"by": ["tuned"], "text": "train", "max_length": 8, "precision": "fp32"},
            "students.child": {"init": "models/tuned", "data": {"taught": 1}, "lora": 2, "max_steps": 2},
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
    set_params({"models.tuned.lora": lora})
    train.main("tuned")
    unbroken, save = contents(Path("models/tuned")), Trainer._save

    def save_and_stop(trainer):
        save(trainer)
        if trainer.history.step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("nmt.training.trainer.SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Trainer, "_save", save_and_stop)
    with pytest.raises(typer.Exit):
        train.main("tuned")
    train.main("tuned")
    assert "going on from step 3" in capsys.readouterr().err
    assert contents(Path("models/tuned")) == unbroken


def test_two_processes_tune_as_one_does(folder):
    plain = TUNING | {"optimizer": "sgd", "learning_rate": 0.1}
    set_params({"models": {"alone": plain | {"accumulate": 2}, "team": plain | {"processes": 2}}})
    train.main("alone")
    run("python", "-m", "stages.train", "team")
    alone, team = weights("models/alone"), weights("models/team")
    assert all(team[key].allclose(alone[key], atol=1e-5) for key in alone)


def test_adapters_get_a_rate_of_their_own(folder):
    set_params({"models.adapted": TUNING | {"lora": 2}})
    assert [read_model(name).train.learning_rate for name in ("tuned", "adapted")] == [1e-4, 1e-3]


def test_pairs_that_it_cannot_spell_are_left_out_and_counted(folder):
    write_lines(Path("data/clean/train.en"), [*SOURCES, "a {dog", "a dog"])
    write_lines(Path("data/clean/train.de"), [*TARGETS, "ein hund", "ein ~hund"])
    with pytest.warns(UserWarning, match=r"2 pairs of train .* such as \{ ~; it trains on the other 4"):
        train.main("tuned")
