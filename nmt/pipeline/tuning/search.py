"""The search: the present settings first, and then rounds of trials that run side by side.

A round's trials are proposed from the earlier rounds alone, and are pruned against those alone. The size of a round
does not depend on the machine. So neither the number of cores nor the order in which jobs end changes a result, and a
search with more trials begins as the shorter one did.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from nmt.base import params, store
from nmt.console.errors import NmtError
from nmt.console.progress import duration_in_words, say
from nmt.pipeline.baselines import read_report
from nmt.pipeline.checks import check_systems
from nmt.pipeline.runs.trained_plan import TrainedPlan
from nmt.pipeline.tuning.pruning import Pruner
from nmt.pipeline.tuning.runner import Runner
from nmt.pipeline.tuning.runs import Request, Run
from nmt.pipeline.tuning.sampling import propose
from nmt.pipeline.tuning.settings import Space, Values, params_with, plan_with, values_of
from nmt.pipeline.tuning.space import MOST_COST, default_space, relative_cost
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import MetricChoice, choose_metrics

SMALLEST_ROUND = 4
MOST_FINALISTS = 3
VALIDATED_METRICS = ("bleu", "chrfpp")  # those that training measures


@dataclass(frozen=True)
class Trial:
    """Some settings, and how their run with the model's first seed went. The present settings are number 1."""

    number: int
    values: Values
    changes: Values  # what gives the model's entry these values
    plan: TrainedPlan
    run: Run


