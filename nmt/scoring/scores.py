"""BLEU and chrF of a corpus, of a part of it or of a stream, as sums of sacreBLEU's counts for each sentence.

sacreBLEU keeps those counts behind underscores. Only this module touches them, and tests hold it to the public results.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from more_itertools import chunked
from numpy.typing import ArrayLike, NDArray
from sacrebleu import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

from nmt.base.bleu import bleu_metric
from nmt.base.text import Languages, Row

RESAMPLES = 1000
RESAMPLING_SEED = 12345  # sacreBLEU's, so its --paired-bs gives the same intervals and p-values
CHUNK_LINES = 200


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    precisions: list[float]  # of 1- to 4-grams, in percent
    brevity_penalty: float
    length_ratio: float
    signature: str
    chrf_signature: str


@dataclass(frozen=True, eq=False)
class Counts:
    """What one output shares with the references."""

    scorer: "Scorer"
    words: NDArray[np.int64]  # (sentences, BLEU's counts)
    characters: NDArray[np.int64]  # (sentences, chrF's counts)

    def __getitem__(self, rows: ArrayLike) -> "Counts":
        return Counts(self.scorer, self.words[np.asarray(rows)], self.characters[np.asarray(rows)])

    @cached_property
    def scores(self) -> Scores:
        return _scores(self.scorer.bleu, self.scorer.chrf, self.words.sum(0), self.characters.sum(0))

    @cached_property
    def resampled_bleu(self) -> NDArray[np.float64]:
        """BLEU on each bootstrap resample. All outputs of one length get the same resamples, so they pair up."""
        random, size = np.random.default_rng(RESAMPLING_SEED), len(self.words)
        sums = (np.bincount(random.integers(size, size=size), minlength=size) @ self.words for _ in range(RESAMPLES))
        return np.array([self.scorer.bleu._compute_score_from_stats(each.tolist()).score for each in sums])

    def sentence_bleu(self) -> list[float]:
        bleu = bleu_metric(self.scorer.languages, per_sentence=True)
        return [bleu._compute_score_from_stats(row).score for row in self.words.tolist()]


class Scorer:
    """References, tokenised once for all outputs. A blank one does not count if the sentence has others."""

    def __init__(self, references: Sequence[Sequence[str]], languages: Languages) -> None:
        rows = [[text or None for text in row] if any(row) else row for row in zip(*references, strict=True)]
        self.languages, self.bleu, self.chrf = languages, bleu_metric(languages), CHRF()
        for metric in (self.bleu, self.chrf):
            metric._ref_cache = metric._cache_references(list(zip(*rows, strict=True)))

    def count(self, outputs: Sequence[str]) -> Counts:
        counts = (np.array(metric._extract_corpus_statistics(outputs, None)) for metric in (self.bleu, self.chrf))
        return Counts(self, *counts)


def score_rows(rows: Iterable[Row], languages: Languages) -> Scores:
    """Each row is an output, then its references. There must be one; memory does not grow with their number."""
    words = characters = np.zeros(1, np.int64)
    references_per_row = set()
    for chunk in chunked(rows, CHUNK_LINES):
        outputs, *references = zip(*chunk, strict=True)
        scorer = Scorer(references, languages)
        counts = scorer.count(outputs)
        words, characters = words + counts.words.sum(0), characters + counts.characters.sum(0)
        references_per_row.add(scorer.bleu.num_refs)
        _forget_tokenized_lines()
    if len(references_per_row) > 1:
        scorer.bleu.num_refs = scorer.chrf.num_refs = -1  # nrefs:var in the signature
    return _scores(scorer.bleu, scorer.chrf, words, characters)


def _scores(bleu: BLEU, chrf: CHRF, words: NDArray[np.int64], characters: NDArray[np.int64]) -> Scores:
    result = bleu._compute_score_from_stats(words.tolist())
    return Scores(
        result.score,
        chrf._compute_score_from_stats(characters.tolist()).score,
        list(result.precisions),
        result.bp,
        result.ratio,
        str(bleu.get_signature()),
        str(chrf.get_signature()),
    )


def _forget_tokenized_lines() -> None:
    """Each of sacreBLEU's tokenisers remembers its last 65,536 lines."""
    for tokenizer in BaseTokenizer.__subclasses__():
        if hasattr(tokenizer.__call__, "cache_clear"):
            tokenizer.__call__.cache_clear()
