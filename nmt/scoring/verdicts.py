"""Decides whether one system beats another. The report, `nmt compare` and `nmt verdict` all follow these rules.

Suppose that a system scores 31.0 BLEU and its baseline 30.0. The verdict is

- *within noise*, if luck alone makes such a gap at least 5% of the time;
- *ahead*, if the gap is more than the luck of the test sentences, but a side was trained only once. These outputs
  differ, yet another seed might reverse the result;
- *better*, if it is more than the luck of training too, or if no training separates the sides, as with two beam sizes.

An ensemble of a model's seeds is tested against the mean of those seeds. Both sides then have the very same weights, so
no training separates them either. Against one member among several it is at most *ahead*, as that one may be unlucky.

The parts of this file answer five questions in turn:

1. Is a gap in one metric more than luck? (`compare`)
2. Whose luck in training must be counted? (`side`, `side_in_pair`)
3. How many comparisons must a p-value be corrected for? (`comparisons_in_ranking`, `comparisons_of_changes`)
4. Which metrics vote, and what if they disagree? (`choose_metrics`, `judge`)
5. What would turn *ahead* into *better*? (`steps_to_settle`)
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from statistics import fmean
from typing import Any

import numpy as np
from sacrebleu.significance import estimate_ci

from nmt.base.records import LANGUAGE_MODEL, SystemRecord
from nmt.scoring.metrics import Measured, Metric
from nmt.scoring.significance import Floats, gaps_by_luck

SIGNIFICANCE_LEVEL = 0.05
SMALLEST_P = 0.001  # the simulation is too coarse for smaller values
SEEDS_TO_SETTLE = 3  # a side; with two, only a very wide gap can be detected
LOWEST_MEANINGFUL_BLEU = 10  # below it, so few phrases match that BLEU is mostly noise

WITHIN_NOISE = "within noise"
METRICS_DISAGREE = "metrics disagree"


# 1. Is a gap in one metric more than luck?


@dataclass(frozen=True)
class Side:
    """One side of a comparison: a system's runs, one for each seed, scored by one metric.

    `has_training_luck` says whether its score may owe something to a training that the other side does not share:

        This side                        The other side                   has_training_luck
        a model                          a model with other weights       True
        a model                          itself, with another beam        False
        a fine-tuned model               the model that it started from   True
        the model that it started from   the fine-tuned model             False
        an ensemble of a model's seeds   all of those seeds               False, for both sides
        an ensemble                      one of its several members       True, for both sides
        a public model, as it is         any                              False
        the copy of the source           any                              False
        a system with unknown weights    any                              True
    """

    runs: Sequence[Measured]
    has_training_luck: bool = True
    from_one_run: bool = False  # whether its runs all stem from a single training, and so share its luck

    @property
    def has_independent_runs(self) -> bool:
        """Whether the spread of its runs shows how much luck there was in its training."""
        return len(self.runs) > 1 and not self.from_one_run

    @property
    def metric(self) -> Metric:
        return self.runs[0].metric

    @property
    def score(self) -> float:
        return fmean(run.score for run in self.runs)

    @property
    def merit(self) -> float:
        """Its score, signed so that higher is better."""
        return self.metric.merit(self.score)

    @property
    def sentences(self) -> int:
        return len(self.runs[0].statistics)

    @property
    def resampled(self) -> Floats:
        """The mean score of its runs on each bootstrap resample."""
        return np.mean([run.resampled for run in self.runs], axis=0)

    @cached_property
    def interval(self) -> float:
        """Half the width of its score's 95% interval. For one run, this is sacreBLEU's interval."""
        if self.has_training_luck and self.has_independent_runs:
            gaps = gaps_by_luck(self.resampled, [self.runs], self.sentences)
            return float(np.quantile(gaps, 1 - SIGNIFICANCE_LEVEL))
        _, half_width = estimate_ci(self.resampled)
        return float(half_width)


@dataclass(frozen=True)
class Comparison:
    """The result of testing a system against a baseline by one metric."""

    metric: Metric
    difference: float  # the system's score minus the baseline's
    # Half the width of the difference's interval, which is also the smallest gap that could be detected. It is a 95%
    # interval for one comparison, and wider for one among several.
    interval: float
    p: float
    settled: bool  # whether it holds for the two recipes, and not only for these outputs
    counts_seeds: bool  # whether the spread of the seeds went into `p` and `interval`

    @property
    def sign(self) -> int:
        """1 if the system wins by more than noise, -1 if it loses by more than noise, and otherwise 0."""
        if self.p >= SIGNIFICANCE_LEVEL:
            return 0
        return 1 if self.metric.merit(self.difference) > 0 else -1

    @property
    def verdict(self) -> str:
        if self.sign == 0:
            return WITHIN_NOISE
        if self.settled:
            return "better" if self.sign > 0 else "worse"
        return "ahead" if self.sign > 0 else "behind"

    @property
    def p_text(self) -> str:
        """The p-value as it is printed. One just below the level of significance is not rounded up to it."""
        if self.p <= SMALLEST_P:
            return f"p < {SMALLEST_P}"
        return f"p = {min(self.p, SIGNIFICANCE_LEVEL - SMALLEST_P) if self.sign else self.p:.3f}"

    @property
    def detection_limit(self) -> str:
        """A clause which says that a few seeds can miss a real gap. It is empty where that is no concern."""
        if self.sign or not self.counts_seeds:
            return ""
        return f"; with this many seeds, only a gap above {self.metric.format(self.interval)} would be detected"

    def reversed(self) -> "Comparison":
        """Returns the same test as the baseline sees it."""
        return replace(self, difference=0.0 - self.difference)  # a plain minus would turn a tie into -0.0

    def as_json(self) -> dict[str, Any]:
        return {
            "metric": self.metric.name,
            "difference": round(self.difference, 5),
            "interval": round(self.interval, 5),
            "p": self.p,
            "verdict": self.verdict,
        }

    def __str__(self) -> str:
        return f"{self.metric.format_gap(self.difference)}, {self.verdict} ({self.p_text}{self.detection_limit})"


def compare(baseline: Side, system: Side, among: int = 1) -> Comparison:
    """Tests whether the gap between two sides is more than luck, as one of `among` comparisons.

    Bonferroni's correction multiplies p by `among`, and widens the interval to match. The chance that any of those
    comparisons gives a false verdict is then at most 5%.
    """
    sides_with_luck = [side for side in (baseline, system) if side.has_training_luck]
    if not sides_with_luck:  # no training separates the sides, so the sentences are the only luck
        settled, seeded_sides = True, []
    elif all(side.has_independent_runs for side in sides_with_luck):  # the seeds show the luck of training
        settled, seeded_sides = True, [side.runs for side in sides_with_luck]
    else:  # there was luck in training, but one run cannot show how much
        settled, seeded_sides = False, []
    gaps = gaps_by_luck(system.resampled - baseline.resampled, seeded_sides, system.sentences)

    difference = system.score - baseline.score
    p = float(np.mean(gaps >= abs(difference) - 1e-9))  # the margin keeps rounding from breaking a tie
    return Comparison(
        metric=system.metric,
        difference=difference,
        interval=float(np.quantile(gaps, 1 - SIGNIFICANCE_LEVEL / among)),
        p=round(min(1.0, max(SMALLEST_P, p * among)), 4),
        settled=settled,
        counts_seeds=bool(seeded_sides),
    )


def compare_outputs(baseline: Side, system: Side, among: int = 1) -> Comparison:
    """Tests a gap against the luck of the sentences alone. If training separates the sides, it is at most *ahead*."""
    return compare(replace(baseline, from_one_run=True), replace(system, from_one_run=True), among)


# 2. Whose luck in training must be counted? A system's record tells, as it names the weights of each run by checksum.


def side(record: SystemRecord, runs: Sequence[Measured], opponent: SystemRecord | None = None) -> Side:
    """Returns a system as a side, with what its record says of its training, by itself or against an opponent."""
    if not _has_training_luck(record, opponent):
        return Side(runs, has_training_luck=False)
    if record.weights_unknown:  # runs that score alike on every sentence are then taken for copies
        distinct_runs = len({run.statistics.tobytes() for run in runs})
    else:
        distinct_runs = len(_weights_by_run(record))
    inherited = opponent is not None and _inherits_luck(record, opponent)
    return Side(runs, from_one_run=distinct_runs < 2 or inherited)


def runs_that_meet(record: SystemRecord, opponent: SystemRecord) -> list[int]:
    """Returns the places of the runs that an opponent was made from. It is empty if it was made from none of them."""
    origins = {opponent.parent}
    if len(opponent.weights) == 1:
        origins.update(opponent.weights[0])
    return [index for index, weights in enumerate(record.weights) if weights and set(weights) <= origins]


def as_it_meets(record: SystemRecord, opponent: SystemRecord) -> SystemRecord:
    """Returns a system's record with only the weights of the runs that are tested against an opponent."""
    used = runs_that_meet(record, opponent)
    return record.model_copy(update={"weights": [record.weights[index] for index in used]}) if used else record


