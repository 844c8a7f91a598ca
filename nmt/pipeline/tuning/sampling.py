"""Chooses the next settings to try, with Optuna's tree-structured Parzen estimator (TPE; Bergstra et al. 2011).

TPE splits the trials so far into the best and the rest, and proposes values that are likely among the best and unlikely
among the rest. It uses only the trials' order, and not their scores.

Nothing is kept between calls: a proposal follows from the earlier trials and a seed. So a search that was stopped
proposes the same settings again, and finds their results waiting.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState, create_trial

from nmt.base.files import stable_hash
from nmt.pipeline.tuning.settings import Dimension, Range, Space, Values, are_numbers

# TPE draws some candidates and proposes the most promising. If that has been tried or is not allowed, it is asked again
# with fewer candidates, which makes it less choosy. Random draws then find whatever is left of a small space.
CANDIDATES = (24, 12, 8, 6, 4, 4, 3, 3, 2, 2, 2, 1, 1, 1)
RANDOM_DRAWS = 1000
FEWEST_TRIALS_FOR_IMPORTANCE = 8
BEST_SHARE = 0.3  # of the trials, which `importances` holds against all


def propose(
    space: Space, ranked: Sequence[Values], running: Sequence[Values], allowed: Callable[[Values], bool], seed: int
) -> Values | None:
    """Returns allowed settings that are new, or None if the space has no more.

    `ranked` has the settings of the trials that have ended, best first. The proposal keeps away from those that are
    `running` beside it, as if they had done badly.
    """
    tried, distributions = [*ranked, *running], _distributions(space)
    study = _study_of(space, tried)
    seed = stable_hash(seed, len(tried)) % 2**31
    guided = [
        TPESampler(n_startup_trials=1, n_ei_candidates=candidates, multivariate=True, seed=seed + attempt)
        for attempt, candidates in enumerate(CANDIDATES)
    ]
    at_random = RandomSampler(seed)
    for study.sampler in [*guided, *(at_random for _ in range(RANDOM_DRAWS))]:
        trial = study.ask(distributions)
        values = {key: _value_of(space[key], drawn) for key, drawn in trial.params.items()}
        if values not in tried and allowed(values):
            return values
        tried.append(values)
        study.tell(trial, state=TrialState.FAIL)  # which the samplers pass over
    return None


def importances(space: Space, ranked: Sequence[Values]) -> dict[str, float]:
    """Returns each key's share in what sets the best trials apart, by PED-ANOVA (Watanabe et al. 2023).

    It is empty if there are too few trials to tell.
    """
    study = _study_of(space, ranked)
    if len(study.trials) < FEWEST_TRIALS_FOR_IMPORTANCE:
        return {}
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        shares = get_param_importances(study, evaluator=PedAnovaImportanceEvaluator(target_quantile=BEST_SHARE))
    return {key: round(float(share), 3) for key, share in shares.items()}


def _study_of(space: Space, ranked: Iterable[Values]) -> optuna.Study:
    """Returns a study of these trials, best first. The present settings are left out if they are not in the space."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study, distributions = optuna.create_study(direction="minimize"), _distributions(space)
    for rank, values in enumerate(ranked):
        drawn = {key: _drawn_for(dimension, values[key]) for key, dimension in space.items()}
        if None not in drawn.values():
            study.add_trial(create_trial(params=drawn, distributions=distributions, value=rank))
    return study


def _distributions(space: Space) -> dict[str, BaseDistribution]:
    return {key: _distribution(dimension) for key, dimension in space.items()}


def _distribution(dimension: Dimension) -> BaseDistribution:
    """Returns what Optuna draws from. From a list it draws a position, and it knows that numbers have neighbours."""
    if isinstance(dimension, list):
        if are_numbers(dimension):
            return IntDistribution(0, len(dimension) - 1)
        return CategoricalDistribution(range(len(dimension)))
    if isinstance(dimension.low, int):
        return IntDistribution(dimension.low, int(dimension.high), dimension.log, int(dimension.step or 1))
    return FloatDistribution(dimension.low, dimension.high, dimension.log, dimension.step)


def _value_of(dimension: Dimension, drawn: Any) -> Any:
    """Returns the setting that a draw stands for. A fraction gets few digits, as people will read it."""
    if isinstance(dimension, list):
        return dimension[drawn]
    if isinstance(drawn, int):
        return drawn
    rounded = float(f"{drawn:.10g}" if dimension.step else f"{drawn:.3g}")
    return min(max(rounded, dimension.low), dimension.high)


def _drawn_for(dimension: Dimension, value: Any) -> Any:
    """Returns the draw that stands for a setting, or None if there is none."""
    if not isinstance(dimension, Range):
        return dimension.index(value) if value in dimension else None
    if not (isinstance(value, int | float) and dimension.low <= value <= dimension.high):
        return None
    steps = (value - dimension.low) / dimension.step if dimension.step else 0
    return value if abs(steps - round(steps)) < 1e-9 else None
