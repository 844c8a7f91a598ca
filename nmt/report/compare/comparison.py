"""Compares revisions with a baseline revision: which parameters differ, and how each system's scores changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from nmt.console.errors import NmtError
from nmt.pipeline.systems import SECTIONS
from nmt.report.compare import notes
from nmt.report.compare.notes import ABSENT, as_text, paragraph
from nmt.report.compare.revisions import Revision, same_set
from nmt.report.compare.scored import ScoredSystem, choose_metrics, shown_metrics
from nmt.report.compare.settings import differing
from nmt.scoring import verdicts
from nmt.scoring.metrics import Metric
from nmt.scoring.verdicts import Contestant, MetricChoice, Verdict


def chosen_sets(revisions: Sequence[Revision], only: str | None) -> list[str]:
    """Returns the names of the sets to compare: all that any report has, or `only` that one."""
    names = list(dict.fromkeys(name for revision in revisions if revision.has_report for name in revision.run.sets))
    if not names:
        raise NmtError("There is no report to compare yet. `dvc repro` makes one, and `git commit` keeps it.")
    if only is not None and only not in names:
        raise NmtError(f"There is no set named {only}. There is: {', '.join(names)}.")
    return [only] if only else names


def compare_revisions(base: Revision, others: Sequence[Revision], sets: list[str], metric: str | None) -> Iterator[str]:
    """Yields the paragraphs and tables that compare each of the other revisions with `base`.

    If the sentences of the first set differ between revisions, it ends with an error, after showing the other sets.
    """
    revisions = [base, *others]
    # A mistake in --metric is reported before anything is printed.
    choose_metrics([revision for revision in revisions if revision.has_report], sets[0], metric)
    errors = []
    for other in others:
        yield _parameter_table(base, other)
        if base.has_report and other.has_report:
            yield from map(paragraph, [*notes.changed_code(base, other), *notes.changed_data(base, other)])
        tables = []
        for name in sets:
            yield from map(paragraph, notes.wholly_left_out([base, other], name))
            if base.systems(name) and other.systems(name) and not same_set(base, other, name):
                if name == sets[0]:
                    errors.append(notes.changed_set(base, other, name))
                else:
                    yield paragraph(notes.changed_set(base, other, name))
            elif base.systems(name) or other.systems(name):
                table = SetTable(base, other, name, metric)
                tables.append(table)
                yield table.as_text()
                yield from map(paragraph, table.notes())
        yield from map(paragraph, notes.on_translations([scored for table in tables for scored in table.scored]))
        yield from _how_to_settle([change for table in tables for change in table.unsettled()])
    yield from (paragraph(notes.no_report(revision)) for revision in revisions if not revision.has_report)
    yield from map(paragraph, notes.edited_params(revisions))
    if errors:
        raise NmtError(" ".join(errors))


@dataclass(frozen=True)
class Change:
    """One system on one set, in the baseline revision and in the other."""

    before: ScoredSystem
    after: ScoredSystem

    def why_incomparable(self) -> str:
        """Says why the two scores cannot even be subtracted. It is empty if they can."""
        if self.before.languages != self.after.languages:
            return "not the same languages"
        return "not the same sentences" if self.before.left_out != self.after.left_out else ""

    def can_test(self, metric: str) -> bool:
        both = self.before, self.after
        return not self.why_incomparable() and all(metric in scored.runs and not scored.fault for scored in both)

    def judge(self, metrics: MetricChoice, among: int) -> Verdict:
        """Tests the change by each voting metric that both revisions have sentence scores of."""
        before, after = self.before, self.after
        # Most systems translate just as they did before. Testing those by the other metrics would only take time.
        unchanged = before.score(metrics.ranking) == after.score(metrics.ranking)
        sides = {
            metric: (
                verdicts.side(before.record, before.runs[metric], after.record),
                verdicts.side(after.record, after.runs[metric], before.record),
            )
            for metric in ([metrics.ranking] if unchanged else metrics.voting)
            if self.can_test(metric)
        }
        return verdicts.judge(metrics, sides, among)


class SetTable:
    """The table of one set, which has the same sentences in both revisions. It has a row for each system."""

    def __init__(self, base: Revision, other: Revision, set_name: str, asked: str | None) -> None:
        self.revisions, self.set_name = (base, other), set_name
        reports = [revision for revision in self.revisions if revision.has_report]
        metrics = choose_metrics(reports, set_name, asked)
        self.metric, *self.other_metrics = shown_metrics(reports, metrics)

        peers = [revision for revision in self.revisions if revision.systems(set_name)]
        self.before = {name: ScoredSystem(base, name, set_name, peers) for name in base.systems(set_name)}
        self.after = {name: ScoredSystem(other, name, set_name, peers) for name in other.systems(set_name)}
        self.scored = [*self.before.values(), *self.after.values()]
        self.changes = {name: Change(self.before[name], self.after[name]) for name in self.before if name in self.after}

        testable = {name: change for name, change in self.changes.items() if change.can_test(metrics.ranking)}
        self.comparisons = verdicts.comparisons_of_changes(
            (change.before.score(metrics.ranking), change.after.score(metrics.ranking)) for change in testable.values()
        )
        self.verdicts = {name: change.judge(metrics, self.comparisons) for name, change in testable.items()}

    def as_text(self) -> str:
        title = {"test": "Test", "val": "Validation"}.get(self.set_name, self.set_name)
        head = [f"{title} {self.metric.title}", *(revision.name for revision in self.revisions), "Difference"]
        head += [metric.title for metric in self.other_metrics]
        return tabulate([self._row(name) for name in self.before | self.after], head, disable_numparse=True)

    def notes(self) -> Iterator[str]:
        if self.comparisons > 1:
            yield f"Each p is corrected for the {self.comparisons} comparisons of this table."
        yield from notes.on_scores(self.scored)

    def unsettled(self) -> list[Change]:
        """Returns the changes that are only *ahead* or *behind*."""
        return [self.changes[name] for name, verdict in self.verdicts.items() if verdict.needs_more_runs]

    def _row(self, name: str) -> list[str]:
        before, after = self.before.get(name), self.after.get(name)
        present = [scored for scored in (before, after) if scored]
        label = present[-1].label
        if any(scored.seeds > 1 for scored in present):
            seeds = " and ".join(dict.fromkeys(str(scored.seeds) for scored in present))
            label += f" (mean of {seeds} seeds)"
        others = [f"{_score(before, metric)} → {_score(after, metric)}" for metric in self.other_metrics]
        return [label, _score(before, self.metric), _score(after, self.metric), self._difference(name), *others]

    def _difference(self, name: str) -> str:
        """Returns the cell with a system's change in score and its verdict, or the reason why it has none."""
        change, verdict = self.changes.get(name), self.verdicts.get(name)
        if change is None:
            return ""
        before, after = change.before.score(self.metric.name), change.after.score(self.metric.name)
        if change.why_incomparable() or before is None or after is None:
            return change.why_incomparable()
        gap = self.metric.format_gap(after - before)
        if verdict is None:
            return f"{gap}, {'no verdict' if change.before.fault or change.after.fault else 'not tested'}"
        if verdict.metrics_disagree:
            dissenting = [vote for vote in verdict.votes if vote.sign not in (0, verdict.main.sign)]
            gaps = ", ".join(f"{vote.metric.title} {vote.metric.format_gap(vote.difference)}" for vote in dissenting)
            return f"{gap}, the metrics disagree ({gaps})"
        return str(verdict.main)


