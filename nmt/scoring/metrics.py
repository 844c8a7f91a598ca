"""A metric is statistics for each sentence and a function of their sum, so one resampling serves every metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
DRAWS_AT_ONCE = 50_000
FEWEST_RESAMPLES_AT_ONCE = 10  # so that a large set's statistics are not read anew for each resample
RESAMPLING_SEED = 12345  # sacreBLEU's, so one run's interval is that of its --confidence
TITLES = {"bleu": "BLEU", "chrf": "chrF", "chrfpp": "chrF++"}


@dataclass(frozen=True)
class Metric:
    name: str
    of_sum: Callable[[list[float]], float]
    lower_is_better: bool = False

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)

    @property
    def digits(self) -> int:
        """Ours run to 100; another may well run to 1."""
        return 2 if self.name in TITLES else 4

    def merit(self, score: float) -> float:
        """Higher is better."""
        return -score if self.lower_is_better else score


@dataclass(frozen=True, eq=False)
class Measured:
    """One output, by one metric."""

    metric: Metric
    statistics: NDArray[np.int64] | NDArray[np.float64]  # (sentences, statistics)

    @classmethod
    def as_mean(cls, name: str, numbers: Sequence[float], lower_is_better: bool = False) -> "Measured":
        """For a metric that gives a number for each sentence."""
        metric = Metric(name, lambda sums: sums[0] / sums[1], lower_is_better)
        return cls(metric, np.column_stack([numbers, np.ones(len(numbers))]))

    def __getitem__(self, rows: ArrayLike) -> "Measured":
        return Measured(self.metric, self.statistics[np.asarray(rows)])

    @cached_property
    def score(self) -> float:
        return self.metric.of_sum(self.statistics.sum(0).tolist())

    @cached_property
    def resampled(self) -> NDArray[np.float64]:
        """Its score on each bootstrap resample. All outputs of one length get the same resamples, so they pair up."""
        random, size = np.random.default_rng(RESAMPLING_SEED), len(self.statistics)
        statistics, sums = self.statistics.astype(float), []
        at_once = max(FEWEST_RESAMPLES_AT_ONCE, DRAWS_AT_ONCE // size)
        for first in range(0, RESAMPLES, at_once):
            drawn = random.integers(size, size=(min(at_once, RESAMPLES - first), size))
            times = np.bincount((drawn + size * np.arange(len(drawn))[:, None]).ravel(), minlength=drawn.size)
            sums += (times.reshape(drawn.shape) @ statistics).astype(self.statistics.dtype).tolist()
        return np.array(list(map(self.metric.of_sum, sums)))
