"""Scores against sacreBLEU's public results, and `nmt bleu`."""

import json
import tracemalloc
import unicodedata
import warnings
from pathlib import Path

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from nmt.base.files import write_lines
from nmt.base.text import Languages
from nmt.scoring.breakdown import by_source_length
from nmt.scoring.scores import CHUNK_LINES, Scorer, score_rows
from nmt.scoring.significance import compare
from tests.made_up import GERMAN, pairs, spoiled

REFERENCES = [target for _, target in pairs(2 * CHUNK_LINES + 7, 1)]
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
    assert warned == ["7 references are blank in x.de.2; the others stand in, if any has text."]
    assert "nrefs:2" in bleu({"out": outputs, "x.de": REFERENCES, "x.de.2": outputs})[0]["signature"]


def test_the_signature_covers_every_chunk():
    rows = [("a", "a", "" if row < CHUNK_LINES else "b") for row in range(2 * CHUNK_LINES)]
    scores = score_rows(rows, GERMAN)
    assert scores.signature.startswith("nrefs:var") and scores.chrf_signature.startswith("nrefs:var")


def test_a_file_of_another_length_is_named(bleu):
    assert "out has 2 lines but second has 3" in bleu({"out": ["a", "b"], "first": ["a", "b"], "second": [*"abc"]})[0]
    assert "are empty" in bleu({"out": [], "first": []})[0]


def test_a_blank_reference_gets_a_warning_but_a_blank_line_at_the_end_does_not(bleu):
    lines = REFERENCES[:3]
    found, [warning] = bleu({"out": lines, "x.de": [lines[0], " ", lines[2]]})
    assert found["bleu"] == sacrebleu.corpus_bleu(lines, [[lines[0], "", lines[2]]]).score
    assert warning.startswith("1 reference is blank in x.de")
    assert bleu({"out": [*lines, ""], "x.de": [*lines, ""]})[1] == []


def test_byte_order_marks_inside_a_file_cost_nothing(bleu):
    found, warned = bleu({"out": [f"\ufeff{line}\r" for line in REFERENCES[:3]], "x.de": REFERENCES[:3]})
    assert (found["bleu"], warned) == (pytest.approx(100), [])


@pytest.mark.parametrize("line", ["Die Tür öffnet sich später", "오늘은 날씨가 좋아서 공원에 갑니다"])
def test_another_unicode_form_gets_a_warning_and_sacrebleus_score(bleu, line):
    decomposed = unicodedata.normalize("NFD", line)
    for output, reference in ((decomposed, line), (line, decomposed)):
        found, [warning] = bleu({"out": [output], "x.de": [reference]})
        assert found["bleu"] == sacrebleu.corpus_bleu([output], [[reference]]).score < 50
        assert "Unicode form" in warning
    assert bleu({"out": [decomposed], "x.de": [decomposed]})[1] == []


@pytest.mark.parametrize(
    ("targets", "tokenizer", "reference"),
    [
        ("zh zh-Hans zh_TW zhs zht cmn yue zho_Hant", "zh", "今天天气很好我们去公园"),
        ("ja jp jpn", "ja-mecab", "今日は天気がいいので公園に行きます"),
        ("ko kor", "ko-mecab", "오늘은 날씨가 좋아서 공원에갑니다"),
        ("th tha th_TH", "char", THAI),
        ("km khm", "char", "ថ្ងៃនេះអាកាសធាតុល្អណាស់"),
        ("lo lao", "char", "ມື້ນີ້ອາກາດດີຫຼາຍ"),
        ("my mya bur", "char", "ဒီနေ့ရာသီဥတုကောင်းတယ်"),
    ],
)
def test_the_tokeniser_follows_the_target_language(targets, tokenizer, reference):
    expected = sacrebleu.corpus_bleu([reference[:-1]], [[reference]], tokenize=tokenizer).score
    for target in targets.split():
        scores = score_rows([(reference[:-1], reference)], Languages("en", target))
        assert f"tok:{tokenizer}" in scores.signature
        assert scores.bleu == expected > 50


