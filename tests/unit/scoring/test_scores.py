"""Scores against sacreBLEU's public results, and against the formula of BLEU."""

import math
import random
import tracemalloc
import unicodedata
from collections import Counter

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from nmt.base.text import Languages
from nmt.scoring.breakdown import by_source_length
from nmt.scoring.scores import CHUNK_LINES, Scorer, score_rows
from nmt.scoring.verdicts import Side
from tests.made_up import GERMAN, pairs, spoiled

REFERENCES = [target for _, target in pairs(101, 1)]
METRICS = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "chrfpp": sacrebleu.CHRF(word_order=2)}


def ngrams(words, n):
    return Counter(tuple(words[start : start + n]) for start in range(len(words) - n + 1))


def plain_bleu(outputs, references):
    """Returns BLEU as the textbook defines it. Each sentence is a list of words, and has one reference."""
    precisions = []
    for n in (1, 2, 3, 4):
        matches = total = 0
        for output, reference in zip(outputs, references, strict=True):
            in_reference = ngrams(reference, n)
            for ngram, count in ngrams(output, n).items():
                matches += min(count, in_reference[ngram])  # clipped
                total += count
        precisions.append(matches / total)
    output_length, reference_length = sum(map(len, outputs)), sum(map(len, references))
    brevity_penalty = min(1, math.exp(1 - reference_length / output_length))
    return 100 * brevity_penalty * math.prod(precisions) ** (1 / 4)


@pytest.mark.parametrize(
    "change", [lambda words: words[:-2], lambda words: words + words[:2]], ids=["short", "repeats"]
)
def test_bleu_is_the_textbooks(change):
    outputs = [change(line.split()) for line in spoiled(REFERENCES, 0.2)]
    expected = plain_bleu(outputs, [line.split() for line in REFERENCES])
    scorer = Scorer([REFERENCES], Languages("en", "de", pretokenized=True))
    assert 10 < expected < 90
    assert scorer.count([" ".join(words) for words in outputs]).scores.bleu == pytest.approx(expected)


def test_a_row_of_bleu_has_the_lengths_the_clipped_matches_and_the_ngrams():
    counts = Scorer([["the cat sat down"]], GERMAN).count(["the the cat"])
    assert counts.by["bleu"].statistics.tolist() == [[3, 4, 2, 1, 0, 0, 3, 2, 1, 0]]


def test_the_signature_covers_every_chunk():
    rows = [("a", "a", "" if row < CHUNK_LINES else "b") for row in range(2 * CHUNK_LINES)]
    scores = score_rows(rows, GERMAN)
    assert [signature.split("|")[0] for signature in scores.signatures.values()] == ["nrefs:var"] * 3


@pytest.mark.parametrize("metric", METRICS)
def test_a_score_and_one_runs_interval_are_sacrebleus_in_any_unicode_form(metric):
    references, lines = [REFERENCES, spoiled(REFERENCES, 0.3, 1)], spoiled(REFERENCES, 0.3)
    [expected] = list(PairedTest([("", lines)], {metric: METRICS[metric]}, references, test_type="bs")()[1].values())[1]
    decomposed = [unicodedata.normalize("NFD", line) for line in lines]
    found = Side([Scorer(references, GERMAN).count(decomposed).by[metric]])
    assert decomposed != lines
    assert [found.score, found.interval] == pytest.approx([expected.score, expected.ci], abs=1e-4)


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


@pytest.mark.parametrize("references", [[REFERENCES], [REFERENCES, spoiled(REFERENCES, 0.3, 1)]])
def test_outputs_that_are_counted_together_get_sacrebleus_scores(references):
    outputs = [spoiled(REFERENCES, share) for share in (0.1, 0.5, 0.1)]
    for output, counts in zip(outputs, Scorer(references, GERMAN).count_all(outputs), strict=True):
        for name, metric in METRICS.items():
            assert counts.by[name].score == metric.corpus_score(output, references).score


@pytest.mark.parametrize("references_a_row", [1, 3])
def test_chrf_counts_each_sentence_as_sacrebleu_does(monkeypatch, references_a_row):
    """The lines are short and of few symbols, so that n-grams repeat, lines are blank and references tie."""
    monkeypatch.setattr("nmt.scoring.scores.CHRF_LINES", 70)
    draw = random.Random(0)
    output, *references = (
        [" ".join("".join(draw.choices("aab .(ß😀", k=draw.randrange(14))).split()) for _ in range(200)]
        for _ in range(1 + references_a_row)
    )
    references[0] = [line or "a" for line in references[0]]
    counts = Scorer(references, GERMAN).count(output)
    given = [[line or None for line in lines] for lines in references]
    for name in ("chrf", "chrfpp"):
        assert counts.by[name].statistics.tolist() == METRICS[name]._extract_corpus_statistics(output, given)


def test_a_large_set_keeps_no_ngrams_in_memory(monkeypatch):
    monkeypatch.setattr("nmt.scoring.scores.KEPT_ROWS", 100)
    monkeypatch.setattr("nmt.scoring.scores.CHRF_LINES", 20)
    lines = REFERENCES * 5
    Scorer([lines], GERMAN).count(lines)  # fills the tokeniser's cache
    tracemalloc.start()
    Scorer([lines], GERMAN).count(lines)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(lines)
