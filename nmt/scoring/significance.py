"""Whether a difference is more than luck: that of the test set's sentences, and that of training.

The sentences' variance comes from a paired bootstrap, and training's from the spread of the seeds. Each is an estimate,
so each kind of luck follows a t distribution; the gap that luck alone makes is their sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, variance
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.significance import estimate_ci

from nmt.scoring.metrics import Measured, Metric

LEVEL = 0.05
LEAST_P = 0.001
DRAWS = 200_000
WITHIN_NOISE = "within noise"

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Side:
    """A system's runs. Its score is their mean."""

    runs: Sequence[Measured]
    trained: bool = True  # whether training that the other side does not share may have gone into it
    from_one_run: bool = False  # its runs all rest on one piece of such training, whose luck they cannot show

    @property
    def shows_its_luck(self) -> bool:
        return len(self.runs) > 1 and not self.from_one_run

    @property
    def score(self) -> float:
        return fmean(run.score for run in self.runs)

    @property
    def merit(self) -> float:
        return self.runs[0].metric.merit(self.score)

    @property
    def sentences(self) -> int:
        return len(self.runs[0].statistics)

    @property
    def resampled(self) -> Floats:
        return np.mean([run.resampled for run in self.runs], axis=0)

    @property
    def interval(self) -> float:
        """Half the width of its score's 95% interval."""
        if self.trained and self.shows_its_luck:
            return float(np.quantile(_luck(self.resampled, [self], self.sentences), 1 - LEVEL))
        return float(estimate_ci(self.resampled)[1])


@dataclass(frozen=True)
class Comparison:
    metric: Metric
    difference: float  # the system's score less the baseline's
    interval: float  # half the width of its 95% interval: the least gap that could have been seen
    p: float
    settled: bool  # whether it is about the recipes, or only about these outputs
    seeds: bool  # whether the spread of seeds went into it

    @property
    def sign(self) -> int:
        """1 if the system wins by more than noise, and -1 if it loses."""
        return 0 if self.p >= LEVEL else 1 if self.metric.merit(self.difference) > 0 else -1

    @property
    def verdict(self) -> str:
        return (WITHIN_NOISE, *(("better", "worse") if self.settled else ("ahead", "behind")))[self.sign]

    def as_json(self) -> dict[str, Any]:
        numbers = {key: round(getattr(self, key), 5) for key in ("difference", "interval", "p")}
        return {"metric": self.metric.name} | numbers | {"verdict": self.verdict}

    def __str__(self) -> str:
        digits = self.metric.digits
        blind = f"; these seeds could show a gap of {self.interval:.{digits}f}" * (self.seeds and not self.sign)
        return f"{self.difference:+.{digits}f}, {self.verdict} (p = {self.p:.3f}{blind})"


def compare(baseline: Side, system: Side, among: int = 1) -> Comparison:
    """As one of `among` comparisons, which together give a false verdict 5% of the time (Bonferroni)."""
    trained = [side for side in (baseline, system) if side.trained]
    settled = all(side.shows_its_luck for side in trained)
    luck = _luck(system.resampled - baseline.resampled, trained if settled else [], system.sentences)
    difference = system.score - baseline.score
    p = float(np.mean(luck >= abs(difference) - 1e-9)) * among
    interval = float(np.quantile(luck, 1 - LEVEL / among))
    return Comparison(
        system.runs[0].metric, difference, interval, min(1.0, max(LEAST_P, p)), settled, settled and bool(trained)
    )


def _luck(resampled: Floats, seeded: Sequence[Side], sentences: int) -> Floats:
    """Draws of how far luck alone moves a score or a difference, given its resamples and the sides that have seeds."""
    if sentences < 2:
        return np.full(DRAWS, 100.0)  # nothing to resample
    of_sentences, spreads, counts = resampled.var(), [], np.array([len(side.runs) for side in seeded])
    for side in seeded:
        # Each seed has good and bad sentences of its own. Both estimates hold that part, so one of them gives it up;
        # and as it is known well, it is the least that a few seeds can claim to spread by.
        own = np.var([run.resampled - run.resampled.mean() for run in side.runs], axis=0, ddof=1).mean()
        of_sentences -= own / len(side.runs)
        spreads.append(max(variance(run.score for run in side.runs), own))
    luck = np.sqrt(max(0.0, of_sentences) * sentences / (sentences - 1)) * _t_draws(sentences - 1, stream=0)
    if seeded:
        pooled = np.average(spreads, weights=counts - 1) * np.sum(1 / counts)
        luck += np.sqrt(max(pooled, np.sum(spreads / counts))) * _t_draws(int(np.sum(counts - 1)), stream=1)
    return np.abs(luck)


@lru_cache(maxsize=32)
def _t_draws(freedom: int, stream: int) -> Floats:
    return np.random.default_rng(stream).standard_t(freedom, DRAWS)
