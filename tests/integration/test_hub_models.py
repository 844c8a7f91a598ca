"""Hub models against `transformers` itself, on a tiny model of each family."""

import json

import pytest
import torch
from safetensors.torch import save_file

from nmt import NmtError, Translator
from nmt.backends.hub.layers import BartStack, T5Stack
from nmt.backends.hub.network import HubNetwork
from nmt.base.text import Languages
from nmt.models.dropout import generator
from nmt.search.ensembles.averaging import average, average_snapshots
from nmt.search.forced import token_log_probabilities
from nmt.search.request import Request
from nmt.search.settings import SearchOptions
from nmt.translation.kinds.table import named_model
from nmt.translation.loading import load_model
from nmt.translation.torch_engine import TorchEngine
from tests.hub_models import (
    EN_DE,
    FAMILIES,
    SOURCES,
    T5_PREFIX,
    TARGETS,
    Original,
    batch_of,
    likelihood,
    memorize,
    opened,
    tune,
)

CPU = torch.device("cpu")
every_family = pytest.mark.parametrize("family", FAMILIES)


def stepwise_scores(model):
    return token_log_probabilities(
        model.decoder, model.vocab.encode(SOURCES), model.vocab.encode_targets(TARGETS), 8, CPU
    )


def assert_same_scores(model, original):
    for found, source, target in zip(stepwise_scores(model), SOURCES, TARGETS, strict=True):
        assert found == pytest.approx(original.scores(source, target), abs=2e-4)


@every_family
def test_scores_and_the_loss_equal_the_forward_pass_of_transformers(hub_folder, family):
    model, original = opened(hub_folder(family)), Original(family, hub_folder(family))
    assert_same_scores(model, original)
    expected = -sum(sum(original.scores(*pair)) for pair in zip(SOURCES, TARGETS, strict=True))
    assert likelihood(model)(batch_of(model)).item() == pytest.approx(expected, rel=1e-4)


@every_family
@pytest.mark.parametrize("lora", [None, 2])
def test_a_tuned_model_opens_in_plain_transformers_and_here(hub_folder, family, lora, tmp_path):
    model = opened(hub_folder(family), lora=lora)
    before = stepwise_scores(model)
    tune(model)
    assert sum(map(sum, stepwise_scores(model))) > sum(map(sum, before))
    assert all(("lora_" in name) == bool(lora) for name in model.network.trainable())
    model.direction.length_counts[3] = {4: 5}
    model.save(tmp_path)
    original = Original(family, tmp_path)
    assert_same_scores(model, original)
    again = opened(tmp_path, languages=None, lora=lora)
    assert_same_scores(again, original)
    assert (again.direction.languages, again.direction.length_counts, again.origin) == (
        EN_DE,
        {3: {4: 5}},
        model.origin,
    )


@every_family
def test_greedy_search_equals_generate(hub_folder, family, tmp_path):
    memorize(model := opened(hub_folder(family), dropout=0.0))
    model.save(tmp_path)
    original, requests = Original(family, tmp_path), [Request(tokens) for tokens in model.vocab.encode(SOURCES)]
    found = TorchEngine([model], device="cpu", precision="fp32").search(requests, SearchOptions(search="greedy"))
    for source, [best] in zip(SOURCES, found, strict=True):
        expected = original.generate(source)
        assert [*best.tokens, model.vocab.special.end] == expected
        assert model.vocab.decode(best.tokens) == original.tokenizer.decode(expected, skip_special_tokens=True)


@pytest.mark.parametrize("family", ["t5", "marian", "nllb"])
@pytest.mark.parametrize("beam", [3, 25])
def test_beams_keep_their_own_past(hub_folder, family, beam):
    model = opened(hub_folder(family))
    sources, options = model.vocab.encode(SOURCES), SearchOptions(beam=beam, n_best=3, max_length=6)
    found = TorchEngine([model], device="cpu", precision="fp32").search(list(map(Request, sources)), options)
    for source, outputs in zip(sources, found, strict=True):
        scores = token_log_probabilities(model.decoder, [source] * 3, [each.tokens for each in outputs], 8, CPU)
        assert [each.log_probability for each in outputs] == pytest.approx(list(map(sum, scores)), abs=1e-3)


