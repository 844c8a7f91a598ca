"""Comparing the reports of DVC experiments or git revisions with a baseline's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from nmt.console.errors import NmtError
from nmt.pipeline.systems import TRAINED
from nmt.report.compare import notes
from nmt.report.compare.notes import ABSENT, as_text, paragraph
from nmt.report.compare.revisions import Revision, same_set
from nmt.report.compare.scored import Scored, is_one_metric, shown_metrics
from nmt.report.compare.settings import differing
from nmt.report.wording import settle
from nmt.scoring.lineage import inherits_luck, side
from nmt.scoring.metrics import Metric
from nmt.scoring.significance import Comparison, compare


@dataclass(frozen=True)
class Pair:
    """One system in both revisions."""

    before: Scored
    after: Scored

    def obstacle(self) -> str:
        """Why the two scores cannot even be subtracted."""
        if self.before.languages != self.after.languages:
            return "not the same languages"
        return "not the same sentences" if self.before.left_out != self.after.left_out else ""

    def can_test(self, metric: str) -> bool:
        return not self.obstacle() and all(metric in each.runs and not each.fault for each in (self.before, self.after))

    def test(self, metric: str, among: int) -> Comparison:
        one, other = self.before, self.after
        return compare(
            side(one.record, one.runs[metric], other.record), side(other.record, other.runs[metric], one.record), among
        )


def chosen_sets(revisions: Sequence[Revision], only: str | None) -> list[str]:
    names = list(dict.fromkeys(name for each in revisions if each.has_report for name in each.run.sets))
    if not names:
        raise NmtError("There is no report to compare yet. `dvc repro` makes one, and `git commit` keeps it.")
    if only is not None and only not in names:
        raise NmtError(f"There is no set named {only}. There is: {', '.join(names)}.")
    return [only] if only else names


def compare_revisions(base: Revision, others: Sequence[Revision], sets: list[str], metric: str | None) -> Iterator[str]:
    """For each of the others: the parameters and data that differ, then each system's change on each set."""
    shown_metrics([each for each in (base, *others) if each.has_report], sets[0], metric)  # a mistake comes first
    refusals = []
    for other in others:
        yield _parameters(base, other)
        if base.has_report and other.has_report:
            yield from map(paragraph, [*notes.changed_code(base, other), *notes.changed_data(base, other)])
        everything: list[Scored] = []
        unsettled: list[Pair] = []
        for name in sets:
            scoring = [each for each in (base, other) if each.systems(name)]
            yield from map(paragraph, notes.wholly_left_out([base, other], name))
            if scoring[1:] and not same_set(base, other, name):
                kind = "validation sets" if name == "val" else "test sets"
                refusal = (
                    f"The data of the set {name} changed: {base.name} and {other.name} were scored on different "
                    f"{kind}, so these scores cannot be compared."
                )
                if name == sets[0]:
                    refusals.append(refusal)
                else:
                    yield paragraph(refusal)
            elif scoring:
                table = SetTable(base, other, name, metric)
                yield table.drawn()
                yield from map(paragraph, table.notes())
                everything += table.scored
                unsettled += table.unsettled()
        yield from map(paragraph, notes.on_translations(everything))
        yield from _to_settle(unsettled)
    yield from (paragraph(notes.no_report(each)) for each in (base, *others) if not each.has_report)
    if refusals:
        raise NmtError(" ".join(refusals))


