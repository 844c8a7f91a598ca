"""The stage `train`: regimes, warnings, seeds, and fine-tuning from a trained model."""

import re
import shutil
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import torch
from sacrebleu import BLEU, CHRF

from nmt import NmtError, Translator
from nmt.base.files import read_json, read_lines, write_json
from nmt.base.text import Languages, ParallelText
from nmt.models.folder import Model
from nmt.models.threads import Threads
from nmt.training.likelihood import Likelihood
from nmt.training.validation import Validation
from stages import batch, check, decode, report, tokenize, train
from tests.support import (
    CPU,
    contents,
    set_params,
)


def test_the_online_regime_updates_after_each_pair(experiment):
    set_params({"models.plain.regime": "online", "models.plain.pairs": 17, "train.epochs": 2})
    train.main("plain")
    assert read_json(Path("logs/train/plain/run.json"))["points"][-1]["step"] == 34


@pytest.fixture
def cores():
    yield torch.set_num_threads
    torch.set_num_threads(1)


def test_threads_give_one_result_for_one_seed(experiment, cores):
    cores(2)
    set_params({"train.max_steps": 20, "train.token_dropout": 0.1, "train.made_up_names": 0.5})
    results = []
    for _ in range(2):
        shutil.rmtree(".resume", ignore_errors=True)
        train.main("transformer")
        results.append(contents(Path("models/transformer")))
    assert results[0] == results[1]


def test_too_few_updates_get_a_warning(experiment):
    set_params({"models.plain.batch": {"tokens": 100_000}})
    with pytest.warns(UserWarning, match=r"plain gets only 4 updates.*batch\.tokens"):
        train.main("plain")


@pytest.fixture(scope="module")
def base(prepared, tmp_path_factory):
    """A model's folder."""
    with chdir(shutil.copytree(prepared, tmp_path_factory.mktemp("base") / "experiment")):
        train.main("attention")
        return Path("models/attention").resolve()


@pytest.fixture
def tuning(experiment, base):
    shutil.copytree(base, "pretrained/base")
    set_params({"models": {"tuned": {"init": "pretrained/base"}}, "ensembles": {}})


def test_validation_gives_sacrebleus_scores(base, tmp_path):
    sources = list(read_lines(base.parents[1] / "data/clean/val.en"))[:30]
    outputs = Translator.load(base, precision="fp32").translate(sources, search="greedy", protect=False, split=False)
    first = [" ".join(line.split()[::-1]) for line in outputs]
    second = [line[3:] if number % 2 else None for number, line in enumerate(outputs)]
    text = ParallelText.create(tmp_path, Languages("en", "de"))
    text.write("val", zip(sources, first, (line or "" for line in second), strict=True))
    model = Model.load(base)
    with Threads(CPU, 1) as threads:
        found = Validation([text], model)(model.network, threads)
    for key, metric in (("val_bleu", BLEU()), ("val_chrfpp", CHRF(word_order=2))):
        assert 10 < found[key] == metric.corpus_score(outputs, [first, second]).score < 90


def test_a_start_that_training_does_not_beat_is_kept_with_a_warning(tuning):
    set_params({"models.tuned.learning_rate": 0.5, "models.tuned.max_steps": 4})
    with pytest.warns(UserWarning, match="kept the starting weights") as given:
        train.main("tuned")
    log, [message] = read_json(Path("logs/train/tuned/run.json")), [str(each.message) for each in given]
    assert (log["kept_step"], log["kept_by"], [point["step"] for point in log["points"]]) == (0, "chrfpp", [0, 4])
    assert re.findall(r"val chrF\+\+ (\d+\.\d)", message) == [f"{point['val_chrfpp']:.1f}" for point in log["points"]]
    assert read_json(Path("logs/systems/tuned.json"))["warnings"] == [message]
    weights = (Path(folder, "model.safetensors").read_bytes() for folder in ("models/tuned", "pretrained/base"))
    assert next(weights) == next(weights)
    assert list(read_lines(Path("logs/train/tuned/val_loss.csv")))[1].startswith("0,")


def test_a_short_tuning_is_not_told_to_raise_its_epochs(tuning, capsys):
    set_params({"models.tuned.pairs": 20, "models.tuned.select": "last"})
    with warnings.catch_warnings(action="error"):
        train.main("tuned")
    assert "tuned: kept the weights of step 4, as the last" in capsys.readouterr().err


