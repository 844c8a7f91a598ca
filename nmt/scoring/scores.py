"""Computes BLEU, chrF and the other metrics of `BUILT_IN_METRICS` from sacreBLEU's counts for each sentence.

BLEU (Papineni et al. 2002) needs ten counts of each sentence, which make one row: the lengths of the output and of
the reference, the output's matching 1- to 4-grams, and all its 1- to 4-grams. Matches are *clipped*: an n-gram matches
at most as often as a reference has it. So `the the cat` against `the cat sat down` gives

    lengths 3, 4    matches 2, 1, 0, 0    n-grams 3, 2, 1, 0

The rows are summed over the sentences, and BLEU is a function of those sums, not a mean of the sentences' scores:

    precision_n     = matching n-grams / all n-grams
    brevity penalty = min(1, exp(1 - reference length / output length))
    BLEU            = 100 * brevity penalty * (precision_1 * precision_2 * precision_3 * precision_4) ** (1 / 4)

sacreBLEU also smooths a precision of zero, and of several references takes the length closest to the output's.
`plain_bleu` in tests/unit/scoring/test_scores.py is the formula as code. chrF's row has three counts for each order
of n-grams: the output's, the reference's and the matching ones. chrf_counts.py counts those.

An output is thus counted only once, and a part of the corpus or a bootstrap resample is scored by summing other rows.
sacreBLEU keeps the counts in private methods. Only this module calls them, and tests hold it to the public results.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from more_itertools import chunked
from numpy.typing import ArrayLike, NDArray
from sacrebleu import CHRF
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

from nmt.base.bleu import bleu_metric, scored_as
from nmt.base.text import Languages, Row, normalize
from nmt.scoring.chrf_counts import ChrfReference
from nmt.scoring.metrics import BUILT_IN_METRICS, Measured, Metric

CHUNK_LINES = 200
CHRF_LINES = 1000  # that are counted at once
CHRF_METRICS = ("chrf", "chrfpp")
KEPT_ROWS = 5000  # the largest set whose n-grams stay in memory between outputs; some 20 kB a sentence
VARYING_REFERENCES = -1  # sacreBLEU's `num_refs` for nrefs:var in a signature

Statistics = dict[str, NDArray[np.float64]]  # by metric, (sentences, counts)


@dataclass(frozen=True)
class Scores:
    """An output's corpus scores, with the parts of its BLEU and sacreBLEU's signatures."""

    by: dict[str, float]  # by the name of each built-in metric, as are the signatures
    signatures: dict[str, str]
    precisions: list[float]  # of 1- to 4-grams, in percent
    brevity_penalty: float
    length_ratio: float

    @property
    def bleu(self) -> float:
        return self.by["bleu"]

    @property
    def signature(self) -> str:
        """The signature of BLEU."""
        return self.signatures["bleu"]

    @property
    def other_signatures(self) -> dict[str, str]:
        """The signatures of the metrics other than BLEU, by name."""
        return {name: signature for name, signature in self.signatures.items() if name != "bleu"}

    def as_json(self) -> dict[str, Any]:
        """Returns the flat object that `nmt bleu --json` prints."""
        return {
            **self.by,
            "precisions": self.precisions,
            "brevity_penalty": self.brevity_penalty,
            "length_ratio": self.length_ratio,
            "signature": self.signature,
            **{f"{name}_signature": signature for name, signature in self.other_signatures.items()},
        }


@dataclass(frozen=True, eq=False)
class Counts:
    """One output, measured by every metric, as in `counts.by["bleu"]`. Index it to choose sentences."""

    scorer: "Scorer"
    by: Mapping[str, Measured]

    def __getitem__(self, rows: ArrayLike) -> "Counts":
        return Counts(self.scorer, {name: measured[rows] for name, measured in self.by.items()})

    @cached_property
    def scores(self) -> Scores:
        return self.scorer.scores({name: measured.statistics.sum(0) for name, measured in self.by.items()})

    def sentence_bleu(self) -> list[float]:
        """Returns the smoothed BLEU of each sentence by itself."""
        bleu = bleu_metric(self.scorer.languages, per_sentence=True)
        return [bleu._compute_score_from_stats(row).score for row in self.by["bleu"].statistics.tolist()]


class _ReferenceNgrams:
    """Holds the n-grams of one sentence's references, and counts a translation's matches with them by each metric."""

    def __init__(self, references: Sequence[str], metrics: Mapping[str, Any]) -> None:
        self._metrics = metrics
        self._ngrams = {
            name: metric._extract_reference_info(list(map(metric._preprocess_segment, references)))
            for name, metric in metrics.items()
        }
        self._known: dict[str, dict[str, list[float]]] = {}

    def statistics(self, translation: str) -> dict[str, list[float]]:
        """Returns each metric's counts for a translation. They are cached, as systems often give the same one."""
        if translation not in self._known:
            self._known[translation] = {
                name: metric._compute_segment_statistics(metric._preprocess_segment(translation), self._ngrams[name])
                for name, metric in self._metrics.items()
            }
        return self._known[translation]


