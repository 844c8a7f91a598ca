"""Minimum Bayes risk: of a sentence's samples, choose the one most like all of them by chrF."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sacrebleu import CHRF
from sacrebleu.metrics.helpers import extract_all_char_ngrams

from nmt.preparation.tokenizer import Tokenizer
from nmt.search.request import Hypothesis


def rank_by_consensus(samples: list[Hypothesis], vocab: Tokenizer) -> list[Hypothesis]:
    """The distinct samples, best first, scored by their mean chrF against all the samples."""
    texts = [vocab.decode(sample.tokens) for sample in samples]
    utilities = chrf_matrix(texts).mean(1).tolist()
    distinct = {
        text: replace(sample, score=utility) for text, sample, utility in zip(texts, samples, utilities, strict=True)
    }
    return sorted(distinct.values(), key=lambda each: -each.score)


def chrf_matrix(texts: list[str]) -> NDArray[np.float64]:
    """sacreBLEU's sentence chrF of each text (row) against each text (column).

    Asking sacreBLEU pair by pair would count each text's n-grams once for every other text.
    """
    ngrams = [extract_all_char_ngrams(text, CHRF.CHAR_ORDER) for text in texts]
    precision, orders = np.zeros((2, len(texts), len(texts)))
    for counters in zip(*ngrams, strict=True):
        # The k-th occurrence of an n-gram is a column of its own, so a dot product gives clipped matches.
        columns: dict[tuple[str, int], int] = {}
        held = [
            [columns.setdefault((gram, k), len(columns)) for gram, n in each.items() for k in range(n)]
            for each in counters
        ]
        table = np.zeros((len(texts), len(columns)), np.float32)
        for row, places in zip(table, held, strict=True):
            row[places] = 1
        sizes = table.sum(1, dtype=np.float64)
        precision += table @ table.T / sizes.clip(1)[:, None]
        orders += np.outer(sizes > 0, sizes > 0)
    precision /= orders.clip(1)
    recall, weight = precision.T, CHRF.BETA**2
    return 100 * (1 + weight) * precision * recall / (weight * precision + recall).clip(1e-16)
