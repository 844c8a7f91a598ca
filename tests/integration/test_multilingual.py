"""Several pairs in one model. The second target is the toy language in capitals, so an output shows which it is in."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
import torch
import transformers as hf

from nmt import NmtError, Translator
from nmt.backends.hub.model import open_hub
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.models.folder import Model
from nmt.training.likelihood import Likelihood
from nmt.training.risk import Risk
from nmt.translation.loading import load_model
from stages import batch, check, clean, decode, download, ensemble, report, synthesize, tokenize, train
from tests.conftest import built_once
from tests.hub_models import SOURCES, TARGETS, batch_of
from tests.language_pairs import FRENCH, write_set
from tests.made_up import GERMAN
from tests.support import set_params

TINY = {"arch": "transformer", "layers": 1, "width": 32, "feedforward": 64}
SENTENCES = ["the red cat sees a dog .", "a fish likes the old horse ."]
RAW = {"protect": False}


@pytest.fixture(scope="module")
def joint(tmp_path_factory, prepared):
    def build(folder):
        shutil.copytree(prepared, folder, dirs_exist_ok=True)
        corpus = ParallelText.open(layout.CLEAN)
        splits = {split: [(one, other.upper()) for one, other in corpus.pairs(split)][:500] for split in layout.SPLITS}
        both = {"train": 0.5, "up": 1.5}
        set_params(
            {
                "clean.filters": [],
                "tokenize.vocab_size": 500,
                "data.up": write_set("up", FRENCH, **splits),
                "models": {
                    "both": TINY | {"data": both, "token_dropout": 0.1},
                    "alone": TINY | {"data": {"up": 1}, "epochs": 2},
                    "back": TINY | {"data": both, "reverse": True, "epochs": 2},
                },
                "synthetic.made": {"by": "back", "text": "up", "lines": 20, "tag": True, "precision": "fp32"},
                "students.pupil": {"init": "models/both", "data": {"up": 0.1, "made": 1}, "max_steps": 2},
                "students.pupil.select": "last",
                "ensembles": {
                    "mixed": {"method": "linear", "members": ["both", "alone"], "weights": "tune"},
                    "averaged": {"method": "average", "members": ["both"], "last": 2},
                },
            }
        )
        check.main()
        download.main("up")
        for stage in (clean, tokenize, batch):
            stage.main()
        for name in ("both", "alone", "back"):
            train.main(name)
        synthesize.main("made")
        train.main("pupil")
        ensemble.main(decode=False)
        decode.main()
        report.main()

    return built_once(tmp_path_factory, "joint", build)


def lines(path):
    return list(read_lines(path))


def load(folder, **options):
    return Translator.load(folder, precision="fp32", **options)


@pytest.mark.parametrize(
    ("system", "german", "french"),
    [("both", 1, 1), ("averaged", 1, 1), ("alone", 0, 1), ("mixed", 0, 1), ("pupil", 0, 1)],
)
def test_each_system_writes_the_language_of_each_set_that_it_can_translate(joint, system, german, french):
    for name, wanted, in_language in (("test", german, str.islower), ("up-test", french, str.isupper)):
        path = joint / layout.translation(system, name)
        assert path.exists() == wanted
        if wanted:
            assert len(lines(path)) == 60 and sum(map(in_language, lines(path))) >= 57
    scores = read_json(joint / "reports/metrics.json")[system]
    assert ("bleu" in scores, "up-test_bleu" in scores) == (german, french)


def test_validation_scores_each_pair_as_translating_does(joint):
    log = read_json(joint / layout.training_log("both"))
    [kept] = (point for point in log["points"] if point["step"] == log["kept_step"])
    for folder, languages in ((layout.CLEAN, GERMAN), (layout.CLEAN_SETS / "up", FRENCH)):
        text, translator = (
            ParallelText.open(joint / folder),
            load(joint / "models/both", target_language=languages.target),
        )
        scores = translator.score(text.sources("val"), text.references("val"))
        loss = -fmean(each for pair in scores for each in pair.token_log_probabilities)
        assert kept[f"val_loss {languages}"] == pytest.approx(loss, abs=1e-4)
    assert kept["val_chrfpp"] == pytest.approx(fmean(kept[f"val_chrfpp {each}"] for each in (GERMAN, FRENCH)))


@pytest.mark.parametrize("folder", ["models/both", "ensembles/averaged"])
def test_the_target_must_be_chosen(joint, nmt, folder):
    with pytest.raises(NmtError, match=r"de, fr\. .*target_language"):
        load(joint / folder)
    for flags, cause in (([], "de, fr"), (["--target-language", "ja"], "en → de, en → fr")):
        result = nmt("translate", joint / folder, *flags, stdin=b"a dog\n")
        assert (result.code, result.out) == (1, "") and cause in result.err
    assert nmt("translate", joint / folder, "--target-language", "fr_CA", stdin=SENTENCES[0].encode()).out.isupper()


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("ensembles/mixed", FRENCH), ("students/pupil", FRENCH), ("models/back", Languages("und", "en"))],
)
def test_one_target_need_not_be_named(joint, folder, expected):
    assert load(joint / folder).languages == expected


def test_explaining_follows_the_chosen_target(joint, nmt):
    arguments = "explain", joint / "models/both", SENTENCES[0], "--json"
    assert nmt(*arguments).code == 1
    for target in ("de", "fr"):
        [expected] = load(joint / "models/both", target_language=target).translate(SENTENCES[:1])
        assert json.loads(nmt(*arguments, "--target-language", target).out)["translation"] == expected


def test_the_tag_is_stored_and_shown_to_nothing_but_the_network(joint):
    tags = read_json(joint / "models/both/config.json")["tags"]
    assert read_json(joint / "students/pupil/config.json")["tags"] == {"fr": tags["fr"]}
    assert "tags" not in read_json(joint / "models/back/config.json")
    translator = load(joint / "models/both", target_language="fr")
    found = translator.attention(SENTENCES[0])
    assert "".join(found.source[:-1]).replace("▁", " ").strip() == SENTENCES[0]
    assert [(len(row), sum(row)) for row in found.weights] == [(len(found.source), pytest.approx(1))] * len(
        found.target
    )
    counts = [sum(sum(row.values()) for row in each.values()) for each in read_json(joint / "models/both/lengths.json")]
    assert counts == [1500, 500]


def test_training_stores_what_the_model_reads_and_what_is_foreign_to_each_target(joint):
    model = Model.load(joint / "models/both")
    assert [direction.measured.sources.scripts for direction in model.directions] == [["Latn"], ["Latn"]]
    to_german, to_french = (direction.measured.foreign_tokens for direction in model.directions)
    assert model.vocab.decode(to_german).isupper() and model.vocab.decode(to_french).islower()
    assert Model.load(joint / "students/pupil").direction.measured.foreign_tokens == to_french
    assert not Model.load(joint / "models/alone").direction.measured.foreign_tokens


@pytest.mark.parametrize("tags", [{}, {"de": [4]}, {"de": [4], "fr": [10**6]}])
def test_a_folder_without_its_tags_is_damaged(joint, tmp_path, tags):
    folder = shutil.copytree(joint / "models/both", tmp_path / "model")
    write_json(folder / "config.json", read_json(folder / "config.json") | {"tags": tags})
    with pytest.raises(NmtError, match="damaged"):
        load(folder, target_language="de")


def test_back_translation_takes_its_sets_language(joint):
    made = ParallelText.open(joint / layout.SYNTHETIC / "made")
    assert made.languages == FRENCH
    assert {(source[:5], source[5:].islower(), target.isupper()) for source, target in made.pairs("train")} == {
        ("[BT] ", True, True)
    }


def test_ctranslate2_is_given_the_same_tags(joint, nmt, tmp_path):
    import ctranslate2

    assert nmt("export", joint / "models/both", tmp_path / "out").code == 0
    exported, tags = ctranslate2.Translator(str(tmp_path / "out")), read_json(tmp_path / "out/tags.json")
    for target in ("de", "fr"):
        ours, theirs = (load(joint / "models/both", target_language=target, engine=e) for e in ("torch", "ctranslate2"))
        expected = ours.translate(SENTENCES, search="greedy", **RAW)
        assert theirs.translate(SENTENCES, search="greedy", **RAW) == expected
        pieces = [tags[target] + [ours.vocab.pieces[token] for token in row] for row in ours.vocab.encode(SENTENCES)]
        found = exported.translate_batch(pieces, beam_size=1)
        assert ["".join(each.hypotheses[0]).replace("▁", " ").strip() for each in found] == expected


def test_minimum_risk_training_samples_each_pair_in_its_own_language(joint):
    model = Model.load(joint / "models/both")
    drawn = Risk(model, torch.float32, 4, 1.0).draw(
        replace(batch_of(model, SENTENCES * 2), direction_indices=[1, 0, 0, 1])
    )
    texts = ["".join(model.vocab.decode(output) for output in outputs) for outputs in drawn]
    assert [sum(map(str.isupper, text)) > sum(map(str.islower, text)) for text in texts] == [True, False, False, True]


def test_a_project_is_filled_in_every_target(joint, nmt, tmp_path):
    for language, texts in (("en", {"a": "a cat sees a dog"}), ("de", {}), ("fr", {}), ("ja", {})):
        write_json(tmp_path / f"locales/{language}.json", texts)
    write_lines(terms := tmp_path / "terms.csv", ["source,target", "cat,katz"])
    command = "localize", joint / "models/both", "--project", tmp_path, "--glossary", terms
    assert "which of" in nmt(*command).err
    write_lines(terms, ["en,fr", "cat,CHAT"])
    assert nmt(*command).code == 0
    de, fr, ja = (json.loads((tmp_path / f"locales/{each}.json").read_text()).get("a") for each in ("de", "fr", "ja"))
    assert de.islower() and fr.isupper() and "CHAT" in fr and ja is None
    assert "--source-language" in nmt("localize", joint / "models/back", "--project", tmp_path).err


@pytest.mark.parametrize("family", ["m2m100", "nllb", "mbart", "marian-many", "t5"])
def test_a_hub_models_batch_may_mix_directions(hub_folder, family):
    """Each row's loss is what it is when the model is opened for that direction alone."""
    settings, wanted = HubSettings(hub=str(hub_folder(family))), [GERMAN, FRENCH, Languages("fr", "de")]
    model, places = open_hub(settings, wanted, to_train=True), [1, 0, 2, 1]
    mixed = Likelihood(model.network, torch.float32, frames=[each.frame for each in model.directions])
    alone = [open_hub(settings, [each], to_train=True) for each in wanted]
    expected = sum(
        Likelihood(one.network, torch.float32, frames=[one.direction.frame])(batch_of(one, [source], [target])).item()
        for one, source, target in zip(map(alone.__getitem__, places), SOURCES, TARGETS, strict=True)
    )
    assert model.directions[0].frame != model.directions[1].frame
    assert mixed(replace(batch_of(model), direction_indices=places)).item() == pytest.approx(expected, rel=1e-4)


