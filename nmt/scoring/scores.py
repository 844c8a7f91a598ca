"""BLEU, chrF and chrF++ of a corpus, of a part of it or of a stream, as sums of sacreBLEU's counts for each sentence.

sacreBLEU keeps those counts behind underscores. Only this module touches them, and tests hold it to the public results.
"""

from array import array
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
from nmt.base.text import Languages, Row, normalize
from nmt.scoring.metrics import Measured, Metric

CHUNK_LINES = 200
KEPT_ROWS = 5000  # the largest set whose n-grams stay in memory between outputs; they take some 40 kB a sentence
VARYING_REFERENCES = -1  # sacreBLEU's `num_refs` for nrefs:var in a signature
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


class _Sentence:
    """Holds the n-grams of one sentence's references, and counts a translation's matches with them by each metric."""

    def __init__(self, references: Sequence[str], metrics: Mapping[str, Any]) -> None:
        self._metrics = metrics
        self._ngrams = {
            name: metric._extract_reference_info(list(map(metric._preprocess_segment, references)))
            for name, metric in metrics.items()
        }
        self._known: dict[str, dict[str, list[int]]] = {}

    def statistics(self, translation: str) -> dict[str, list[int]]:
        if translation not in self._known:  # systems often agree
            self._known[translation] = {
                name: metric._compute_segment_statistics(metric._preprocess_segment(translation), self._ngrams[name])
                for name, metric in self._metrics.items()
            }
        return self._known[translation]


class Scorer:
    """Counts outputs against one set of references. A blank reference does not count if the sentence has others.

    Text is normalised first, so é is one letter however it is spelled, and invisible characters cost nothing.
    """

    def __init__(self, references: Sequence[Sequence[str]], languages: Languages) -> None:
        rows = zip(*(map(normalize, lines) for lines in references), strict=True)
        self._references = [tuple(filter(None, row)) or row for row in rows]
        self.languages = languages = scored_as(languages, references[0])
        self.sacrebleu = {"bleu": bleu_metric(languages), "chrf": CHRF(), "chrfpp": CHRF(word_order=2)}
        references_per_row = set(map(len, self._references))
        for metric in self.sacrebleu.values():
            metric.num_refs = max(references_per_row) if len(references_per_row) == 1 else VARYING_REFERENCES
        # chrF's counts are the first of chrF++'s, unless each metric may choose another reference.
        self._counted = ("bleu", "chrfpp", "chrf") if len(references) > 1 else ("bleu", "chrfpp")
        self._kept: dict[int, _Sentence] = {}

    def count(self, outputs: Sequence[str], others: Iterable[Measured] = ()) -> Counts:
        """Counts one output. `others` are the same output by further metrics."""
        [counts] = self._count([outputs], keep=len(outputs) <= KEPT_ROWS)
        return Counts(self, {**counts.by, **{measured.metric.name: measured for measured in others}})

    def count_all(self, outputs: Sequence[Sequence[str]]) -> list[Counts]:
        """Counts several outputs side by side, so that only one sentence's n-grams are in memory at a time."""
        return self._count(outputs, keep=False)

    def _count(self, outputs: Sequence[Sequence[str]], keep: bool) -> list[Counts]:
        """With `keep`, the references' n-grams stay for later outputs."""
        tables = [{name: array("q") for name in self._counted} for _ in outputs]
        metrics = {name: self.sacrebleu[name] for name in self._counted}
        for row, (references, *lines) in enumerate(zip(self._references, *outputs, strict=True)):
            sentence = self._kept.get(row) or _Sentence(references, metrics)
            if keep:
                self._kept[row] = sentence
            for table, line in zip(tables, lines, strict=True):
                for name, statistics in sentence.statistics(normalize(line)).items():
                    table[name].extend(statistics)
        return list(map(self._as_counts, tables))

    def _as_counts(self, table: Mapping[str, Sequence[int]]) -> Counts:
        statistics = {name: np.asarray(flat).reshape(len(self._references), -1) for name, flat in table.items()}
        statistics.setdefault("chrf", statistics["chrfpp"][:, : 3 * CHRF.CHAR_ORDER])

        def measured(name: str, metric: Any) -> Measured:
            return Measured(Metric(name, lambda sums: metric._compute_score_from_stats(sums).score), statistics[name])

        return Counts(self, {name: measured(name, metric) for name, metric in self.sacrebleu.items()})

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
        [counts] = scorer.count_all([outputs])
        sums = {name: sums.get(name, 0) + measured.statistics.sum(0) for name, measured in counts.by.items()}
        references_per_row.add(scorer.sacrebleu["bleu"].num_refs)
        _forget_tokenized_lines()
    if len(references_per_row) > 1:
        for each in scorer.sacrebleu.values():
            each.num_refs = VARYING_REFERENCES
    return scorer.scores(sums)


def ranking_metric(asked: str, bleus: Iterable[float]) -> str:
    """`auto` is BLEU, unless all of `bleus` rest on so few matching phrases that they are mostly noise."""
    if asked != "auto":
        return asked
    return "bleu" if max(bleus, default=MEANINGFUL_BLEU) >= MEANINGFUL_BLEU else "chrfpp"


def _forget_tokenized_lines() -> None:
    """Each of sacreBLEU's tokenisers remembers its last 65,536 lines."""
    for tokenizer in BaseTokenizer.__subclasses__():
        if hasattr(tokenizer.__call__, "cache_clear"):
            tokenizer.__call__.cache_clear()