def test_the_language_comes_from_the_flag_or_the_files_name(bleu):
    for name, *flags in (["x.th"], ["x.th.2"], ["x.th.txt"], ["x.de", "--language", "th"]):
        found, warned = bleu({"out": [THAI], name: [THAI]}, *flags)
        assert (found["bleu"], warned) == (pytest.approx(100), [])
    found, [warning] = bleu({"out": [THAI], "reference.txt": [THAI]})
    assert "no spaces between words" in warning


@pytest.mark.parametrize(
    ("line", "count"), [(f"{THAI} with Bluetooth", 1), (f"{THAI} is a way to say that the day is fine", 0)]
)
def test_a_line_counts_as_unspaced_by_most_of_its_characters(bleu, line, count):
    assert len(bleu({"out": [line], "reference.txt": [line]})[1]) == count


def test_memory_does_not_grow_with_the_lines(bleu, nmt):
    def peak(count):
        lines = [f"{'x' * 150} {count} {number}" for number in range(count)]
        write_lines(Path("x.de"), lines)
        tracemalloc.start()
        assert nmt("bleu", "x.de", "x.de").out.startswith("BLEU             0.00")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(8 * CHUNK_LINES) < 1.15 * peak(3 * CHUNK_LINES)


def test_the_bootstrap_is_sacrebleus():
    references = REFERENCES[:101]
    systems = [(str(share), spoiled(references, share, share)) for share in (0.3, 0.31, 0.35, 0.1)]
    _, *expected = PairedTest(systems, {"BLEU": sacrebleu.BLEU()}, [references], test_type="bs")()[1]["BLEU"]
    baseline, *others = (Scorer([references], GERMAN).count(lines) for _, lines in systems)
    for counts, result in zip(others, expected, strict=True):
        found = compare([baseline], [counts])
        assert [found.bleu, found.interval, found.p_value] == pytest.approx(
            [result.score, result.ci, result.p_value], abs=1e-4
        )


def test_a_real_difference_is_told_from_noise():
    references = [f"sentence {number} has these words and no more" for number in range(100)]

    def wrong(rows):
        lines = ["wrong " * 8 if row in rows else line for row, line in enumerate(references)]
        return Scorer([references], GERMAN).count(lines)

    results = [compare([wrong(range(20))], [wrong(rows)]) for rows in (range(20), range(50, 71), (), range(60))]
    assert [each.verdict for each in results] == ["within noise", "within noise", "better", "worse"]
    # A fifth of the sentences are wrong, so BLEU is a binomial share. A second, perfect seed halves its spread.
    assert results[0].interval == pytest.approx(196 * (0.2 * 0.8 / 100) ** 0.5, rel=0.15)
    both = compare([wrong(range(20))], [wrong(range(20)), wrong(())])
    assert [both.difference, both.interval] == pytest.approx([10, results[0].interval / 2])


def test_sentence_bleu_is_sacrebleus():
    outputs = [*spoiled(REFERENCES[:9], 0.4), "Tor"]
    expected = [
        sacrebleu.sentence_bleu(output, [line]).score for output, line in zip(outputs, REFERENCES, strict=False)
    ]
    assert Scorer([REFERENCES[:10]], GERMAN).count(outputs).sentence_bleu() == expected


def test_sources_are_grouped_by_their_words_as_a_reader_counts_them():
    def groups(sources, languages=GERMAN):
        counts = Scorer([["a b c d"] * len(sources)], languages).count(["a b", *["a b c d"] * (len(sources) - 1)])
        return by_source_length(sources, {"system": counts}, languages)

    frame = groups(["Set {name} to 5%, (now)!", "Stop.", "Go!"])
    assert frame[["length", "sentences", "ratio"]].to_numpy().tolist() == [["1", 2, 1.0], ["5", 1, 0.5]]
    assert groups([" ".join("a" * size) for size in range(1, 11)]).length.tolist() == [
        "1–2",
        "3–4",
        "5–6",
        "7–8",
        "9–10",
    ]
    frame = groups(["今天天气", "好 的"], Languages("zh", "de"))
    assert (frame.length.tolist(), frame.unit[0]) == (["2", "4"], "Characters")
