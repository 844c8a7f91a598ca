import json

import pytest

from tests.hub_models import SOURCES, T5_PREFIX

SHORT = "--max-length", 8


@pytest.fixture
def model(barely_trained):
    return barely_trained / "models/attention"


def explained(nmt, *arguments):
    result = nmt("explain", *arguments, "--json")
    assert result.code == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize("flags", [(), ("--no-protect", "--beam", 2, "--length", "prior"), ("--split", "--alpha", 2)])
@pytest.mark.parametrize("sentence", ["the red cat sees a dog .", "The cat sees %(name)s. A <b>dog</b> runs."])
def test_its_translation_is_that_of_translate(nmt, model, sentence, flags):
    expected = nmt("translate", model, *flags, *SHORT, stdin=sentence.encode()).out.rstrip("\n")
    found = explained(nmt, model, sentence, "--reference", expected, *flags, *SHORT)
    assert (found["translation"], found["error"]) == (expected, "none")
    assert all(step["kept"] for step in found["steps"] if step["step"] == 1)
    if "%" in sentence:
        assert found["changed_by_protection"] == ("--no-protect" not in flags)
        assert any("%(name)s" in search["source"] for search in found["searches"]) == ("--no-protect" in flags)


def test_an_ensemble_shows_each_members_probabilities(nmt, model):
    [search] = explained(nmt, model, model, "the cat", "--no-protect", *SHORT)["searches"]
    output = search["ended"][0]
    assert search["member_probabilities"] == [pytest.approx(output["probabilities"], abs=1e-5)] * 2
    assert search["attention"]["target"] == output["tokens"]


@pytest.mark.parametrize(
    ("family", "flags"),
    [("t5", ("--prefix", T5_PREFIX)), ("nllb", ("--source-language", "en", "--target-language", "de"))],
)
def test_a_hub_model(nmt, hub_folder, family, flags):
    folder = hub_folder(family)
    expected = nmt("translate", folder, *flags, *SHORT, stdin=SOURCES[0].encode()).out.rstrip("\n")
    found = explained(nmt, folder, SOURCES[0], *flags, *SHORT)
    assert found["translation"] == expected
    assert found["searches"][0]["attention"]["target"] == found["searches"][0]["ended"][0]["tokens"]


def test_it_prints_a_summary_or_writes_a_page(nmt, model, tmp_path):
    arguments = "explain", model, "the cat sees {x}", "--reference", "la miu {x}", *SHORT
    assert "Model saw:" in nmt(*arguments).out
    assert nmt(*arguments, "-o", tmp_path / "why.html").out == ""
    assert "la miu {x}" in (tmp_path / "why.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "and then a sentence"),
        ((" ",), "sentence is empty"),
        (("a\nb",), "several lines"),
        (("a " * 2000,), "the limit is"),
        (("caf\udce9",), "not UTF-8"),
        (("the", "cat"), "add quotes"),
        (("cat", "--reference", ""), "reference is empty"),
        (("cat", "--search", "mbr"), "Only beam search"),
        (("cat", "-o", "why.png"), "must end in .html"),
        (("Откройте дверь",), "script that the model cannot read"),
    ],
)
def test_bad_input_is_named(nmt, model, arguments, message):
    result = nmt("explain", model, *arguments)
    assert (result.code, result.out) == (1, "")
    assert message in result.err


def test_a_language_model_has_no_beam(nmt, tmp_path):
    (tmp_path / "endpoint.json").write_text("{}")
    result = nmt("explain", tmp_path, "the cat")
    assert result.code == 1
    assert "no beam to show" in result.err
