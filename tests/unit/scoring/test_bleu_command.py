"""`nmt bleu`, and the faults of an output that it and the report look for."""

import json
import os
import random
import re
import tracemalloc
import unicodedata
import warnings
from pathlib import Path

import pytest
import sacrebleu

from nmt.base.files import write_lines
from nmt.base.text import Languages
from nmt.scoring import output_faults
from nmt.scoring.output_faults import output_fault
from nmt.scoring.scores import CHUNK_LINES, Scorer
from tests.made_up import GERMAN, pairs, spoiled

REFERENCES = [target for _, target in pairs(2 * CHUNK_LINES + 7, 1)]
SENTENCES = [f"{line}." for line in REFERENCES]
UNSPACED = ["".join(chr(0x4E00 + len(word) * ord(word[1])) for word in line.split() * 2) for line in REFERENCES]
THAI = "วันนี้อากาศดีมากเราจะไปสวน"


@pytest.fixture
def bleu(nmt, tmp_path, monkeypatch):
    """`nmt bleu` on files given as name: lines. Gives its JSON and its warnings."""
    monkeypatch.chdir(tmp_path)

    def call(files, *flags):
        for name, lines in files.items():
            write_lines(Path(name), lines)
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = nmt("bleu", *files, "--json", *flags)
        return json.loads(result.out) if not result.code else result.err, [str(each.message) for each in caught]

    return call


def test_several_references_are_scored_as_sacrebleu_does(bleu):
    """Only the last chunk lacks some second references. A blank one must not pass for the closest in length."""
    outputs = [*spoiled(REFERENCES[:-3], 0.3), "Tor", "Tor", "Tor"]
    second = [*spoiled(REFERENCES[:-7], 0.5, 1), *[""] * 7]
    found, warned = bleu({"out": outputs, "x.de": REFERENCES, "x.de.2": second})
    references, metric = [REFERENCES, [line or None for line in second]], sacrebleu.BLEU()
    expected = metric.corpus_score(outputs, references)
    assert (found["bleu"], found["precisions"], found["length_ratio"]) == (
        expected.score,
        expected.precisions,
        expected.ratio,
    )
    assert found["chrf"] == sacrebleu.corpus_chrf(outputs, references).score
    assert found["signature"] == str(metric.get_signature())
    assert found["chrfpp"] == sacrebleu.corpus_chrf(outputs, references, word_order=2).score
    assert warned == []
    assert "nrefs:2" in bleu({"out": outputs, "x.de": REFERENCES, "x.de.2": outputs})[0]["signature"]


def test_a_file_of_another_length_is_named(bleu):
    assert "out has 2 lines but second has 3" in bleu({"out": ["a", "b"], "first": ["a", "b"], "second": [*"abc"]})[0]
    assert "are empty" in bleu({"out": [], "first": []})[0]


def test_byte_order_marks_inside_a_file_cost_nothing(bleu):
    found, warned = bleu({"out": [f"\ufeff{line}\r" for line in REFERENCES[:3]], "x.de": REFERENCES[:3]})
    assert (found["bleu"], warned) == (pytest.approx(100), [])


def test_it_reads_pipes_and_prints_chrf_plus_plus(nmt):
    outputs, ends = spoiled(REFERENCES[:20], 0.3), []
    for lines in (outputs, REFERENCES[:20]):
        end, start = os.pipe()
        with os.fdopen(start, "w", encoding="utf-8") as stream:
            stream.write("\n".join(lines))
        ends.append(end)
    printed = nmt("bleu", *(f"/dev/fd/{end}" for end in ends)).out
    for end in ends:
        os.close(end)
    metric = sacrebleu.CHRF(word_order=2)
    score = metric.corpus_score(outputs, [REFERENCES[:20]]).score
    assert printed.splitlines()[-1].split() == ["chrF++", f"{score:.2f}", str(metric.get_signature())]


def test_rows_without_any_reference_are_left_out_and_counted(bleu):
    outputs, (first, _, third, _) = spoiled(REFERENCES[:4], 0.2), REFERENCES[:4]
    found, warned = bleu({"out": [*outputs, ""], "x.de": [first, " ", "", "", ""], "x.de.2": ["", "", third, "", ""]})
    assert found["bleu"] == sacrebleu.corpus_bleu(outputs[::2], [[first, third]]).score
    assert warned == ["2 lines have no reference, and are left out."]
    assert "x.de has only blank lines" in bleu({"out": ["a"], "x.de": [""]})[0]


