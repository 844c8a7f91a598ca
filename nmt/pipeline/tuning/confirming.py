"""Finds out whether a search has found anything, in two steps.

The best of many trials owes a part of its score to a lucky seed. So the best few get a second seed, and the one with
the highest mean is the *winner*. Its two scores are still too high, as they chose it. So the winner and the present
settings are then trained with further seeds, and only those give the verdict.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from statistics import fmean

import numpy as np
from more_itertools import unique_everseen

from nmt.console.progress import say
from nmt.pipeline.tuning.runs import Outputs, Request, Run
from nmt.pipeline.tuning.search import MOST_FINALISTS, Search, Trial, round_size
from nmt.scoring.metrics import Measured, Metric
from nmt.scoring.scores import Scorer
from nmt.scoring.verdicts import METRICS_DISAGREE, Side, Verdict, judge

LONG_SEARCH = 12  # trials. A shorter search has only two finalists
VERDICT_SEEDS = 3  # with two, even a wide gap is often within noise
TIME_MARGIN = 1.2  # as a run may take longer than it did before


@dataclass
class Confirmation:
    """What further seeds have shown."""

    winner: Trial | None = None  # the best of the trials other than the start, if any was complete
    second_runs: dict[int, Run] = field(default_factory=dict)  # of the finalists, by their numbers
    pairs: dict[int, tuple[Run, Run]] = field(default_factory=dict)  # by seed, the start's run and the winner's
    verdict: Verdict | None = None  # of the winner against the start

    @property
    def complete_pairs(self) -> dict[int, tuple[Run, Run]]:
        return {seed: pair for seed, pair in self.pairs.items() if all(run.is_complete for run in pair)}

    def choice(self, search: Search) -> Trial:
        """Returns the trial whose settings to use: the winner if it leads the start, and otherwise the start."""
        if self.winner is None or not all(run.is_complete for _, run in self.pairs.values()):
            return search.start
        if self.verdict is None:
            return next(trial for trial in search.ranked if trial is self.winner or trial is search.start)
        leads = self.verdict.main.difference > 0 and self.verdict.word != METRICS_DISAGREE
        return self.winner if leads else search.start


def confirm(search: Search) -> Confirmation:
    """Picks a winner among the best trials, and tests it against the present settings."""
    # The model's own seeds come first, so that `dvc repro` finds them trained.
    known = search.plan.seeds
    second_seed, *fresh_seeds = islice(unique_everseen(chain(known, count(known[0]))), 1, 2 + VERDICT_SEEDS)
    winner, second_runs = _run_off(search, search.challengers[: _finalists(len(search.trials))], second_seed)
    if winner is None or not search.start.run.is_complete:
        return Confirmation(winner, second_runs)

    say(f"Testing trial {winner.number} against the present settings, with the seeds {_listed(fresh_seeds)}")
    asked = {
        seed: [_request(trial, seed, with_outputs=True) for trial in (search.start, winner)] for seed in fresh_seeds
    }
    # Seed by seed, so that whole pairs are left if the time runs out.
    runs = dict(search.runner.run(chain(*asked.values()), search.runner.budget.deadline(), in_order=True))
    pairs = {seed: (runs[old], runs[new]) for seed, (old, new) in asked.items() if old in runs and new in runs}
    confirmation = Confirmation(winner, second_runs, pairs)
    if confirmation.complete_pairs:
        confirmation.verdict = _judge(search, list(confirmation.complete_pairs.values()))
    return confirmation


def seconds_to_confirm(search: Search) -> float:
    """Estimates how long `confirm` will take after one more round."""
    finalists = _finalists(len(search.trials) + round_size(len(search.trials)))
    return _seconds_for(search, finalists) + _seconds_for(search, 2 * VERDICT_SEEDS)


def _finalists(trials: int) -> int:
    return MOST_FINALISTS if trials >= LONG_SEARCH else 2


def _seconds_for(search: Search, runs: int) -> float:
    """Estimates the time of some runs of the best trials, side by side. A run that had two cores may now have one."""
    likely = [trial.run for trial in (search.start, *search.challengers[:MOST_FINALISTS])]
    turns = math.ceil(runs / search.runner.executor.slots(search.plan.train.device))
    return TIME_MARGIN * turns * max(max(run.seconds, run.cpu_seconds) for run in likely)


def _run_off(search: Search, finalists: list[Trial], seed: int) -> tuple[Trial | None, dict[int, Run]]:
    """Returns the finalist that does best over two seeds, and their second runs. One that now diverges is out."""
    if len(finalists) < 2:
        return next(iter(finalists), None), {}
    say(f"Training the trials {_listed([trial.number for trial in finalists])} with seed {seed}")
    deadline = search.runner.budget.deadline(kept_back=_seconds_for(search, 2 * VERDICT_SEEDS))
    asked = {_request(trial, seed): trial.number for trial in finalists}
    second_runs = {asked[request]: run for request, run in search.runner.run(asked, deadline)}
    if len(second_runs) < len(finalists):  # the time ran out, and the verdict matters more
        return finalists[0], {}
    key = f"val_{search.metrics.ranking}"
    steady = [trial for trial in finalists if second_runs[trial.number].is_complete]
    winner = max(steady, key=lambda trial: trial.run.kept[key] + second_runs[trial.number].kept[key], default=None)
    return winner, second_runs


def _request(trial: Trial, seed: int, with_outputs: bool = False) -> Request:
    return Request.of(trial.plan, trial.number, seed, with_outputs=with_outputs)


def _judge(search: Search, pairs: Sequence[tuple[Run, Run]]) -> Verdict:
    """Tests the winner's runs against the start's, by the rules of the report."""
    scorers = [Scorer(outputs.references, outputs.languages) for outputs in pairs[0][0].outputs]
    start_runs, winner_runs = ([_measure(scorers, run.outputs) for run in runs] for runs in zip(*pairs, strict=True))
    sides = {
        name: (Side([run[name] for run in start_runs]), Side([run[name] for run in winner_runs]))
        for name in search.metrics.voting
    }
    return judge(search.metrics, sides)


def _measure(scorers: Sequence[Scorer], outputs: Sequence[Outputs]) -> dict[str, Measured]:
    """Measures a run's translations of all its validation sets, by each metric."""
    counts = [scorer.count(translated.lines).by for scorer, translated in zip(scorers, outputs, strict=True)]
    return {name: mean_of_sets([counted[name] for counted in counts]) for name in counts[0]}


def mean_of_sets(sets: Sequence[Measured]) -> Measured:
    """Joins one output for each direction into one whose score is the mean of theirs, as it is in training.

    Each set gets columns of its own, which are zero in the rows of the others.
    """
    metric, width = sets[0].metric, sets[0].statistics.shape[1]

    def score(sums: list[float]) -> float:
        return fmean(part.metric.score_from_sums(sums[index * width :][:width]) for index, part in enumerate(sets))

    blocks = [[part.statistics if other is part else np.zeros_like(part.statistics) for other in sets] for part in sets]
    return Measured(Metric(metric.name, score), np.block(blocks))


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