@pytest.mark.parametrize(("family", "before", "after"), [("t5", None, 0), ("mbart", 0, 1), ("m2m100", 1, 0)])
def test_attention_is_the_last_layers_over_the_source_alone(hub_folder, family, before, after):
    original = Original(family, hub_folder(family))
    original.model = type(original.model).from_pretrained(hub_folder(family), attn_implementation="eager")
    batch = original.tokenizer(original.prefix + SOURCES[0], text_target=TARGETS[0], return_tensors="pt")
    weights = original.model(**batch, output_attentions=True).cross_attentions[-1][0].mean(0)
    found = Translator(TorchEngine([opened(hub_folder(family))], device="cpu", precision="fp32")).attention(
        SOURCES[0], TARGETS[0]
    )
    first = weights.shape[1] - len(found.source) if before is None else before
    expected = weights[original.forced : len(weights) - after, first : weights.shape[1] - after]
    torch.testing.assert_close(torch.tensor(found.weights), expected / expected.sum(1, keepdim=True))


@every_family
def test_typed_control_tokens_are_text_and_what_is_lost_is_named(hub_folder, family):
    vocab = opened(hub_folder(family)).vocab
    [tokens] = vocab.encode(["a </s> <pad> de_DE deu_Latn >>fra<< <extra_id_0>"])
    assert not {*tokens} & ({*vocab.unprintable, vocab.special.end} - {vocab.special.unknown})
    assert vocab.unspellable("a {dog} ^ {cat}") == "{}^"
    assert vocab.unspellable(SOURCES[0]) == vocab.unspellable(TARGETS[0], target=True) == ""
    assert vocab.decode(vocab.encode_targets([f" {TARGETS[0]} "])[0]) == TARGETS[0]


@pytest.mark.parametrize(
    ("family", "source", "target", "tokens"),
    [
        ("nllb", "pt-BR", "zh_TW", ("por_Latn", "zho_Hant")),
        ("nllb", "ar", "zh", ("arb_Arab", "zho_Hans")),
        ("nllb", "fa", "ace_Arab", ("pes_Arab", "ace_Arab")),
        ("m2m100", "deu", "nb", ("__de__", "__no__")),
        ("mbart50", "de-AT", "ja", ("de_DE", "ja_XX")),
        ("marian-many", "en", "zh-Hant", (None, ">>cmn_Hant<<")),
        ("marian", "en", "de", (None, None)),
    ],
)
def test_language_tokens_follow_from_the_languages(hub_folder, family, source, target, tokens):
    settings = opened(hub_folder(family), Languages(source, target)).architecture
    assert (settings.source_token, settings.target_token) == tokens


def test_tokens_can_be_overridden_and_a_saved_folder_keeps_them(hub_folder, tmp_path):
    private = Languages("src", "tgt")
    with pytest.raises(NmtError, match=r"no token for the language src.* eng_Latn"):
        opened(hub_folder("nllb"), private)
    opened(hub_folder("nllb"), private, source_token="eng_Latn", target_token="fra_Latn").save(tmp_path)
    assert opened(tmp_path, private).architecture.target_token == "fra_Latn"
    turned = named_model(tmp_path, target_language="de").load()
    assert (turned.architecture.source_token, turned.architecture.target_token) == ("eng_Latn", "deu_Latn")


@pytest.mark.parametrize(
    ("family", "target", "keys"),
    [
        ("m2m100", "zh-TW", {}),
        ("mbart50", "zh_Hant", {}),
        ("m2m100", "sr@latin", {}),
        ("nllb", "zh-TW", {"target_token": "zho_Hans"}),
        ("nllb", "de", {"target_token": "fra_Latn"}),
        ("nllb", "de", {"source_token": "fra_Latn"}),
        ("marian-many", "de", {"target_token": ">>fra<<"}),
    ],
)
def test_a_token_stands_for_another_language_or_script_only_once_tuned(hub_folder, family, target, keys, tmp_path):
    wanted = Languages("en", target)
    with pytest.raises(NmtError, match="needs fine-tuning"):
        opened(hub_folder(family), wanted, **keys)
    opened(hub_folder(family), wanted, to_train=True, **keys).save(tmp_path)
    assert load_model(tmp_path).direction.languages == opened(tmp_path, wanted).direction.languages == wanted


