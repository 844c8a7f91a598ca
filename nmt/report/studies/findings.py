"""Defines a study, and turns the verdicts on its claims into words. No sentence here assumes how a claim turns out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from matplotlib.figure import Figure

from nmt.report.figures import score_bars
from nmt.report.flat_settings import as_spelled
from nmt.report.studies.evidence import Evidence, System
from nmt.scoring import verdicts
from nmt.scoring.metrics import title_of
from nmt.scoring.verdicts import MetricChoice, Side

HELD, FAILED, NOT_SHOWN, UNSETTLED = "Held", "Failed", "Not shown", "Unsettled"
# What each verdict means for a claim. Any other, such as `ahead`, leaves it unsettled.
RESULTS = {"better": HELD, "worse": FAILED, verdicts.WITHIN_NOISE: NOT_SHOWN}
# The answer to a study's question, if all its claims have the same result.
ANSWERS = {HELD: "Yes", FAILED: "No, the opposite holds", NOT_SHOWN: "Not shown", UNSETTLED: "Unsettled"}

Claim = tuple[System, System]  # that the first scores higher than the second


@dataclass(frozen=True)
class Finding:
    """What became of one claim."""

    result: str  # a key of `ANSWERS`
    sentence: str
    gap: str  # in brief, for the table of all studies

    def __str__(self) -> str:
        return f"**{self.result}.** {self.sentence}"


@dataclass(frozen=True)
class Outcome:
    """The result of a study. Its findings answer its question, and its notes only add to them."""

    findings: list[Finding]
    notes: list[str]
    figure: Figure

    @property
    def answer(self) -> str:
        results = {finding.result for finding in self.findings}
        if len(results) == 1:
            return ANSWERS[results.pop()]
        if HELD in results:
            return "In part"
        return "Not as claimed" if FAILED in results else ANSWERS[NOT_SHOWN]


@dataclass(frozen=True)
class Study:
    """A question, the systems that it is about, and the function that answers it."""

    name: str  # of its figure's file
    question: str
    systems: Sequence[System]
    conduct: Callable[["Judge"], Outcome]


class Judge:
    """Tests claims about one study's systems. It ranks them as the report would: by BLEU, unless that is too low."""

    def __init__(self, evidence: Evidence, systems: Sequence[System]) -> None:
        self.evidence = evidence
        bleu_scores = [self.side(system, "bleu").score for system in systems]
        self.metrics: MetricChoice = verdicts.choose_metrics("auto", bleu_scores)

    def side(self, system: System, metric: str = "", has_training_luck: bool = True) -> Side:
        """Returns a system's runs, by the ranking metric unless another is named."""
        runs = [counts.by[metric or self.metrics.ranking] for counts in self.evidence.counts[system]]
        return Side(runs, has_training_luck)

    def test(self, *claims: Claim) -> list[Finding]:
        """Tests each claim, correcting for their number."""
        return [self._test(system, baseline, among=len(claims)) for system, baseline in claims]

    def bars(self, *systems: System) -> Figure:
        """Returns a bar chart of the systems' scores."""
        several_models = len({system.model for system in systems}) > 1
        sides = {str(system): self.side(system, has_training_luck=several_models) for system in systems}
        return score_bars(sides, f"Test {title_of(self.metrics.ranking)}")

    def seconds(self, system: System) -> float:
        """Returns the mean time that a system's seeds spent on updates."""
        return fmean(log.seconds for log in self.evidence.logs[system.model])

    def differences(self, system: System, baseline: System) -> str:
        """Says in which settings two models differ, so that a reader sees what a comparison is between."""
        own, other = (as_spelled(self.evidence.settings[side.model]) for side in (system, baseline))
        changes = [f"`{key}` is {own[key]} against {other.get(key)}" for key in own if own[key] != other.get(key)]
        return f"`{system}` against `{baseline}`: {'; '.join(changes) or 'the settings are the same'}."

    def _test(self, system: System, baseline: System, among: int) -> Finding:
        # Two ways of translating with the same seeds, as an ensemble or one by one, share all the luck of training.
        has_training_luck = system.model != baseline.model
        sides = {
            metric: (self.side(baseline, metric, has_training_luck), self.side(system, metric, has_training_luck))
            for metric in self.metrics.voting
        }
        verdict = verdicts.judge(self.metrics, sides, among)
        metric, (before, after) = verdict.main.metric, sides[self.metrics.ranking]
        sentence = (
            f"`{system}` scores {metric.format(after.score)} {metric.title} against {metric.format(before.score)} "
            f"for `{baseline}`: {verdict}."
        )
        for vote in verdict.votes[1:]:
            sentence += f" By {vote.metric.title}: {vote}."
        gap = f"{metric.format_gap(verdict.main.difference)} {metric.title}"
        return Finding(RESULTS.get(verdict.word, UNSETTLED), sentence, gap)


def one_change(name: str, question: str, changed: System, baseline: System, *remarks: str) -> Study:
    """Returns the study of whether one change to a model's settings makes it better. `remarks` explain the change."""

    def conduct(judge: Judge) -> Outcome:
        notes = [judge.differences(changed, baseline), *remarks]
        return Outcome(judge.test((changed, baseline)), notes, judge.bars(changed, baseline))

    return Study(name, question, [changed, baseline], conduct)