def _score(scored: ScoredSystem | None, metric: Metric) -> str:
    score = scored.score(metric.name) if scored else None
    return ABSENT if score is None else metric.format(score)


def _parameter_table(base: Revision, other: Revision) -> str:
    rows = [(key, *map(as_text, values)) for key, values in differing([base, other]).items()]
    if not rows:
        return f"{base.name} and {other.name} have the same parameters."
    return tabulate(rows, ["Parameter", base.name, other.name], disable_numparse=True)


def _how_to_settle(changes: Sequence[Change]) -> Iterator[str]:
    """Yields the advice for changes that are only *ahead* or *behind*, with the steps for each of the two revisions."""
    if not changes:
        return
    names = ", ".join(dict.fromkeys(change.after.system for change in changes))
    yield paragraph(f"For {names}, only these outputs are ahead or behind. {verdicts.WHY_UNSETTLED}")

    in_base: list[Contestant] = []
    in_other: list[Contestant] = []
    obstacles = []
    for change in changes:
        before, after = _contestants(change.before, change.after), _contestants(change.after, change.before)
        if obstacle := verdicts.why_seeds_cannot_settle(before + after):
            obstacles.append(obstacle)
        else:
            in_base += before
            in_other += after
    yield from map(paragraph, dict.fromkeys(obstacles))

    lines = []
    for revision, contestants in ((changes[0].before.revision, in_base), (changes[0].after.revision, in_other)):
        steps = verdicts.steps_to_settle(contestants)
        lines += [f"  with the settings of {revision.name}: {step}" for step in (steps.command, *steps.by_hand) if step]
    if lines:
        yield "\n".join(["To settle it, add seeds and compare again:", *lines])


def _contestants(scored: ScoredSystem, opposite: ScoredSystem) -> list[Contestant]:
    """Returns a system against its namesake in the opposite revision, or nothing if params.yaml has no entry for it."""
    params = scored.revision.run.params
    sections = [section for section in SECTIONS if scored.system in params.get(section, {})]
    return [Contestant(section, scored.system, scored.record, opposite.record) for section in sections]