class Scorer:
    """Counts outputs against one set of references. A blank reference is ignored if the sentence has others.

    Text is normalised first, so é is one letter however it is spelled, and invisible characters cost nothing.
    """

    def __init__(self, references: Sequence[Sequence[str]], languages: Languages) -> None:
        rows = zip(*(map(normalize, lines) for lines in references), strict=True)
        self._references = [tuple(filter(None, row)) or row for row in rows]
        self.languages = scored_as(languages, references[0])
        self.sacrebleu = {name: metric.make(self.languages) for name, metric in BUILT_IN_METRICS.items()}
        references_per_row = set(map(len, self._references))
        for metric in self.sacrebleu.values():
            metric.num_refs = max(references_per_row) if len(references_per_row) == 1 else VARYING_REFERENCES
        self._kept_ngrams: dict[int, _ReferenceNgrams] = {}
        self._kept_for_chrf: dict[int, list[ChrfReference]] = {}  # by the first of their rows

    def count(self, outputs: Sequence[str], further: Iterable[Measured] = ()) -> Counts:
        """Counts the lines of one output. `further` has the same output as the user's own metrics measured it."""
        [counts] = self._count([outputs], keep_ngrams=len(outputs) <= KEPT_ROWS)
        return Counts(self, {**counts.by, **{measured.metric.name: measured for measured in further}})

    def count_all(self, outputs: Sequence[Sequence[str]]) -> list[Counts]:
        """Counts several outputs side by side, so that only a few sentences' n-grams are in memory at a time."""
        return self._count(outputs, keep_ngrams=False)

    def scores(self, sums: Mapping[str, Any]) -> Scores:
        """Computes the corpus scores from each metric's counts, summed over the sentences."""
        metrics = self.sacrebleu
        results = {name: metric._compute_score_from_stats(sums[name].tolist()) for name, metric in metrics.items()}
        return Scores(
            by={name: result.score for name, result in results.items()},
            signatures={name: str(metric.get_signature()) for name, metric in metrics.items()},
            precisions=list(results["bleu"].precisions),
            brevity_penalty=results["bleu"].bp,
            length_ratio=results["bleu"].ratio,
        )

    def _count(self, outputs: Sequence[Sequence[str]], keep_ngrams: bool) -> list[Counts]:
        """Counts outputs by every metric. With `keep_ngrams`, the references' n-grams stay for later calls."""
        outputs = [list(map(normalize, lines)) for lines in outputs]
        both = zip(self._count_by_sacrebleu(outputs, keep_ngrams), self._count_chrf(outputs, keep_ngrams), strict=True)
        return [self._as_counts(others | chrf) for others, chrf in both]

    def _count_by_sacrebleu(self, outputs: Sequence[Sequence[str]], keep_ngrams: bool) -> list[Statistics]:
        """Counts outputs sentence by sentence, by BLEU and any other metric but chrF."""
        metrics = {name: metric for name, metric in self.sacrebleu.items() if name not in CHRF_METRICS}
        # Floats, as a statistic may be a fraction, such as the mean length of several references.
        tables = [{name: array("d") for name in metrics} for _ in outputs]
        for row, (references, *lines) in enumerate(zip(self._references, *outputs, strict=True)):
            ngrams = self._kept_ngrams.get(row) or _ReferenceNgrams(references, metrics)
            if keep_ngrams:
                self._kept_ngrams[row] = ngrams
            for table, line in zip(tables, lines, strict=True):
                for name, statistics in ngrams.statistics(line).items():
                    table[name].extend(statistics)
        rows = len(self._references)
        return [{name: np.asarray(flat).reshape(rows, -1) for name, flat in table.items()} for table in tables]

    def _count_chrf(self, outputs: Sequence[Sequence[str]], keep_ngrams: bool) -> list[Statistics]:
        """Counts outputs by chrF and chrF++, `CHRF_LINES` sentences at a time."""
        split_words = self.sacrebleu["chrfpp"]._remove_punctuation
        tables: list[dict[str, list[NDArray[np.float64]]]] = [{name: [] for name in CHRF_METRICS} for _ in outputs]
        for first in range(0, len(self._references), CHRF_LINES):
            references = self._kept_for_chrf.get(first) or self._chrf_references(first)
            if keep_ngrams:
                self._kept_for_chrf[first] = references
            for table, lines in zip(tables, outputs, strict=True):
                words = list(map(split_words, lines[first : first + CHRF_LINES]))
                by_reference = np.stack([reference.statistics(words) for reference in references], axis=1)
                for name, parts in table.items():
                    parts.append(_by_best_reference(by_reference, self.sacrebleu[name]))
        return [{name: np.concatenate(parts) for name, parts in table.items()} for table in tables]

    def _chrf_references(self, first: int) -> list[ChrfReference]:
        """Indexes the references of `CHRF_LINES` sentences. One with fewer than the others repeats its last."""
        chrf, rows = self.sacrebleu["chrfpp"], self._references[first : first + CHRF_LINES]
        return [
            ChrfReference(
                [chrf._remove_punctuation(row[min(place, len(row) - 1)]) for row in rows],
                chrf.char_order,
                chrf.word_order,
            )
            for place in range(max(map(len, rows)))
        ]

    def _as_counts(self, statistics: Statistics) -> Counts:
        def measured(name: str, metric: Any) -> Measured:
            def score(sums: list[float]) -> float:
                return float(metric._compute_score_from_stats(sums).score)

            return Measured(Metric(name, score, BUILT_IN_METRICS[name].lower_is_better), statistics[name])

        return Counts(self, {name: measured(name, metric) for name, metric in self.sacrebleu.items()})


