"""Defines a metric as statistics for each sentence, and a function that turns their sum into a score.

BLEU, for example, counts each sentence's matching n-grams and lengths, and computes the score from the totals. The
score of any choice of sentences is then a sum of rows and one call, so one bootstrap serves every metric.

`BUILT_IN_METRICS` lists the metrics that every output is scored by. The scores, the ranking, the report's tables and
signatures, `nmt bleu`, `nmt verdict` and `nmt compare` all follow that table, so a new metric is one more line in it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sacrebleu import CHRF

from nmt.base.bleu import bleu_metric
from nmt.base.text import Languages

RESAMPLES = 1000
DRAWS_AT_ONCE = 50_000
FEWEST_RESAMPLES_AT_ONCE = 10  # so that a large set's statistics are not read anew for each resample
KEPT_SENTENCES = 3000  # the largest set whose resamples stay in memory for its next output; 8 kB a sentence
RESAMPLING_SEED = 12345  # sacreBLEU's, so one run's interval is that of its --confidence


@dataclass(frozen=True)
class BuiltInMetric:
    """Describes a metric that sacreBLEU computes: how it is printed, how to make it, and which way is better."""

    title: str
    make: Callable[[Languages], Any]  # returns an instance of sacreBLEU's `Metric`, set up for these languages
    lower_is_better: bool = False


# By the name that params.yaml, --metric and the keys of metrics.json use.
BUILT_IN_METRICS = {
    "bleu": BuiltInMetric("BLEU", bleu_metric),
    "chrf": BuiltInMetric("chrF", lambda _: CHRF()),
    "chrfpp": BuiltInMetric("chrF++", lambda _: CHRF(word_order=2)),
}


@dataclass(frozen=True)
class Metric:
    """A metric's name, and how it computes a corpus score from the sums of its sentence statistics."""

    name: str
    score_from_sums: Callable[[list[float]], float]
    lower_is_better: bool = False

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def digits(self) -> int:
        """How many decimals to show. The built-in metrics run to 100, but a user's may well run to 1."""
        return 2 if self.name in BUILT_IN_METRICS else 4

    def format(self, score: float) -> str:
        return f"{score:.{self.digits}f}"

    def format_gap(self, difference: float) -> str:
        return f"{difference:+.{self.digits}f}"

    def merit(self, score: float) -> float:
        """Returns the score, signed so that higher is better."""
        return -score if self.lower_is_better else score


def title_of(metric: str) -> str:
    """Returns a metric's name as it is printed: BLEU for `bleu`."""
    return BUILT_IN_METRICS[metric].title if metric in BUILT_IN_METRICS else metric


@dataclass(frozen=True, eq=False)
class Measured:
    """One output, measured by one metric: the statistics of each of its sentences. Index it to choose sentences."""

    metric: Metric
    statistics: NDArray[np.float64]  # (sentences, statistics)

    @classmethod
    def as_mean(cls, name: str, numbers: Sequence[float], lower_is_better: bool = False) -> "Measured":
        """Wraps the scores of a metric that gives a number for each sentence, and whose corpus score is their mean."""
        metric = Metric(name, lambda sums: sums[0] / sums[1], lower_is_better)
        return cls(metric, np.column_stack([numbers, np.ones(len(numbers))]))

    def __getitem__(self, rows: ArrayLike) -> "Measured":
        return Measured(self.metric, self.statistics[np.asarray(rows)])

    @cached_property
    def score(self) -> float:
        return self.metric.score_from_sums(self.statistics.sum(0).tolist())

    @cached_property
    def resampled(self) -> NDArray[np.float64]:
        """The output's score on each bootstrap resample of its sentences. (RESAMPLES,)

        All outputs of one length get the same resamples, which makes the bootstrap a paired one.
        """
        sentences = len(self.statistics)
        batches = (
            _kept_resamples(sentences, RESAMPLES) if sentences <= KEPT_SENTENCES else _resamples(sentences, RESAMPLES)
        )
        sums = np.concatenate([times_drawn @ self.statistics for times_drawn in batches])
        return np.array([self.metric.score_from_sums(totals) for totals in sums.tolist()])


def _resamples(sentences: int, resamples: int) -> Iterator[NDArray[np.float64]]:
    """Yields the bootstrap's resamples, a few at a time, as the times that each drew each sentence."""
    random = np.random.default_rng(RESAMPLING_SEED)
    at_once = max(FEWEST_RESAMPLES_AT_ONCE, DRAWS_AT_ONCE // sentences)
    for first in range(0, resamples, at_once):
        drawn = random.integers(sentences, size=(min(at_once, resamples - first), sentences))
        yield _times_drawn(drawn).astype(np.float64)


@lru_cache(maxsize=2)
def _kept_resamples(sentences: int, resamples: int) -> list[NDArray[np.float64]]:
    return list(_resamples(sentences, resamples))


def _times_drawn(drawn: NDArray[np.int64]) -> NDArray[np.int64]:
    """Counts how often each resample drew each sentence. Both arrays are (resamples, sentences)."""
    resamples, sentences = drawn.shape
    offsets = sentences * np.arange(resamples)[:, None]  # these give each resample its own bins in one count
    return np.bincount((drawn + offsets).ravel(), minlength=drawn.size).reshape(drawn.shape)