def test_a_hub_model_with_no_mark_for_its_target_learns_a_prefix(hub_folder, tmp_path):
    open_hub(HubSettings(hub=str(hub_folder("marian")), prefix="a"), [GERMAN, FRENCH], to_train=True).save(tmp_path)
    assert [each.prefix for each in load_model(tmp_path).settings_for.values()] == ["a de: ", "a fr: "]
    with pytest.raises(NmtError, match=r"same .* pt-BR and pt-PT"):
        open_hub(HubSettings(hub=str(hub_folder("m2m100"))), [Languages("en", "pt-BR"), Languages("en", "pt-PT")])


def test_a_hub_model_is_tuned_and_scored_on_several_pairs(experiment, hub_folder):
    for folder, languages in ((layout.CLEAN, GERMAN), (layout.CLEAN_SETS / "fr", FRENCH)):
        text = ParallelText.create(folder, languages)
        for split in layout.SPLITS:
            text.write(split, zip(SOURCES, TARGETS, strict=True))
    entry = {"hub": str(hub_folder("m2m100")), "data": {"train": 1, "fr": 1}, "max_steps": 2, "select": "last"}
    set_params({"data.fr": {"name": "toy", "target": "fr"}, "models": {"tuned": entry}, "ensembles": {}})
    set_params({"decode.max_length": 6})
    check.main()
    train.main("tuned")
    decode.main("tuned", data="fr")
    with pytest.raises(NmtError, match="several languages: de, fr"):
        load("models/tuned")
    translator = load("models/tuned", target_language="fr")
    assert translator.translate(SOURCES, max_length=6) == lines(Path("translations/tuned/fr-test.txt"))

    tokenizer = hf.AutoTokenizer.from_pretrained("models/tuned", src_lang="en", tgt_lang="fr")
    inputs = tokenizer(SOURCES[0], text_target=TARGETS[0], return_tensors="pt")
    log_probs = hf.AutoModelForSeq2SeqLM.from_pretrained("models/tuned").eval()(**inputs).logits.log_softmax(-1)
    expected = log_probs.gather(2, inputs["labels"][..., None]).flatten()[1:].tolist()
    assert translator.score(SOURCES[:1], TARGETS[:1])[0].token_log_probabilities == pytest.approx(expected, abs=1e-3)