def round_size(trials_so_far: int) -> int:
    """Returns the number of trials in the next round. A long search has larger rounds, which fill a cluster."""
    return max(SMALLEST_ROUND, trials_so_far // 2)


def merit(run: Run, metric: str) -> tuple[float, ...]:
    """Orders runs: complete ones by score and then by loss, pruned ones by how far they came, and the rest last."""
    if not run.kept:
        return (-1,)
    share = 1 if run.is_complete else run.points[-1]["share"]
    return share, run.kept[f"val_{metric}"], -run.kept["val_loss"]


class Search:
    """Tries settings for one model. `given` is the space in params.yaml, which may be empty."""

    def __init__(self, plan: TrainedPlan, given: Space, runner: Runner) -> None:
        self.plan, self.given, self.runner = plan, given, runner
        self.seed = plan.seeds[0]
        self.trials: list[Trial] = []

    def run(self, seconds_to_confirm: Callable[["Search"], float]) -> None:
        """Runs trials until the budget or the space is used up, but leaves the time that confirming will take."""
        budget = self.runner.budget
        say(f"Tuning {self.plan.name}, with at most {budget.limits}. Its present settings come first.")
        values = {key: self._present.get(key) for key in self.space}
        self.trials.append(Trial(1, values, {}, self.plan, self._first_run))
        self._announce(self.start)
        say(f"Searching {', '.join(self.space)}")
        while len(self.trials) < budget.trials:
            size, before = round_size(len(self.trials)), len(self.trials)
            proposals = self._propose(int(min(size, budget.trials - before)))
            # In a short search, the trials still get half of the time.
            kept_back = min(seconds_to_confirm(self), (budget.seconds - self.start.run.seconds) / 2)
            self._run_round(proposals, budget.deadline(kept_back if budget.limits.minutes else 0))
            if len(self.trials) < before + size:
                break

    @property
    def start(self) -> Trial:
        return self.trials[0]

    @property
    def metrics(self) -> MetricChoice:
        """The metric that ranks the trials, by the report's rule: BLEU, unless all are too poor for it."""
        asked = read_report().metric
        bleu_scores = [trial.run.kept["val_bleu"] for trial in self.trials if trial.run.kept]
        return choose_metrics(asked if asked in VALIDATED_METRICS else "auto", bleu_scores)

    @property
    def ranked(self) -> list[Trial]:
        """The trials, best first."""
        metric = self.metrics.ranking
        return sorted(self.trials, key=lambda trial: merit(trial.run, metric), reverse=True)

    @property
    def challengers(self) -> list[Trial]:
        """The complete trials other than the start, best first."""
        return [trial for trial in self.ranked if trial.run.is_complete and trial is not self.start]

    @cached_property
    def space(self) -> Space:
        """What is searched. The default space leaves out values that an ensemble or a student could not work with."""
        if self.given:
            return self.given
        usual = default_space(self.plan, self._present)
        fitting = {key: [value for value in values if self._fits_others(key, value)] for key, values in usual.items()}
        return {key: values for key, values in fitting.items() if len(values) > 1}

    @cached_property
    def _first_run(self) -> Run:
        """The run of the present settings. It comes alone, as the others need its curve and what `auto` chose."""
        request = Request.of(self.plan, 1, self.seed)
        run = dict(self.runner.run([request], self.runner.budget.deadline())).get(request)
        if run is None:
            raise NmtError(
                f"One run of {self.plan.name} takes more than --minutes {self.runner.budget.limits.minutes:g}. "
                "Give it at least ten times as long as a run; it goes on from its last save."
            )
        if run.state == "failed":
            raise NmtError(f"{self.plan.name} fails with its present settings. {run.error}")
        return run

    @cached_property
    def _present(self) -> Values:
        """The present settings, with numbers for `auto`."""
        return values_of(self.plan) | self._first_run.chosen

    def _propose(self, count: int) -> list[Values]:
        """Returns the settings of the next round: `count` of them, unless the space has no more."""
        ranked, proposals = [trial.values for trial in self.ranked], list[Values]()
        while len(proposals) < count and (values := propose(self.space, ranked, proposals, self._allows, self.seed)):
            proposals.append(values)
        return proposals

    def _run_round(self, proposals: list[Values], deadline: float) -> None:
        metric, first = self.metrics.ranking, len(self.trials) + 1
        pruner = Pruner(metric, [trial.run.curve(metric) for trial in self.trials if trial.run.is_complete])
        asked = {}
        for number, values in enumerate(proposals, first):
            plan = plan_with(self.plan.name, self._changes(values)).pinned()
            asked[Request.of(plan, number, self.seed, pruner)] = number, values, plan
        for request, run in self.runner.run(asked, deadline):
            number, values, plan = asked[request]
            self.trials.append(Trial(number, values, self._changes(values), plan, run))
            self._announce(self.trials[-1])
        self.trials.sort(key=lambda trial: trial.number)
        for beaten in self.challengers[MOST_FINALISTS:]:  # their weights would fill the disk
            store.forget(beaten.plan.run_plan(self.seed))

    def _changes(self, values: Values) -> Values:
        """Returns what to write into the entry. A model keeps the shared vocabulary unless its values differ."""
        return {
            key: value
            for key, value in values.items()
            if not (key.startswith("tokenize.") and value == self._present.get(key))
        }

    def _allows(self, values: Values) -> bool:
        """Tells whether these values go together, keep the validation sets, and in the default space, cost little."""
        if not self.given and relative_cost(values, self._present) > MOST_COST:
            return False
        try:
            return plan_with(self.plan.name, self._changes(values)).sets.validation == self.plan.sets.validation
        except NmtError:
            return False

    def _fits_others(self, key: str, value: object) -> bool:
        try:
            with params.replaced_by(params_with(self.plan.name, self._changes({key: value}))):
                check_systems()
        except NmtError:
            return False
        return True

    def _announce(self, trial: Trial) -> None:
        run, metric = trial.run, self.metrics.ranking
        if run.kept:
            pruned = "" if run.is_complete else f"pruned at {run.points[-1]['share']:.0%} with "
            outcome = f"{pruned}val {title_of(metric)} {run.score(metric):.2f} in {duration_in_words(run.seconds)}"
        else:
            outcome = ": ".join(filter(None, [run.state, run.error]))
        differences = [f"{key} {value}" for key, value in trial.values.items() if value != self.start.values[key]]
        say(f"Trial {trial.number} ({', '.join(differences) or 'the present settings'}): {outcome}")
