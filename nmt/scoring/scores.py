"""BLEU, chrF and chrF++ of a corpus, of a part of it or of a stream, as sums of sacreBLEU's counts for each sentence.

sacreBLEU keeps those counts behind underscores. Only this module touches them, and tests hold it to the public results.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from more_itertools import chunked
from numpy.typing import ArrayLike
from sacrebleu import CHRF
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

from nmt.base.bleu import bleu_metric, scored_as
from nmt.base.text import Languages, Row
from nmt.scoring.metrics import Measured, Metric

CHUNK_LINES = 200
MEANINGFUL_BLEU = 10


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    chrfpp: float
    precisions: list[float]  # of 1- to 4-grams, in percent
    brevity_penalty: float
    length_ratio: float
    signature: str
    chrf_signature: str
    chrfpp_signature: str


@dataclass(frozen=True, eq=False)
class Counts:
    """One output, by every metric."""

    scorer: "Scorer"
    by: Mapping[str, Measured]

    def __getitem__(self, rows: ArrayLike) -> "Counts":
        return Counts(self.scorer, {name: each[rows] for name, each in self.by.items()})

    @cached_property
    def scores(self) -> Scores:
        return self.scorer.scores({name: each.statistics.sum(0) for name, each in self.by.items()})

    def sentence_bleu(self) -> list[float]:
        bleu = bleu_metric(self.scorer.languages, per_sentence=True)
        return [bleu._compute_score_from_stats(row).score for row in self.by["bleu"].statistics.tolist()]


class Scorer:
    """References, tokenised once for all outputs. A blank one does not count if the sentence has others.

    Text is compared in composed form, so that é is one letter however it is spelled.
    """

    def __init__(self, references: Sequence[Sequence[str]], languages: Languages) -> None:
        rows = zip(*map(_composed, references), strict=True)
        columns = list(zip(*([text or None for text in row] if any(row) else row for row in rows), strict=True))
        self.languages = languages = scored_as(languages, references[0])
        self.sacrebleu = {"bleu": bleu_metric(languages), "chrf": CHRF(), "chrfpp": CHRF(word_order=2)}
        for each in self.sacrebleu.values():
            each._ref_cache = each._cache_references(columns)
        self._rows, self._several = range(len(references[0])), len(references) > 1
        self._known: dict[tuple[int, str], dict[str, list[int]]] = {}

    def count(self, outputs: Sequence[str], others: Iterable[Measured] = ()) -> Counts:
        """`others` are the same output by further metrics."""
        rows = [self._statistics(*each) for each in zip(self._rows, _composed(outputs), strict=True)]

        def measured(name: str, metric: Any) -> Measured:
            statistics = np.array([row[name] for row in rows])
            return Measured(Metric(name, lambda sums: metric._compute_score_from_stats(sums).score), statistics)

        found = [*(measured(name, metric) for name, metric in self.sacrebleu.items()), *others]
        return Counts(self, {each.metric.name: each for each in found})

    def _statistics(self, row: int, line: str) -> dict[str, list[int]]:
        def counted(name: str) -> list[int]:
            metric: Any = self.sacrebleu[name]
            return metric._compute_segment_statistics(metric._preprocess_segment(line), metric._ref_cache[row])

        if (row, line) not in self._known:  # systems often agree
            found = {name: counted(name) for name in ("bleu", "chrfpp")}
            # chrF's counts are the first of chrF++'s, unless each may choose another reference.
            found["chrf"] = counted("chrf") if self._several else found["chrfpp"][: 3 * CHRF.CHAR_ORDER]
            self._known[row, line] = found
        return self._known[row, line]

    def scores(self, sums: Mapping[str, Any]) -> Scores:
        results = {name: each._compute_score_from_stats(sums[name].tolist()) for name, each in self.sacrebleu.items()}
        signatures = {name: str(each.get_signature()) for name, each in self.sacrebleu.items()}
        return Scores(
            **{name: result.score for name, result in results.items()},
            precisions=list(results["bleu"].precisions),
            brevity_penalty=results["bleu"].bp,
            length_ratio=results["bleu"].ratio,
            signature=signatures["bleu"],
            chrf_signature=signatures["chrf"],
            chrfpp_signature=signatures["chrfpp"],
        )


def score_rows(rows: Iterable[Row], languages: Languages) -> Scores:
    """Each row is an output, then its references. There must be one; memory does not grow with their number."""
    sums: dict[str, Any] = {}
    references_per_row = set()
    for chunk in chunked(rows, CHUNK_LINES):
        outputs, *references = zip(*chunk, strict=True)
        scorer = Scorer(references, languages)
        languages = scorer.languages  # one tokeniser for all chunks
        sums = {name: sums.get(name, 0) + each.statistics.sum(0) for name, each in scorer.count(outputs).by.items()}
        references_per_row.add(scorer.sacrebleu["bleu"].num_refs)
        _forget_tokenized_lines()
    if len(references_per_row) > 1:
        for each in scorer.sacrebleu.values():
            each.num_refs = -1  # nrefs:var in the signature
    return scorer.scores(sums)


def ranking_metric(asked: str, bleus: Iterable[float]) -> str:
    """`auto` is BLEU, unless all of `bleus` rest on so few matching phrases that they are mostly noise."""
    if asked != "auto":
        return asked
    return "bleu" if max(bleus, default=MEANINGFUL_BLEU) >= MEANINGFUL_BLEU else "chrfpp"


def _composed(lines: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", line) for line in lines]


def _forget_tokenized_lines() -> None:
    """Each of sacreBLEU's tokenisers remembers its last 65,536 lines."""
    for tokenizer in BaseTokenizer.__subclasses__():
        if hasattr(tokenizer.__call__, "cache_clear"):
            tokenizer.__call__.cache_clear()