def _by_best_reference(statistics: NDArray[np.float64], chrf: CHRF) -> NDArray[np.float64]:
    """Keeps each sentence's counts against its best reference, given chrF++'s as (sentences, references, counts)."""
    statistics = statistics[..., : 3 * chrf.order]  # three counts for each order; chrF lacks those of words
    if statistics.shape[1] == 1:
        return statistics[:, 0]
    return np.array([max(candidates, key=chrf._compute_f_score) for candidates in statistics.tolist()])


def score_rows(rows: Iterable[Row], languages: Languages) -> Scores:
    """Scores a stream of any length in constant memory.

    Each row holds an output and then its references. The stream must have at least one row.
    """
    sums: dict[str, Any] = {}
    references_per_row = set()
    for chunk in chunked(rows, CHUNK_LINES):
        outputs, *references = zip(*chunk, strict=True)
        scorer = Scorer(references, languages)
        languages = scorer.languages  # so that all chunks get the tokeniser that suits the first
        [counts] = scorer.count_all([outputs])
        sums = {name: sums.get(name, 0) + measured.statistics.sum(0) for name, measured in counts.by.items()}
        references_per_row.add(scorer.sacrebleu["bleu"].num_refs)
        _clear_tokenizer_caches()
    if len(references_per_row) > 1:
        for metric in scorer.sacrebleu.values():
            metric.num_refs = VARYING_REFERENCES
    return scorer.scores(sums)


def _clear_tokenizer_caches() -> None:
    """Frees the memory of sacreBLEU's tokenisers, each of which remembers its last 65,536 lines."""
    for tokenizer in BaseTokenizer.__subclasses__():
        if hasattr(tokenizer.__call__, "cache_clear"):
            tokenizer.__call__.cache_clear()
