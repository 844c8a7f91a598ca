"""Minimum Bayes risk (MBR) decoding draws many samples, and chooses the one that is most like all of them.

The most probable output is one string among very many, and may be an odd one. MBR takes the samples as stand-ins for
the unknown reference, and ranks each by its mean chrF against them. Of "the cat sat", "the cat sits", "a cat sat" and
"no", the first wins, as it shares the most with the others.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sacrebleu import CHRF
from sacrebleu.metrics.helpers import extract_all_char_ngrams

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.search.request import Hypothesis
from nmt.search.sampling import Sampler, sample
from nmt.search.source_batch import SourceBatch


def mbr_search(
    decoder: Decoder, batch: SourceBatch, sampler: Sampler, vocab: Tokenizer, samples: int, n_best: int
) -> list[list[Hypothesis]]:
    """Returns the `n_best` of each sentence's `samples` samples, best first."""
    return [rank_by_consensus(drawn, vocab)[:n_best] for drawn in sample(decoder, batch, sampler, samples)]


def mbr_scores(
    decoder: Decoder,
    batch: SourceBatch,
    found: list[list[Hypothesis]],
    sampler: Sampler,
    vocab: Tokenizer,
    samples: int,
    **_: object,
) -> list[float]:
    """Scores outputs that were `found` in another way, each by its mean chrF against its sentence's samples."""
    scores = []
    for outputs, drawn in zip(found, sample(decoder, batch, sampler, samples), strict=True):
        texts = [vocab.decode(output.tokens) for output in drawn]
        scores += [float(chrf_matrix([vocab.decode(output.tokens), *texts])[0, 1:].mean()) for output in outputs]
    return scores


def rank_by_consensus(samples: list[Hypothesis], vocab: Tokenizer) -> list[Hypothesis]:
    """Returns the distinct samples, best first, each scored by its mean chrF against all the samples."""
    texts = [vocab.decode(drawn.tokens) for drawn in samples]
    sample_of = dict(zip(texts, samples, strict=True))
    counts = Counter(texts)
    mean_chrf = chrf_matrix(list(counts)) @ list(counts.values()) / len(texts)  # (distinct texts,)
    scored = [replace(sample_of[text], score=score) for text, score in zip(counts, mean_chrf.tolist(), strict=True)]
    return sorted(scored, key=lambda hypothesis: -hypothesis.score)


def chrf_matrix(texts: list[str]) -> NDArray[np.float64]:
    """Returns sacreBLEU's sentence chrF of each text (row) against each text (column).

    Asking sacreBLEU pair by pair would count each text's n-grams once for every other text.
    """
    ngrams = [extract_all_char_ngrams(text, CHRF.CHAR_ORDER) for text in texts]
    precision_sum = np.zeros((len(texts), len(texts)))
    orders = np.zeros((len(texts), len(texts)))  # the values of n for which both texts have an n-gram
    for counters in zip(*ngrams, strict=True):  # each text's n-grams, for one n at a time
        sizes = np.array([counter.total() for counter in counters], dtype=np.float64)
        precision_sum += _matching_ngrams(counters) / sizes.clip(1)[:, None]
        orders += np.outer(sizes > 0, sizes > 0)
    precision = precision_sum / orders.clip(1)
    recall = precision.T  # the recall of a against b is the precision of b against a
    weight = CHRF.BETA**2
    return 100 * (1 + weight) * precision * recall / (weight * precision + recall).clip(1e-16)


def _matching_ngrams(counters: Sequence[Counter[str]]) -> NDArray[np.float32]:
    """Returns how many n-grams each two texts share (texts, texts), each counted as often as both texts have it."""
    # Most n-grams are in one text only. They match nothing but that text itself, so they need no column.
    texts_with = Counter(chain(*counters))
    shared = [ngram for ngram, texts in texts_with.items() if texts > 1]
    column_of = {ngram: column for column, ngram in enumerate(shared)}
    counts = np.zeros((len(counters), len(shared)), dtype=np.int32)
    for row, counter in enumerate(counters):
        own = counter.keys() & column_of.keys()
        counts[row, [column_of[ngram] for ngram in own]] = [counter[ngram] for ngram in own]

    # Two texts share an n-gram once if both have it at least once, again if both have it twice, and so on.
    matches = np.zeros((len(counters), len(counters)), dtype=np.float32)
    for times in range(1, counts.max(initial=0) + 1):
        has_it = (counts >= times).astype(np.float32)
        matches += has_it @ has_it.T
    np.fill_diagonal(matches, [counter.total() for counter in counters])
    return matches
