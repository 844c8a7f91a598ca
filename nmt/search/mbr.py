"""Minimum Bayes risk: of a sentence's samples, choose the one most like all of them by chrF."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sacrebleu import CHRF
from sacrebleu.metrics.helpers import extract_all_char_ngrams

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.search.request import Hypothesis


def rank_by_consensus(samples: list[Hypothesis], vocab: Tokenizer) -> list[Hypothesis]:
    """The distinct samples, best first, scored by their mean chrF against all the samples."""
    texts = [vocab.decode(sample.tokens) for sample in samples]
    counts, distinct = Counter(texts), dict(zip(texts, samples, strict=True))
    utilities = chrf_matrix(list(counts)) @ list(counts.values()) / len(texts)
    scored = (replace(distinct[text], score=utility) for text, utility in zip(counts, utilities.tolist(), strict=True))
    return sorted(scored, key=lambda each: -each.score)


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
        sizes = np.array([len(places) for places in held], np.float64)
        rows, places = np.repeat(np.arange(len(texts)), sizes.astype(int)), np.fromiter(chain(*held), int)
        # Most columns belong to one text, and matter only to its match with itself.
        shared = np.bincount(places) > 1
        table = np.zeros((len(texts), int(shared.sum())), np.float32)
        table[rows[shared[places]], (shared.cumsum() - 1)[places[shared[places]]]] = 1
        np.fill_diagonal(matches := table @ table.T, sizes)
        precision += matches / sizes.clip(1)[:, None]
        orders += np.outer(sizes > 0, sizes > 0)
    precision /= orders.clip(1)
    recall, weight = precision.T, CHRF.BETA**2
    return 100 * (1 + weight) * precision * recall / (weight * precision + recall).clip(1e-16)
