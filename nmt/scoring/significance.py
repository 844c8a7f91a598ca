"""Estimates how large a gap between two scores can arise by luck alone.

Luck has two sources. Another test set would have had other sentences, and another seed would have trained another
model. A paired bootstrap estimates the variance of the first, and the spread of the seeds' scores that of the second.
As both variances are estimates, each kind of luck follows a t distribution, and the gap that luck makes is their sum:

    gap = sd_sentences * t(sentences - 1) + sd_training * t(degrees of freedom of the seeds)

One side may be far noisier than the other, and a steady side must not lend it degrees of freedom. With equal numbers of
seeds, they are therefore those of Welch's test. With different numbers even that errs too often, so each side has a
term of its own, with `t(its seeds - 1)`, as in the Behrens-Fisher test.

That sum has no closed form, so it is simulated. `verdicts.py` holds a real gap against the simulated ones.

The parts are standard: the paired bootstrap (Koehn 2004), Welch's t-test and the Behrens-Fisher test. Adding them up
is this project's own test, and not a published one. bench/verdicts.py measures how often it gives a false verdict.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import variance

import numpy as np
from numpy.typing import NDArray

from nmt.scoring.metrics import Measured

DRAWS = 200_000
WIDEST_GAP = 100.0  # all of BLEU's range

Floats = NDArray[np.float64]


def gaps_by_luck(resampled: Floats, seeded_sides: Sequence[Sequence[Measured]], sentences: int) -> Floats:
    """Returns simulated distances by which luck alone moves a score, or a difference of two scores. (DRAWS,)

    `resampled` is that score or difference on each bootstrap resample. `seeded_sides` has the runs of each side
    whose luck in training is to be counted. If it is empty, only the luck of the sentences is.
    """
    if sentences < 2:  # there is nothing to resample, so any gap may be luck
        return np.full(DRAWS, WIDEST_GAP)

    sentence_variance = resampled.var()
    seed_variances = []
    for runs in seeded_sides:
        # Each seed does well or badly on sentences of its own. Both the bootstrap and the spread of the seeds contain
        # that part, so it is taken out of the first. It is also a lower bound for the second, as a few seeds may
        # agree by chance.
        per_run_variance = _variance_between_runs(runs)
        sentence_variance -= per_run_variance / len(runs)
        seed_variances.append(max(variance(run.score for run in runs), per_run_variance))

    # The bootstrap underestimates a variance by the factor (n - 1) / n.
    sentence_deviation = np.sqrt(max(0.0, sentence_variance) * sentences / (sentences - 1))
    gaps = sentence_deviation * _t_draws(sentences - 1, stream=0)
    if seeded_sides:
        gaps += _luck_of_training(np.array(seed_variances), np.array([len(runs) for runs in seeded_sides]))
    return np.abs(gaps)


def _luck_of_training(variances: Floats, seeds: NDArray[np.int64]) -> Floats:
    """Returns simulated signed gaps (DRAWS,), given each side's variance between seeds and its number of seeds."""
    variances_of_means = variances / seeds
    if len(set(seeds)) == 1:
        # Welch's degrees of freedom: those of both sides if they are equally noisy, and of one if it has all the noise.
        sides = variances.sum() ** 2 / np.sum(variances**2) if variances.any() else len(seeds)
        freedom = round(float(sides * (seeds[0] - 1)), 1)
        return np.asarray(np.sqrt(variances_of_means.sum()) * _t_draws(freedom, stream=1))
    terms = [
        np.sqrt(variances_of_means[side]) * _t_draws(int(seeds[side] - 1), stream=1 + side)
        for side in range(len(seeds))
    ]
    return np.asarray(np.sum(terms, axis=0))


def _variance_between_runs(runs: Sequence[Measured]) -> float:
    """Returns the variance between the runs' scores that resampling the sentences makes by itself."""
    deviations = [run.resampled - run.resampled.mean() for run in runs]  # (runs, resamples)
    return float(np.var(deviations, axis=0, ddof=1).mean())


@lru_cache(maxsize=32)
def _t_draws(degrees_of_freedom: float, stream: int) -> Floats:
    """Returns seeded draws from a t distribution. Those of different streams are independent."""
    return np.random.default_rng(stream).standard_t(degrees_of_freedom, DRAWS)