def side_in_pair(record: SystemRecord, runs: Sequence[Measured], opponent: SystemRecord) -> Side:
    """Returns a system's side against another system of its experiment.

    If the other was made from some of its runs, only those count. An ensemble of seeds 1 and 2 is thus tested against
    the mean of these two, and a model that was tuned from seed 1 against that seed alone.
    """
    used = [runs[index] for index in runs_that_meet(record, opponent)]
    return side(as_it_meets(record, opponent), used or runs, as_it_meets(opponent, record))


def _has_training_luck(record: SystemRecord, opponent: SystemRecord | None) -> bool:
    """Says whether a system may owe something to training that its opponent does not share."""
    if record.weights_unknown:  # so it may have been trained
        return True
    if not record.uses_trained_weights:
        return False
    if opponent is None or opponent.weights_unknown:
        return True
    same_weights = _weights_by_run(record) == _weights_by_run(opponent)
    return not (
        same_weights or _is_parent_of(record, opponent) or _combines(record, opponent) or _combines(opponent, record)
    )


def _inherits_luck(record: SystemRecord, opponent: SystemRecord) -> bool:
    """Says whether all of a system's seeds were tuned from one model, which the opponent neither is nor starts from."""
    return bool(record.parent) and record.parent != opponent.parent and not _is_parent_of(opponent, record)


