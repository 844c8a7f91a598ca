"""Tuning adds the languages and characters that a Hub model lacks, on a tiny model of each family."""

import pytest
import torch
import transformers as hf

from nmt import NmtError, Translator
from nmt.backends.hub.language_tokens import language_tokens, nearest_tokens
from nmt.backends.hub.model import open_hub
from nmt.backends.hub.settings import HubSettings
from nmt.base.files import read_json, write_json
from nmt.base.text import Languages
from nmt.search.ensembles.interpolation import check_compatible
from nmt.search.forced import token_log_probabilities
from nmt.translation.loading import load_model
from nmt.translation.protection.stand_in_style import StandInStyle
from tests.hub_models import EN_DE, FAMILIES, SOURCES, T5S, TARGETS, batch_of, build, likelihood, memorize, opened

EN_BZD = Languages("en", "bzd")
# Unknown letters, a combining mark, and characters that a tokeniser would turn into others or into a space.
PAIRS = [
    ("the ñandú sees a dog", "ye shkèxnã e\u0331ë"),
    ("a dog {no}", "auf\u200clage “m²”"),
    ("the red cat…", "ŋŋ 猫 haus…"),
]
NEW_SOURCES, NEW_TARGETS = map(list, zip(*PAIRS, strict=True))
NEW_TOKENS = {
    "marian-many": ">>bzd<<",
    "mbart": "bzd_XX",
    "mbart50": "bzd_XX",
    "m2m100": "__bzd__",
    "nllb": "bzd_Latn",
}
every_family = pytest.mark.parametrize("family", FAMILIES)


def grown(folder, languages=EN_BZD, pairs=PAIRS, **keys):
    return open_hub(HubSettings(hub=str(folder), dropout=0.0, **keys), [languages], to_train=True, pairs=pairs)


def scores(model, sources=NEW_SOURCES, targets=NEW_TARGETS):
    vocab = model.vocab
    return token_log_probabilities(
        model.decoder, vocab.encode(sources), vocab.encode_targets(targets), 8, torch.device("cpu")
    )


@every_family
@pytest.mark.parametrize("lora", [None, 2])
def test_the_new_tokens_are_learnt_and_plain_transformers_computes_the_same(hub_folder, family, lora, tmp_path):
    model = grown(hub_folder(family), lora=lora)
    assert model.architecture.target_token == NEW_TOKENS.get(family)
    [letter] = model.vocab.encode_targets(["ŋ"])[0][-1:]
    start = model.network.output_layer()[0].detach().clone()
    optimizer = torch.optim.Adam(model.network.trainable().values(), 0.003)
    for _ in range(3):
        optimizer.zero_grad()
        likelihood(model)(batch_of(model, NEW_SOURCES, NEW_TARGETS)).backward()
        optimizer.step()
    ours = scores(model)
    loss = likelihood(model)(batch_of(model, NEW_SOURCES, NEW_TARGETS))
    assert loss.item() == pytest.approx(-sum(map(sum, ours)), rel=1e-4)
    model.network.set_weights(model.network.copy_weights())  # as training ends
    model.save(tmp_path)

    plain, tokenizer = hf.AutoModelForSeq2SeqLM.from_pretrained(tmp_path), hf.AutoTokenizer.from_pretrained(tmp_path)
    moved = (plain.lm_head.weight - start).abs().mean(1)
    assert moved[letter] > 0.02 * start.std()
    assert (moved[model.vocab.special.end] == 0) == bool(lora)
    generation = plain.generation_config
    lead = [token for token in (generation.decoder_start_token_id, generation.forced_bos_token_id) if token is not None]
    if family in NEW_TOKENS and family != "marian-many":
        assert tokenizer.convert_ids_to_tokens(lead[-1]) == NEW_TOKENS[family]
    prefix = "translate English to bzd: " if family in T5S else ">>bzd<< " if family == "marian-many" else ""
    for (source, target), found, again in zip(PAIRS, ours, scores(load_model(tmp_path)), strict=True):
        side = "text_target" if family.startswith("marian") else "text"
        labels = [*tokenizer(**{side: target}, add_special_tokens=False)["input_ids"], tokenizer.eos_token_id]
        assert tokenizer.decode(lead + labels, skip_special_tokens=True) == target
        inputs = tokenizer(prefix + source, return_tensors="pt")
        logits = plain(**inputs, decoder_input_ids=torch.tensor([lead + labels[:-1]])).logits[0, len(lead) - 1 :]
        expected = logits.log_softmax(-1)[range(len(labels)), labels].tolist()
        assert found == pytest.approx(expected, abs=1e-3) and again == pytest.approx(expected, abs=1e-3)


@every_family
def test_no_character_is_changed_and_the_old_tokens_keep_their_meaning(hub_folder, family):
    spaced = [("no\u00a0dog", "ein\u00a0hund \u202fnein")]
    old, model = opened(hub_folder(family)), grown(hub_folder(family), EN_DE, PAIRS + spaced)
    vocab = model.vocab
    for source, target in PAIRS + spaced:
        assert vocab.decode(vocab.encode([source])[0]) == source and not vocab.unspellable(source)
        assert vocab.decode(vocab.encode_targets([target])[0]) == target and not vocab.unspellable(target, target=True)
    assert vocab.encode(["ａ ｄｏｇ"]) == vocab.encode(["a dog"])  # the other rules of normalisation stay
    batch = batch_of(old)
    assert batch.target.equal(batch_of(model).target)
    torch.testing.assert_close(model.decoder(batch.source, batch.target), old.decoder(batch.source, batch.target))