class SetTable:
    """Every system of two revisions that have the same sentences under a set's name."""

    def __init__(self, base: Revision, other: Revision, set_name: str, asked: str | None) -> None:
        self.revisions, self.set_name = (base, other), set_name
        peers = [each for each in self.revisions if each.systems(set_name)]
        self.metric, *self.beside = shown_metrics([each for each in self.revisions if each.has_report], set_name, asked)
        self.before, self.after = (
            {name: Scored(each, name, set_name, peers) for name in each.systems(set_name)} for each in self.revisions
        )
        self.scored = [*self.before.values(), *self.after.values()]
        self.pairs = {name: Pair(each, self.after[name]) for name, each in self.before.items() if name in self.after}

        ranking = self.metric.name
        tested = {name: each for name, each in self.pairs.items() if each.can_test(ranking)}
        # Outputs that did not change can give no false verdict, so they do not count among the comparisons.
        self.among = max(1, sum(each.before.score(ranking) != each.after.score(ranking) for each in tested.values()))
        self.tests = {name: each.test(ranking, self.among) for name, each in tested.items()}
        voters = _voters(peers, set_name)
        self.dissent: dict[str, list[Comparison]] = {}  # for each system that won or lost, the metrics that deny it
        for name in (name for name, test in self.tests.items() if test.sign):
            votes = (tested[name].test(each, self.among) for each in voters if tested[name].can_test(each))
            self.dissent[name] = [vote for vote in votes if vote.sign == -self.tests[name].sign]

    def drawn(self) -> str:
        def row(name: str) -> list[str]:
            both = self.before.get(name), self.after.get(name)
            seeds = " and ".join(dict.fromkeys(str(each.seeds) for each in both if each))
            label = (self.before | self.after)[name].label + f" (mean of {seeds} seeds)" * (seeds != "1")
            beside = (" → ".join(_figure(each, metric) for each in both) for metric in self.beside)
            return [label, *(_figure(each, self.metric) for each in both), self._difference(name), *beside]

        title = {"test": "Test", "val": "Validation"}.get(self.set_name, self.set_name)
        head = [f"{title} {self.metric.title}", *(each.name for each in self.revisions), "Difference"]
        head += (metric.title for metric in self.beside)
        return tabulate(list(map(row, self.before | self.after)), head, disable_numparse=True)

    def notes(self) -> Iterator[str]:
        if self.among > 1:
            yield f"Each p is corrected for the {self.among} comparisons of this table."
        yield from notes.on_figures(self.scored)

    def unsettled(self) -> list[Pair]:
        return [self.pairs[name] for name in self.dissent if not (self.tests[name].settled or self.dissent[name])]

    def _difference(self, name: str) -> str:
        if not (pair := self.pairs.get(name)):
            return ""
        before, after = pair.before.score(self.metric.name), pair.after.score(self.metric.name)
        if pair.obstacle() or before is None or after is None:
            return pair.obstacle()
        gap = f"{after - before:+.{self.metric.digits}f}"
        if dissent := self.dissent.get(name):
            others = ", ".join(f"{each.metric.title} {each.difference:+.{each.metric.digits}f}" for each in dissent)
            return f"{gap}, the metrics disagree ({others})"
        if name in self.tests:
            return str(self.tests[name])
        return f"{gap}, {'no verdict' if pair.before.fault or pair.after.fault else 'not tested'}"


def _voters(revisions: Sequence[Revision], set_name: str) -> list[str]:
    """As in a report: chrF says nearly what chrF++ does, and a BLEU that is too low to rank by says nothing."""
    too_low = any(
        each.run.sets[set_name].metric != "bleu" and each.params.get("report.metric", "auto") == "auto"
        for each in revisions
    )
    further = [name for name in revisions[0].run.metrics if is_one_metric(name, revisions)]
    return [*["bleu"] * (not too_low), "chrfpp", *further]


def _figure(scored: Scored | None, metric: Metric) -> str:
    score = scored.score(metric.name) if scored else None
    return ABSENT if score is None else f"{score:.{metric.digits}f}"


def _parameters(base: Revision, other: Revision) -> str:
    rows = [(key, *map(as_text, values)) for key, values in differing([base, other]).items()]
    if not rows:
        return f"{base.name} and {other.name} have the same parameters."
    return tabulate(rows, ["Parameter", base.name, other.name], disable_numparse=True)


def _to_settle(pairs: Sequence[Pair]) -> Iterator[str]:
    """An ensemble is one run however many seeds its members have, so they stand in for it."""
    if not pairs:
        return
    names = ", ".join(dict.fromkeys(pair.after.system for pair in pairs))
    yield paragraph(
        f"For {names}, only these outputs are ahead or behind: one run on a side may be the luck of training."
    )
    models: dict[Revision, dict[str, int]] = {}
    outside: dict[str, None] = {}
    for pair in pairs:
        for each, opposite in ((pair.before, pair.after), (pair.after, pair.before)):
            params = each.revision.run.params
            members = params.get("ensembles", {}).get(each.system, {}).get("members", [each.system])
            for name in (member.split("/")[0] for member in members):
                record, other = each.revision.record(name), opposite.revision.record(name)
                if record.seeds[1:] or inherits_luck(record, other) or not side(record, [], other).trained:
                    continue
                if name in params.get("outside", {}):
                    outside[f"{params['outside'][name].get('path', name)}/seed-2"] = None
                for section in (section for section in TRAINED if name in params.get(section, {})):
                    if record.settings.get("epochs") != 0:
                        models.setdefault(each.revision, {})[f"{section}.{name}"] = (record.seeds or [params["seed"]])[
                            0
                        ]
    steps = [f"  with the settings of {revision.name}: {settle(keys)}" for revision, keys in models.items()]
    steps += [f"  put further runs of the outside system in {path} and so on" for path in outside]
    if steps:
        instead = " (of an ensemble, for its members)" * any(pair.after.record.members for pair in pairs)
        yield "\n".join([f"To settle it{instead}, add seeds and compare again:", *steps])
