"""Checks the counting of n-grams and BLEU, against the scorer of the report."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from more_itertools import sliding_window

from nmt.base.text import Languages
from nmt.lab.checks.mistakes import compare, require, require_parts, require_type
from nmt.scoring.scores import Counts, Scorer

ORDERS = 4
# Outputs and their references. The first has repeated words on both sides, and the last is shorter than most n-grams.
SENTENCES = [
    ("the the the cat saw the cat", "the cat saw the old dog"),
    ("a dog runs", "a dog runs after a dog"),
    ("birds", "two birds sing"),
]
# Each output shares a 4-gram with its reference, so that a mean of sentences' scores needs no smoothing.
SHORTER = ["the cat sat on the red mat", "a small dog runs after the old grey cat today", "two birds sing a song"]
LONGER = [
    "the cat sat on the mat all day",
    "a small dog runs after the cat in the garden",
    "two birds sing a long song",
]


def _counted(outputs: Sequence[str], references: Sequence[str]) -> Counts:
    return Scorer([references], Languages("en", "en", pretokenized=True)).count(outputs)


def check_count_matches(count_matches: Callable[..., Any]) -> None:
    for output, reference in SENTENCES:
        # A row has the two lengths, the matches of each order, and the n-grams of each order.
        row = _counted([output], [reference]).by["bleu"].statistics[0].astype(int).tolist()
        for n, matches, total in zip(range(1, ORDERS + 1), row[2 : 2 + ORDERS], row[2 + ORDERS :], strict=True):
            found = count_matches(output.split(), reference.split(), n)
            require_parts(found, "matches", "n-grams")
            ngrams, in_reference = (list(sliding_window(text.split(), n)) for text in (output, reference))

            require(
                found[1] >= 0, f"`{output}` is too short to have any {n}-gram, so their number is 0, not {found[1]}."
            )
            classic = {
                "The last n-gram is missed. A sentence of k words has k - n + 1 of them.": total - 1,
                "Each n-gram is counted only once. In the total, a repeated one counts each time.": len(set(ngrams)),
            }
            compare(found[1], total, classic, f"`{output}` has {total} {n}-grams, and not {found[1]}.")

            classic = {
                "The counts are not clipped, so repeating `the` would pay. An n-gram matches at most as often as the "
                "reference has it.": sum(ngram in in_reference for ngram in ngrams),
                "Each n-gram matches only once. It may match as often as both sentences have it.": (
                    len(set(ngrams) & set(in_reference))
                ),
            }
            otherwise = f"Of the {n}-grams of `{output}`, {matches} match in `{reference}`, and not {found[0]}."
            compare(found[0], matches, classic, otherwise)


def check_corpus_bleu(corpus_bleu: Callable[..., Any]) -> None:
    def student_score(outputs: Sequence[str], references: Sequence[str]) -> float:
        found = corpus_bleu([line.split() for line in outputs], [line.split() for line in references])
        require_type(found, (float, int), "a number")
        return float(found)

    for outputs, references in ((SHORTER, LONGER), (LONGER, SHORTER)):
        found, counts = student_score(outputs, references), _counted(outputs, references)
        scores = counts.scores
        unpenalised = scores.bleu / scores.brevity_penalty
        classic = {
            "There is no brevity penalty, so saying only the surest words would pay.": unpenalised,
            "The brevity penalty rewards outputs that are too long. It is at most 1.": (
                unpenalised * math.exp(1 - 1 / scores.length_ratio)
            ),
            "This is a mean of the sentences' BLEU. Sum the counts over the corpus first, and divide afterwards.": (
                fmean(counts.sentence_bleu())
            ),
            "The precisions' arithmetic mean is taken. BLEU takes their geometric mean.": (
                scores.brevity_penalty * fmean(scores.precisions)
            ),
            "The scale is 0 to 1. BLEU is given from 0 to 100.": scores.bleu / 100,
        }
        precisions = ", ".join(f"{precision / 100:.3f}" for precision in scores.precisions)
        parts = f"the precisions {precisions} and the brevity penalty {scores.brevity_penalty:.3f}"
        compare(found, scores.bleu, classic, f"A corpus with {parts} should score {scores.bleu:.2f}, not {found:.2f}.")
    require(student_score(["no word is right"], ["two birds sing a song"]) == 0, "If nothing matches, BLEU is 0.")
    require(student_score([""], ["two birds sing a song"]) == 0, "If the outputs are empty, BLEU is 0.")