@pytest.mark.parametrize("family", ["marian-many", "t5-gated", "mbart50", "m2m100", "nllb"])
def test_both_engines_write_a_new_language(hub_folder, family, tmp_path):
    memorize(model := grown(hub_folder(family)), NEW_SOURCES, NEW_TARGETS)
    model.save(tmp_path)
    for engine in ("torch", "ctranslate2"):
        translator = Translator.load(tmp_path, engine=engine, precision="fp32")
        assert translator.translate(NEW_SOURCES, protect=False, split=False, search="greedy") == NEW_TARGETS


@pytest.mark.parametrize("family", ["mbart", "mbart50", "m2m100", "nllb"])
def test_a_new_source_language_is_saved_and_can_grow_again(hub_folder, family, tmp_path):
    model = grown(hub_folder(family), EN_BZD.reversed())
    model.save(tmp_path)
    assert scores(load_model(tmp_path))[0] == pytest.approx(scores(model)[0], abs=1e-4)
    again = grown(tmp_path, Languages("bzd", "cjp"), [("a ø", "ein ß")])
    frame = again.direction.frame
    assert [again.vocab.pieces[token] for token in frame.before + frame.after] == [NEW_TOKENS[family]]
    assert again.new_languages == [NEW_TOKENS[family].replace("bzd", "cjp")]
    assert again.added_characters.keys() == {*model.added_characters, "ø", "ß"}


@every_family
def test_a_vocabulary_that_lacks_nothing_stays_as_it_is(hub_folder, family):
    model = grown(hub_folder(family), EN_DE, list(zip(SOURCES, TARGETS, strict=True)))
    assert model.vocab.pieces == opened(hub_folder(family)).vocab.pieces and not model.network.new_rows


def test_a_piece_that_only_marians_vocabulary_lacks_is_added(tmp_path):
    folder = build("marian", tmp_path / "model")
    before = opened(folder).vocab
    piece = max((before.pieces[token] for token in before.encode_targets(TARGETS)[0]), key=len)
    path = folder / "vocab.json"
    write_json(path, {"gone" if key == piece else key: token for key, token in read_json(path).items()})
    assert opened(folder).vocab.unspellable(TARGETS[0], target=True)
    vocab = grown(folder, EN_DE, [(SOURCES[0], TARGETS[0])]).vocab
    assert vocab.decode(vocab.encode_targets(TARGETS)[0]) == TARGETS[0]


@pytest.mark.parametrize(
    ("language", "keys", "token"),
    [
        ("sr-Latn", {}, "srp_Latn"),
        ("qvc", {}, "qvc_Latn"),
        ("Village2", {}, "vil_Zzzz"),
        ("bzd", {"target_token": "bri_Latn"}, "bri_Latn"),
    ],
)
def test_a_new_token_is_named_like_the_models_own(hub_folder, language, keys, token):
    assert grown(hub_folder("nllb"), Languages("en", language), [], **keys).new_languages == [token]


def test_an_ensemble_with_its_start_is_refused_with_the_cure(hub_folder):
    with pytest.raises(NmtError, match="add_tokens: false"):
        check_compatible([opened(hub_folder("t5")), grown(hub_folder("t5"), EN_DE)])


def test_a_label_that_names_no_language_gets_no_token(hub_folder):
    with pytest.raises(NmtError, match=r"language tgt\. Give"):
        grown(hub_folder("nllb"), Languages("en", "tgt"))


def test_stand_ins_use_an_added_character_only_if_it_was_common(hub_folder, tmp_path):
    for count, marker in ((1, "_"), (100, "{")):
        grown(hub_folder("t5"), EN_DE, [("a {dog} (no)", "ein {hund} (nein)")] * count).save(tmp_path / str(count))
        assert StandInStyle(load_model(tmp_path / str(count)).vocab).marker == marker


def test_without_add_tokens_a_language_is_refused_and_changed_characters_are_named(hub_folder):
    with pytest.raises(NmtError, match="language bzd"):
        grown(hub_folder("nllb"), add_tokens=False)
    vocab = grown(hub_folder("marian"), EN_DE, add_tokens=False).vocab
    assert vocab.unspellable("ein\u200chund ｅin\u00a0hund", target=True) == "\u200cｅ"


@pytest.mark.parametrize(
    ("family", "language", "tokens"),
    [
        ("nllb", "ps", ["pbt_Arab"]),
        ("nllb", "qu-PE", ["quy_Latn"]),
        ("nllb", "ff", ["fuv_Latn"]),
        ("nllb", "tmh-Tfng", ["taq_Tfng"]),
        ("nllb", "az", ["azj_Latn"]),
        ("nllb", "ps-Latn", []),
        ("nllb", "qvc", []),
        ("mbart50", "ms", []),
    ],
)
def test_a_variety_stands_for_its_macrolanguage(hub_folder, family, language, tokens):
    tags = language_tokens(hf.AutoTokenizer.from_pretrained(hub_folder(family)))
    assert nearest_tokens(language, tags) == tokens
    if tokens:
        assert opened(hub_folder(family), Languages("en", language)).architecture.target_token == tokens[0]