def _is_parent_of(parent: SystemRecord, tuned: SystemRecord) -> bool:
    return _weights_by_run(parent) == {frozenset([tuned.parent])}


def _combines(ensemble: SystemRecord, model: SystemRecord) -> bool:
    """Says whether an ensemble is made of all of a model's runs, and of nothing else."""
    return bool(ensemble.members) and set(ensemble.weights[0]) == set().union(*model.weights)


def _weights_by_run(record: SystemRecord) -> set[frozenset[str]]:
    """Returns the checksums of the weights that each distinct run uses. It is empty if they are unknown."""
    return {frozenset(weights) for weights in record.weights}


# 3. How many comparisons must a p-value be corrected for? As a rule, the rows of its table. Two cases differ.


def comparisons_in_ranking(systems: int) -> int:
    """Counts the comparisons in a ranking. The leader was picked by its score, so in effect every pair was compared."""
    return comb(systems, 2)


def comparisons_of_changes(scores: Iterable[tuple[float | None, float | None]]) -> int:
    """Counts the comparisons among scores before and after a change. An unchanged score can give no false verdict."""
    return max(1, sum(before != after for before, after in scores))


# 4. Which metrics vote, and what if they disagree?


@dataclass(frozen=True)
class MetricChoice:
    """The metric that ranks the systems, and those that can contradict it."""

    ranking: str
    voting: list[str]  # the ranking metric comes first
    bleu_too_low: bool

    @property
    def tested(self) -> list[str]:
        """The metrics whose tests are shown. Readers expect BLEU even where it has no vote."""
        return list(dict.fromkeys([*self.voting, "bleu"]))


def choose_metrics(asked: str, bleu_scores: Iterable[float], further: Iterable[str] = ()) -> MetricChoice:
    """Decides which metric ranks the systems that have these BLEU scores, and which metrics vote.

    `asked` is a metric, or `auto`: BLEU, unless no system's BLEU is high enough to mean anything, and then chrF++.
    BLEU, chrF++ and the user's `further` metrics vote, but BLEU does not if `auto` found it too low. chrF has no vote
    unless it ranks, as it says nearly what chrF++ does.
    """
    bleu_too_low = asked == "auto" and max(bleu_scores, default=LOWEST_MEANINGFUL_BLEU) < LOWEST_MEANINGFUL_BLEU
    standard = ["chrfpp"] if bleu_too_low else ["bleu", "chrfpp"]
    ranking = standard[0] if asked == "auto" else asked
    return MetricChoice(ranking, list(dict.fromkeys([ranking, *standard, *further])), bleu_too_low)


@dataclass(frozen=True)
class Verdict:
    """The result of testing a system against a baseline by several metrics."""

    metrics: MetricChoice
    by_metric: dict[str, Comparison]

    @property
    def main(self) -> Comparison:
        """The comparison by the ranking metric."""
        return self.by_metric[self.metrics.ranking]

    @property
    def votes(self) -> list[Comparison]:
        return [self.by_metric[name] for name in self.metrics.voting if name in self.by_metric]

    @property
    def metrics_disagree(self) -> bool:
        """Whether one voting metric finds a win and another a loss, both by more than noise."""
        signs = {vote.sign for vote in self.votes}
        return 1 in signs and -1 in signs

    @property
    def word(self) -> str:
        return METRICS_DISAGREE if self.metrics_disagree else self.main.verdict

    @property
    def needs_more_runs(self) -> bool:
        return self.word in ("ahead", "behind")

    def reversed(self) -> "Verdict":
        """Returns the same tests as the baseline sees them."""
        return Verdict(self.metrics, {name: comparison.reversed() for name, comparison in self.by_metric.items()})

    def __str__(self) -> str:
        main = self.main
        return f"{main.metric.format_gap(main.difference)}, {self.word} ({main.p_text}{main.detection_limit})"