def test_a_token_may_be_a_variety_of_the_language_and_a_source_may_be_in_another_script(hub_folder):
    assert opened(hub_folder("nllb"), Languages("en", "no"), target_token="nno_Latn").direction.languages.target == "no"
    assert opened(hub_folder("m2m100"), Languages("zh-TW", "ko-KR")).architecture.source_token == "__zh__"


@pytest.mark.parametrize(
    ("family", "tokens", "tags"),
    [
        ("m2m100", ("__en__", "__ru__"), ("en", "ru")),
        ("nllb", ("arb_Arab", "zho_Hant"), ("ar", "zh-Hant")),
        ("mbart50", ("en_XX", "pt_XX"), ("en", "pt")),
        ("marian-many", (None, ">>fra<<"), ("en", "fr")),
    ],
)
def test_a_language_that_is_asked_for_by_its_token_gets_its_tag(hub_folder, family, tokens, tags):
    model = named_model(hub_folder(family), None, *tokens).load()
    assert (model.direction.languages, model.architecture.target_token) == (Languages(*tags), tokens[1])


@pytest.mark.parametrize("family", ["marian", "t5"])
def test_typographic_marks_that_the_vocabulary_lacks_are_read_as_plain_ones(hub_folder, family):
    vocab = opened(hub_folder(family)).vocab
    typeset, plain = "“a dog’s” house—no", '"a dog\'s" house-no'
    assert vocab.encode([typeset]) == vocab.encode([plain]) and not vocab.unspellable(typeset)
    assert vocab.decode(vocab.encode_targets([f"„{typeset}"])[0]) == f"„{plain}"
    assert vocab.unspellable("【a】") == "【】"


def test_a_prefix_follows_from_the_languages_and_they_from_it(hub_folder, tmp_path):
    assert named_model(hub_folder("t5"), prefix=T5_PREFIX).load().direction.languages == EN_DE
    untaught = opened(hub_folder("t5"), Languages("fr", "pt-BR"), to_train=True)
    assert untaught.architecture.prefix == "translate French to Portuguese: "
    opened(hub_folder("t5"), prefix="a dog: ").save(tmp_path)
    assert load_model(tmp_path).architecture.prefix == "a dog: "
    assert named_model(tmp_path, prefix="").load().direction.frame.before == []


def test_a_marian_model_knows_its_languages(hub_folder):
    assert load_model(hub_folder("marian")).direction.languages == EN_DE
    with pytest.raises(NmtError, match="translates en → de"):
        opened(hub_folder("marian"), EN_DE.reversed())


