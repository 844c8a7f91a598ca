"""The record of a search, in reports/tuning/<name>.json. docs/reference/report-files.md describes it."""

from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from nmt.base import layout
from nmt.base.records import Record
from nmt.console.errors import NmtError
from nmt.pipeline.models import read_model
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.systems import TRAINED, systems

HARDWARE_KEYS = ("device", "precision")  # with other values, the settings are still those that were chosen


class TrialResult(Record):
    """One trial, with the model's first seed."""

    number: int
    settings: dict[str, Any]
    score: float | None  # on the validation set; of a pruned trial, when it was stopped
    seconds: float
    cpu_seconds: float
    state: str  # complete, pruned, diverged or failed
    error: str = ""
    curve: list[tuple[float, float]]  # for each validation, the share of the run that was done, and the score
    second_score: float | None = None  # of a finalist, with a second seed


class VerdictResult(Record):
    """The test of the winner against the present settings, with seeds that had no part in choosing it."""

    word: str  # as in the report, such as "better" or "within noise"
    difference: float  # of the mean scores
    interval: float  # half the width of its 95% interval
    p: float
    seeds: list[int]
    start_scores: list[float]
    winner_scores: list[float]


class Chosen(Record):
    """Says how many trials lie behind some settings, those of earlier searches included."""

    trials: int
    settings: dict[str, Any]  # in full


class TuningResult(Record):
    """All that one search found."""

    name: str
    search: str  # equal for searches of the same space, from the same settings, data and code
    metric: str
    conclusion: str  # in words
    best: dict[str, Any]  # the settings to use: the winner's if it leads the start, and otherwise the start's
    best_trial: int
    changes: dict[str, Any]  # what `--apply` writes into the model's entry; nothing if the start is the best
    winner: int | None  # the best trial other than the start
    verdict: VerdictResult | None
    trials: list[TrialResult]
    ranking: list[int]  # the trials' numbers, best first
    space: dict[str, Any]
    importances: dict[str, float]
    confirming_cpu_seconds: float
    chosen: Chosen  # the settings of `best`
    start: Chosen  # those that the search started from, which an earlier one may have chosen


def result_file(name: str) -> Path:
    return layout.TUNING / f"{name}.json"


def trials_that_chose(name: str, other_than: str = "") -> int:
    """Returns the number of trials that chose a system's present settings. It is 0 if `nmt tune` did not.

    The trials of the search `other_than` do not count, as it is about to replace its own result.
    """
    if not (result_file(name).exists() and name in systems(TRAINED)):
        return 0
    try:
        result = TuningResult.read(result_file(name))
    except NmtError:
        raise NmtError(f"{result_file(name)} is damaged. Restore it with git, or delete it and tune again.") from None
    present = comparable_settings(read_model(name))
    for chosen in [result.start] if result.search == other_than else [result.chosen, result.start]:
        if all(present.get(key) == value for key, value in chosen.settings.items()):  # a later release has more keys
            return chosen.trials
    return 0


def comparable_settings(plan: ModelPlan) -> dict[str, Any]:
    """Returns a model's settings in full, as they read from JSON."""
    settings = to_jsonable_python(plan.settings())
    return {key: value for key, value in settings.items() if key not in HARDWARE_KEYS}