@pytest.mark.parametrize("line", ["Die Tür öffnet sich später", "오늘은 날씨가 좋아서 공원에 갑니다"])
def test_the_unicode_form_costs_nothing(bleu, line):
    decomposed = unicodedata.normalize("NFD", line)
    for output, reference in ((decomposed, line), (line, decomposed)):
        found, warned = bleu({"out": [output], "x.de": [reference]})
        assert (found["bleu"], warned) == (pytest.approx(100), [])


def test_the_language_comes_from_the_flag_or_the_files_name(bleu):
    for name, *flags in (["x.th"], ["x.th.2"], ["x.th.txt"], ["x.de", "--language", "th"]):
        assert "tok:char" in bleu({"out": ["Bluetooth"], name: ["Bluetooth"]}, *flags)[0]["signature"]
    assert "tok:13a" in bleu({"out": [THAI], "x.th": [THAI]}, "--language", "en")[0]["signature"]


@pytest.mark.parametrize(
    ("reference", "tokenizer"),
    [
        ("今天天气很好我们去公园用 Bluetooth 吧", "zh"),
        ("東京都庁は天気予報を毎日発表します", "ja-mecab"),
        ("오늘은 날씨가 좋아서 공원에 갑니다", "ko-mecab"),
        (f"{THAI} with Bluetooth", "char"),
        ("The sign 公园 means that there is a park", "13a"),
    ],
)
def test_without_a_language_the_tokeniser_follows_the_script(bleu, reference, tokenizer):
    expected = sacrebleu.corpus_bleu([reference[:-1]], [[reference]], tokenize=tokenizer).score
    for name in ("reference.txt", "test.ref", "test.tok"):
        found, warned = bleu({"out": [reference[:-1]], name: [reference]})
        assert (found["bleu"], warned) == (expected, [])
        assert f"tok:{tokenizer}" in found["signature"]
    assert Scorer([[reference]], Languages("src", "tgt")).count([reference[:-1]]).scores.bleu == expected


def test_one_tokeniser_serves_the_whole_file(bleu):
    references = [*REFERENCES[:CHUNK_LINES], THAI]
    found, _ = bleu({"out": spoiled(references, 0.2), "reference": references})
    assert found["bleu"] == sacrebleu.corpus_bleu(spoiled(references, 0.2), [references]).score


def test_memory_does_not_grow_with_the_lines(bleu, nmt, monkeypatch):
    def peak(count):
        write_lines(Path("x.de"), (f"{'x' * 150} {count} {number}" for number in range(count)))
        tracemalloc.start()
        assert nmt("bleu", "x.de", "x.de").out.startswith("BLEU             0.00")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr(output_faults, "BLOCK_LINES", CHUNK_LINES)
    monkeypatch.setattr(output_faults, "SAMPLE_LINES", 10)
    monkeypatch.setattr("nmt.base.bleu.SCRIPT_LINES", 10)
    monkeypatch.setattr("nmt.data.corpus.formats.sgml.HEAD_LINES", 10)
    peak(1)
    assert peak(8 * CHUNK_LINES) < 1.15 * peak(3 * CHUNK_LINES)


def test_a_fault_gets_a_warning_and_sacrebleus_score(bleu):
    outputs = sorted(spoiled(REFERENCES, 0.1), key=len)
    found, [warning] = bleu({"out": outputs, "x.de": REFERENCES})
    assert found["bleu"] == sacrebleu.corpus_bleu(outputs, [REFERENCES]).score
    assert warning.startswith("out seems to be out of order")