def test_commands_take_a_transformers_folder(nmt, hub_folder, tmp_path):
    (text := tmp_path / "text").write_text("a dog\n")
    languages = "--source-language", "en", "--target-language", "de"
    assert nmt("translate", hub_folder("m2m100"), *languages, stdin=b"a dog\n\nno\n").out.count("\n") == 3
    assert nmt("attention", f"hub:{hub_folder('t5')}", "a dog", *languages, "-o", tmp_path / "a.svg").code == 0
    scored = nmt(
        "score", hub_folder("t5"), "--prefix", T5_PREFIX, "--source", text, "--target", text, "--precision", "fp32"
    )
    expected = Original("t5", hub_folder("t5")).scores("a dog", "a dog")
    assert json.loads(scored.out)["token_log_probabilities"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", ["t5", "nllb", "marian-many"])
def test_a_model_that_can_do_several_things_must_be_told_which(nmt, hub_folder, family):
    result = nmt("translate", hub_folder(family), stdin=b"a dog\n")
    assert (result.code, result.out) == (1, "") and "--target-language" in result.err


def test_our_own_models_refuse_a_prefix_and_other_languages(trained):
    for keywords, cause in (({"prefix": "x"}, "takes no prefix"), ({"target_language": "ja"}, "does not fit")):
        with pytest.raises(NmtError, match=cause):
            named_model(trained / "models/transformer", **keywords).load()


def test_hub_models_combine_and_average(hub_folder, tmp_path):
    first, second = opened(hub_folder("marian")), opened(hub_folder("marian"))
    tune(second)
    scores = [
        Translator(TorchEngine([model], precision="fp32")).score(SOURCES, TARGETS)[0] for model in (first, second)
    ]
    mixed = Translator(TorchEngine([first, second], precision="fp32")).score(SOURCES, TARGETS)[0]
    expected = torch.tensor([each.token_log_probabilities for each in scores]).exp().mean(0).log()
    assert mixed.token_log_probabilities == pytest.approx(expected.tolist(), abs=1e-4)

    mean = average([first, second], [0.5, 0.5])
    mean.save(tmp_path)
    assert_same_scores(mean, Original("marian", tmp_path))
    weights = [model.network.output_layer()[0] for model in (first, second, mean)]
    torch.testing.assert_close(weights[2], (weights[0] + weights[1]) / 2)
    with pytest.raises(NmtError, match="different"):
        Translator(TorchEngine([opened(hub_folder("nllb")), opened(hub_folder("nllb"), Languages("en", "fr"))]))


def test_snapshots_of_adapters_are_not_averaged(hub_folder, tmp_path):
    model = opened(hub_folder("t5"), lora=2)
    save_file(model.network.copy_weights(), tmp_path / "step-1.safetensors")
    model.save(tmp_path / "model")
    with pytest.raises(NmtError, match="only its adapters"):
        average_snapshots(load_model(tmp_path / "model"), tmp_path, 1)


def test_dropout_draws_only_on_the_threads_generator(hub_folder):
    model = opened(hub_folder("t5"), dropout=0.3, lora=2)
    batch, losses = batch_of(model), []
    for seed in (1, 1, 2):
        generator().manual_seed(seed)
        losses.append(likelihood(model).train()(batch).item())
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize("family", ["t5", "marian", "mbart"])
def test_bf16_is_close_to_fp32(hub_folder, family):
    model = opened(hub_folder(family))
    exact, rough = (likelihood(model, dtype)(batch_of(model)) for dtype in (torch.float32, torch.bfloat16))
    rough.backward()
    assert rough.item() == pytest.approx(exact.item(), rel=0.02)
    scores = Translator(TorchEngine([model], precision="bf16")).score(SOURCES, TARGETS)
    assert -sum(each.log_probability for each in scores) == pytest.approx(exact.item(), rel=0.02)


def test_a_sentence_past_the_models_positions(hub_folder):
    translator = Translator(TorchEngine([opened(hub_folder("marian"))], precision="fp32"))
    [[found]] = translator.engine.search([Request([5] * 100)], SearchOptions(search="greedy"))
    assert len(found.tokens) == 210
    with pytest.raises(NmtError, match="reads at most 128"):
        translator.score(["a dog " * 100], ["ein hund"])


@pytest.mark.parametrize(
    ("family", "owner", "method", "kind"),
    [
        ("t5", T5Stack, "bias", "full"),
        ("marian", BartStack, "positions", "full"),
        ("nllb", HubNetwork, "advance", "stepwise"),
    ],
)
def test_a_pass_that_differs_from_the_models_own_is_refused(hub_folder, monkeypatch, family, owner, method, kind):
    original = getattr(owner, method)

    def scaled(*arguments):
        result = original(*arguments)
        return (1.05 * result[0], result[1]) if method == "advance" else 1.05 * result

    monkeypatch.setattr(owner, method, scaled)
    with pytest.raises(NmtError, match=f"{kind} pass computes something else .* than transformers"):
        opened(hub_folder(family))


@pytest.mark.parametrize("family", ["t5", "mbart", "m2m100"])
def test_that_comparison_leaves_the_random_generator_alone(hub_folder, monkeypatch, family):
    def state_after_opening():
        torch.manual_seed(0)
        opened(folder, lora=2)
        return torch.get_rng_state()

    folder = hub_folder(family)
    checked = state_after_opening()
    monkeypatch.setattr("nmt.backends.hub.model._compare_with_transformers", lambda *_: None)
    assert state_after_opening().equal(checked)
