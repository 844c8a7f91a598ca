import itertools
import shutil
import warnings

import pytest
import torch

from nmt import NmtError, Translator
from nmt.base.files import read_lines
from nmt.translation.long_lines import PIECE_TOKENS, piece_ends
from nmt.translation.whole_sets import Translated
from tests.scripted import scripted

METHODS = ["greedy", "beam", "sample", "exact", "mbr"]
ODD_LINES = ["", "the cat", " \t ", "</s> <s> <pad> <unk>", "a\rb\u2028c\x85d", "\0", "▁", "好 🙂", "\u200b"]


@pytest.fixture
def translator(trained):
    return Translator.load(trained / "models/attention", precision="fp32")


@pytest.fixture(params=[["plain"], ["transformer"], ["attention", "transformer"]], ids="+".join)
def any_translator(request, trained):
    return Translator.load([trained / "models" / name for name in request.param], precision="fp32")


def test_a_copied_folder_is_all_it_needs(trained, tmp_path, monkeypatch):
    shutil.copytree(trained / "models/attention", tmp_path / "copy")
    monkeypatch.chdir(tmp_path)
    translator = Translator.load("copy")
    assert translator.translate(["the red cat sees a dog ."], length="prior") == ["la miu rubo un vau vidat ."]


@pytest.mark.parametrize("search", METHODS)
def test_batch_size_and_order_change_nothing(any_translator, search, trained):
    lines = [*list(read_lines(trained / "data/clean/test.en"))[:8], "the cat", "dog"]
    options = {"search": search, "samples": 4, "budget": 20}
    together = any_translator.translate(lines, **options)
    assert any_translator.translate(lines, batch_size=1, **options) == together
    assert any_translator.translate(lines[::-1], batch_size=3, **options) == together[::-1]


@pytest.mark.parametrize("search", METHODS)
def test_only_blank_lines_give_blank_lines_and_no_control_token_comes_out(any_translator, search):
    outputs = any_translator.translate(ODD_LINES, search=search, temperature=5.0, samples=3, budget=20)
    assert [bool(output) for output in outputs] == [bool(line.strip(" \t\0\u200b")) for line in ODD_LINES]
    assert outputs.pop(3) == "</s> <s> <pad> <unk>"  # typed, they are tags
    assert not any(token in output for output in outputs for token in ("</s>", "<s>", "<pad>", "<unk>", "⁇", "\n"))


def test_a_closing_quote_of_tokenised_text_stays_with_its_sentence():
    translator = scripted()
    translator.translate(["it rains . a sign says &quot; keep out . &quot;"])
    assert len(translator.engine.seen) == 2
    assert not translator.engine.seen[1].endswith(".")


def test_a_long_line_is_translated_in_pieces_with_a_warning(translator):
    sentence = "the red cat sees a dog ."
    with pytest.warns(UserWarning, match=r"Line 2 .* pieces"):
        outputs = translator.translate([sentence, f"{sentence} " * 60, sentence], split=False)
    assert len(outputs) == 3
    assert outputs[0] == outputs[2]
    assert len(outputs[1]) > 3 * len(outputs[0])


@pytest.mark.parametrize("text", ["the cat sees a dog . " * 70, "cat " * 400, "好" * 300, "a\0\0\0" * 300])
def test_pieces_lose_nothing_and_split_no_word_or_span(translator, text):
    pieces = [text[start:end] for start, end in itertools.pairwise([0, *piece_ends(text, translator.vocab)])]
    assert "".join(pieces) == text
    assert max(map(len, translator.vocab.encode([piece.replace("\0\0\0", "{x}") for piece in pieces]))) <= PIECE_TOKENS
    assert all(
        piece.strip()[-1] == text.strip()[-1] or piece.count("\0") % 3 == 0 < piece.count("\0") for piece in pieces
    )


def test_a_span_is_whole_in_a_piece_of_nearly_full_length(translator):
    text = ("好" + "\0" * 50) * 200
    ends = list(piece_ends(text, translator.vocab))
    assert all("好" in text[end - 1 : end + 1] for end in ends[:-1])
    assert all(end % 51 == 0 for end in ends)
    assert len(ends) < 2 * len(translator.vocab.encode(["好{x}" * 200])[0]) / PIECE_TOKENS


