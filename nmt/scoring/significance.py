"""Whether a difference in BLEU is more than the luck of the test set: a paired bootstrap, as sacreBLEU does it.

A system is the counts of each of its seeds, and its BLEU their mean, on the whole set and on each resample.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from sacrebleu.significance import estimate_ci

from nmt.scoring.scores import Counts

LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    bleu: float
    interval: float  # half the width of its 95% interval
    difference: float  # from the baseline's BLEU
    p_value: float

    @property
    def verdict(self) -> str:
        return "within noise" if self.p_value >= LEVEL else "better" if self.difference > 0 else "worse"

    def __str__(self) -> str:
        return f"{self.difference:+.2f}, {self.verdict} (p = {self.p_value:.3f})"


def mean_bleu(seeds: Sequence[Counts]) -> float:
    return fmean(each.scores.bleu for each in seeds)


def compare(baseline: Sequence[Counts], system: Sequence[Counts]) -> Comparison:
    difference = mean_bleu(system) - mean_bleu(baseline)
    gaps = np.abs(_resampled(system) - _resampled(baseline))
    as_large = int(np.sum(gaps - gaps.mean() > abs(difference)))
    # Given two equal outputs, no resample differs by more, which would read as the smallest p-value.
    p_value = (as_large + 1) / (len(gaps) + 1) if difference else 1.0
    return Comparison(mean_bleu(system), float(estimate_ci(_resampled(system))[1]), difference, p_value)


def _resampled(seeds: Sequence[Counts]) -> NDArray[np.float64]:
    return np.mean([each.resampled_bleu for each in seeds], axis=0)