def judge(metrics: MetricChoice, sides: Mapping[str, tuple[Side, Side]], among: int = 1) -> Verdict:
    """Tests a system against a baseline. `sides` has the baseline's side and the system's, for each metric."""
    return Verdict(metrics, {name: compare(baseline, system, among) for name, (baseline, system) in sides.items()})


def challengers(against_leader: Mapping[str, Verdict]) -> dict[str, str]:
    """Returns, for each voting metric by which any system beats a ranking's leader, the first such system.

    If there is one, the ranking has no winner.
    """
    found: dict[str, str] = {}
    for system, verdict in against_leader.items():
        for vote in verdict.votes:
            if vote.sign > 0:
                found.setdefault(vote.metric.name, system)
    return found


def judge_against_copying(metrics: MetricChoice, sides: Mapping[str, tuple[Side, Side]], among: int) -> Verdict:
    """Tests a system against the untranslated source, whose side comes first.

    Two seeds leave even a gap of 30 BLEU within noise, and a good model would then seem no better than a copy. So where
    the seeds show nothing, the luck of the sentences alone decides whether the system is *ahead*.
    """
    by_metric = {}
    for name, (copied, system) in sides.items():
        comparison = compare(copied, system, among)
        by_metric[name] = comparison if comparison.sign else compare_outputs(copied, system, among)
    return Verdict(metrics, by_metric)


def lost_to_copying(against_copying: Verdict) -> str | None:
    """Returns a metric by which a ranking's leader fails against the untranslated source, or None.

    If there is one, the ranking has no winner. The leader must win by the ranking metric, and lose by no other that
    votes.
    """
    for vote in against_copying.votes:
        if vote.sign < 0 or (vote.sign == 0 and vote.metric.name == against_copying.metrics.ranking):
            return vote.metric.name
    return None


# 5. What would turn *ahead* into *better*?

WHY_UNSETTLED = "At least one side was trained only once, so another seed might reverse the result."
TUNED_FROM_ONE_RUN = (
    "All seeds of a tuned model start from the same trained model, so more seeds settle a comparison only with that "
    "model, or with another that was tuned from it."
)
ENSEMBLE_IS_ONE_RUN = "An ensemble has one score however many members it has, so more seeds would not settle it."
TAKEN_AS_IT_IS = "A model that is taken as it is has one score whatever its seeds, so more seeds would not settle it."


@dataclass(frozen=True)
class Contestant:
    """A system of params.yaml in a comparison that is not settled."""

    section: str  # of params.yaml
    name: str
    record: SystemRecord
    opponent: SystemRecord


@dataclass(frozen=True)
class Steps:
    """What a user can do to settle comparisons."""

    command: str  # that trains further seeds; empty if no model needs any
    by_hand: list[str]  # for the systems that are not trained here, each in the form "put ..." or "give ..."


def why_seeds_cannot_settle(contestants: Iterable[Contestant]) -> str:
    """Says why no further run could change the verdict of one comparison. It is empty if some could."""
    for contestant in contestants:
        record = contestant.record
        if not _has_training_luck(record, contestant.opponent):
            continue
        if contestant.section == "ensembles":
            return ENSEMBLE_IS_ONE_RUN
        if record.settings.get("epochs") == 0:
            return TAKEN_AS_IT_IS
        if _inherits_luck(record, contestant.opponent):
            return TUNED_FROM_ONE_RUN
    return ""


def steps_to_settle(contestants: Iterable[Contestant], seeds: int = SEEDS_TO_SETTLE) -> Steps:
    """Returns the steps that bring each contestant with training of its own to so many runs."""
    overrides, by_hand = [], []
    for contestant in contestants:
        name, record = contestant.name, contestant.record
        if len(record.seeds) >= seeds or not _has_training_luck(record, contestant.opponent):
            continue
        last_seed = max(record.seeds, default=1)
        if contestant.section == "outside":
            folder = record.settings.get("path", "its folder")
            by_hand.append(f"put further runs of {name} in {folder}/seed-{last_seed + 1} and so on")
        elif record.kind == LANGUAGE_MODEL:
            by_hand.append(f"give {name} `public: true`, if it is a published model as it is")
        elif record.seeds:
            further = range(last_seed + 1, last_seed + 1 + seeds - len(record.seeds))
            listed = ",".join(map(str, [*record.seeds, *further]))
            overrides.append(f'-S "++{contestant.section}.{name}.seeds=[{listed}]"')
    command = " ".join(["dvc exp run", *dict.fromkeys(overrides)]) if overrides else ""
    return Steps(command, list(dict.fromkeys(by_hand)))