def relabel(source, target):
    config = read_json(path := Path("pretrained/base/config.json"))
    write_json(path, config | {"languages": {"source": source, "target": target}})


@pytest.mark.parametrize(
    ("languages", "keys", "cause"),
    [
        (("en", "fr"), {"epochs": 0}, "translates en → fr, but tuned is to translate en → de"),
        (("fr", "de"), {"epochs": 0}, "translates fr → de"),
        (("de", "en"), {"epochs": 0}, "reverse: true"),
        (("de", "en"), {"epochs": 0, "reverse": False}, "reverse: true"),
        (("en", "de"), {"epochs": 0, "reverse": True}, "reverse: false"),
        (("deu", "en-GB"), {}, "`reverse: true` to keep its direction"),
    ],
)
def test_a_model_of_other_languages_is_refused_before_any_work(tuning, languages, keys, cause):
    relabel(*languages)
    set_params({f"models.tuned.{key}": value for key, value in keys.items()})
    for command in (check.main, lambda: train.main("tuned")):
        with pytest.raises(NmtError, match=rf"models\.tuned: .*{cause}"):
            command()
    assert not Path("models/tuned").exists()


@pytest.mark.parametrize("languages", [("eng", "deu"), ("en_US", "de-DE"), ("src", "tgt")])
def test_other_tags_for_the_same_languages_are_no_mismatch(tuning, languages):
    relabel(*languages)
    set_params({"models.tuned.epochs": 0})
    check.main()
    train.main("tuned")
    assert Model.load(Path("models/tuned")).direction.languages == Languages("en", "de")


@pytest.mark.parametrize(("languages", "keys"), [(("en", "fr"), {}), (("de", "en"), {"reverse": False})])
def test_training_may_teach_other_languages_and_then_the_start_does_not_compete(tuning, languages, keys):
    relabel(*languages)
    set_params({"models.tuned": {"init": "pretrained/base", "learning_rate": 0.5, "max_steps": 2} | keys})
    check.main()
    train.main("tuned")
    assert [point["step"] for point in read_json(Path("logs/train/tuned/run.json"))["points"]] == [2]


def test_a_run_shorter_than_the_interval_still_validates_and_saves(experiment):
    set_params({"train.max_steps": 2, "train.validate_every": 50.0})
    train.main("attention")
    assert [line.split(",")[0] for line in read_lines(Path("logs/train/attention/val_bleu.csv"))] == ["step", "2"]
    assert Model.load(Path("models/attention")).direction.length_counts


def test_running_out_of_memory_names_the_key(experiment, monkeypatch):
    monkeypatch.setattr(Likelihood, "forward", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    with pytest.raises(NmtError, match=r"Out of memory.*batch\.tokens"):
        train.main("attention")


@pytest.mark.parametrize("objective", ["likelihood", "risk"])
def test_fine_tuning_keeps_the_vocabulary_and_what_was_learned(tuning, objective):
    tuned = {"init": "pretrained/base", "max_steps": 2, "select": "last", "objective": objective}
    set_params({"tokenize.vocab_size": 300, "models.tuned": tuned})
    tokenize.main()
    batch.main()
    train.main("tuned")
    parent, child = contents(Path("pretrained/base")), contents(Path("models/tuned"))
    assert {name.name for name in child if child[name] != parent[name]} - {"config.json"} == {"model.safetensors"}
    assert read_json(Path("logs/train/tuned/run.json"))["points"][-1]["val_bleu"] > 80


def test_several_seeds_are_reported_as_mean_and_spread(finished):
    set_params({"models.transformer.seeds": [1, 2, 3], "models.transformer.epochs": 2, "ensembles": {}})
    train.main("transformer")
    decode.main("transformer")
    report.main()
    references = list(read_lines(Path("data/clean/test.de")))
    folders = [Path("models/transformer"), *Path("models/transformer").glob("seed-*")]
    outputs = (
        Translator.load(each, precision="fp32").translate(read_lines(Path("data/clean/test.en"))) for each in folders
    )
    bleus = [BLEU().corpus_score(lines, [references]).score for lines in outputs]
    metrics = read_json(Path("reports/metrics.json"))["transformer"]
    assert len(set(bleus)) == 3
    assert [metrics["bleu"], metrics["bleu_sd"]] == pytest.approx([np.mean(bleus), np.std(bleus, ddof=1)], abs=0.01)