@pytest.mark.parametrize(("length", "alpha"), [("none", 0), ("normalize", 0.5)])
def test_the_length_option_chooses_the_score(translator, length, alpha):
    [[found]] = translator.search(["the red cat sees a dog ."], length=length, alpha=0.5)
    [tokens] = translator.vocab.encode([found.text])
    assert found.score == pytest.approx(found.log_probability / (len(tokens) + 1) ** alpha)


def test_it_streams_an_endless_input(translator):
    read = itertools.count()
    found = translator.search(("the cat" for _ in read), batch_size=4)
    assert len(list(itertools.islice(found, 40))) == 40
    assert next(read) <= 64


def test_scoring_agrees_with_search(any_translator):
    source = "a small fish likes the old dog ."
    [found] = any_translator.search([source], n_best=3)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    [score, _] = any_translator.score([source, "cat"], [found[0].text, ""])
    assert score.log_probability == pytest.approx(found[0].log_probability, abs=1e-4)
    assert score.tokens[-1] == "</s>"
    assert len(score.tokens) == len(score.token_log_probabilities)


def test_scoring_sees_text_as_translating_does(translator):
    plain, odd = translator.score(["the café", "the ca\u00adfe\u0301"], ["la é", "la\u200b e\u0301"], batch_size=1)
    assert plain == odd


@pytest.mark.parametrize("name", ["attention", "transformer"])
def test_attention_is_a_distribution_over_the_source(trained, name):
    found = Translator.load(trained / "models" / name, precision="fp32").attention("the red cat sees a dog .")
    assert [sum(row) for row in found.weights] == pytest.approx([1] * len(found.target), abs=1e-5)
    assert len(found.weights[0]) == len(found.source)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"beam": 0}, "beam"), ({"beem": 2}, "beem: unknown"), ({"n_best": 6}, "raise beam"), ({"top_p": 2}, "top_p")],
)
def test_a_bad_option_is_named(translator, options, message):
    with pytest.raises(NmtError, match=message):
        translator.translate(["cat"], **options)


def test_one_string_is_not_taken_for_a_list_of_characters(translator):
    with pytest.raises(NmtError, match="list of lines"):
        translator.translate("the cat")


@pytest.mark.parametrize("line", [None, 3, b"cat"])
def test_a_line_that_is_no_string_is_named(translator, line):
    with pytest.raises(NmtError, match=r"Line 2 is .*, not a string"):
        translator.translate(["cat", line])
    with pytest.raises(NmtError, match="not a string"):
        translator.score(["cat"], [line])


def test_outputs_that_reach_the_length_limit_are_flagged(translator):
    with pytest.warns(UserWarning, match="Line 1 was cut off"):
        [short] = translator.search(["the red cat sees a dog ."], max_length=2, n_best=3)
    [[whole]] = translator.search(["the red cat sees a dog ."])
    assert short[0].cut_off
    assert not whole.cut_off


def test_a_set_gets_one_warning_for_each_kind_of_trouble():
    warnings.simplefilter("always")
    translator, lines = scripted(unknown="¿¡"), ["a", "Go ¿ now. Stop ¡ here.", "a " * 200, "b ¿"]
    whole = Translated.translate(translator, lines, {})
    assert [best.text for best in whole.found][::3] == ["«a»", "«b ¿»"]
    joined = Translated()
    for line in lines:
        joined.add(Translated.translate(translator, [line], {}))
    assert joined.found == whole.found
    unreadable, long = whole.notes()
    assert unreadable.startswith("line 2 holds ¿") and " 2 such lines" in unreadable
    assert long.startswith("line 3 has more than 256 tokens") and long.endswith("pieces.")
    assert joined.notes() == [unreadable, long]


def test_the_number_of_threads_changes_nothing(translator, trained):
    lines = [*read_lines(trained / "data/clean/test.en"), "the {cat} sees %s", "2 dogs"]
    alone = list(translator.search(lines, batch_size=8))
    torch.set_num_threads(2)
    try:
        assert list(translator.search(lines, batch_size=8)) == alone
    finally:
        torch.set_num_threads(1)