@pytest.mark.parametrize("size", [30, len(SENTENCES)])
@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda lines: sorted(lines, key=len), "out of order"),
        (lambda lines: lines[::-1], "out of order"),
        (lambda lines: ["", *lines[:-1]], "shifted.* 1 line late"),
        (lambda lines: [*lines[: len(lines) // 2], *lines[len(lines) // 2 + 2 :], "", ""], "shifted.* 2 lines early"),
        (lambda lines: [line.replace("ie", "i@@ e") for line in lines], "subwords.*@@"),
        (lambda lines: [f"▁{line.replace(' ', ' ▁')}" for line in lines], "subwords.*▁"),
        (lambda lines: [line.replace(".", " .") for line in lines], "tokenised"),
    ],
)
def test_a_spoiled_file_is_found(size, spoil, fault):
    references = [f"{line}." for line in REFERENCES if line.count(" ") > 5][:size]
    outputs = spoiled(references, 0.1)
    assert output_fault(outputs, [references], GERMAN) is None
    assert re.search(fault, output_fault(spoil(outputs), [references], GERMAN))


def test_order_is_checked_in_text_without_spaces_and_in_a_later_block(monkeypatch):
    monkeypatch.setattr(output_faults, "BLOCK_LINES", 300)
    outputs = [*UNSPACED[:350], *UNSPACED[351:], ""]
    assert "shifted" in output_fault(outputs, [UNSPACED], Languages("en", "zh"))


@pytest.mark.parametrize("size", [1, 10, 60, len(SENTENCES)])
def test_bad_translations_are_no_fault(size):
    for lines in (SENTENCES, UNSPACED, [f"{line} ." for line in REFERENCES], [f"▁{x} a@@ b" for x in REFERENCES]):
        references = lines[:size]
        for outputs in (
            references,
            spoiled(references, 0.9),
            [source for source, _ in pairs(size, 1)],
            [f"{target}." for _, target in pairs(size, 2)],
            [references[0]] * size,
            [""] * size,
            ["das . " * 30] * size,
            ["x@@ x@@ x ▁x"] * size,
        ):
            assert output_fault(outputs, [references], GERMAN) is None


@pytest.mark.parametrize(("slots", "words"), [(1, 60), (3, 3), (4, 5)])
def test_guesses_in_a_repetitive_set_are_no_fault(slots, words):
    """They are often the very reference of another line."""
    draw = random.Random(0)

    def guesses(size):
        return [" ".join(f"w{slot}x{draw.randrange(words)}" for slot in range(slots)) for _ in range(size)]

    assert not any(output_fault(guesses(size), [guesses(size)], GERMAN) for size in [10, 20, 60] * 30)


def test_a_slip_in_the_references_is_not_the_outputs_fault():
    references = [*SENTENCES[:100], *SENTENCES[101:112], "", *SENTENCES[112:]]
    assert output_fault(SENTENCES, [references], GERMAN) is None


@pytest.mark.parametrize("mark", ["\u200b", "\u00ad", "\u2060", "\u200f"])
def test_invisible_characters_cost_nothing_and_are_named(bleu, nmt, mark):
    plain, marked = REFERENCES[:9], [line.replace("e", f"e{mark}") for line in REFERENCES[:9]]
    for output, reference in ((plain, marked), (marked, plain)):
        found, _ = bleu({"out": output, "x.de": reference})
        assert (found["bleu"], found["chrf"]) == pytest.approx((100, 100))
        assert Scorer([reference], GERMAN).count(output).scores.by["chrfpp"] == pytest.approx(100)
    assert unicodedata.name(mark).lower() in nmt("bleu", "out", "x.de").err


def test_sgml_scores_as_its_sentences_do(bleu):
    def as_sgml(lines):
        segments = [f'<seg id="{number}">{line}</seg>' for number, line in enumerate(lines)]
        return ['<refset setid="a">', '<doc docid="b">', *segments, "</doc>", "</refset>"]

    outputs, references = spoiled(REFERENCES[:20], 0.4), REFERENCES[:20]
    expected = sacrebleu.corpus_bleu(outputs, [references]).score
    for output in (outputs, as_sgml(outputs)):
        assert bleu({"out": output, "x.de.sgm": as_sgml(references)})[0]["bleu"] == expected
    assert "tok:char" in bleu({"out": ["a"], "x.th.sgm": as_sgml(["a"])})[0]["signature"]


def test_a_pattern_that_gives_several_outputs_is_refused(bleu):
    assert "out-2 is named like the output" in bleu(dict.fromkeys(["out-1", "out-2", "x.de"], REFERENCES[:3]))[0]
    assert "nrefs:2" in bleu(dict.fromkeys(["x.de.1", "x.de.2", "x.de.3"], REFERENCES[:3]))[0]["signature"]
