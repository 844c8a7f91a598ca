"""The systems that translated one set in one direction, scored, ranked and tested against each other."""

from functools import cached_property
from math import comb

from nmt.base.layout import COPY_SOURCE
from nmt.report.inputs import Experiment, Task
from nmt.report.kept import Kept
from nmt.scoring.lineage import side, very_runs
from nmt.scoring.metrics import Measured
from nmt.scoring.scores import Counts, Scorer, ranking_metric
from nmt.scoring.significance import Comparison, Side, compare

ByMetric = dict[str, Comparison]  # the set's ranking metric comes first


class Ranking:
    """It scores the rows that have a reference and every system's translation, and that no model was trained on."""

    def __init__(self, task: Task, experiment: Experiment) -> None:
        self.task, self._systems = task, experiment.systems
        self.as_written = task.languages == task.written
        plain = self.as_written and task.languages == experiment.languages
        self.title = task.name if plain else f"{task.name}, {task.languages}"
        self.slug = task.name if self.as_written else f"{task.name}.reversed"
        self.seen = set[int]().union(*(task.seen or {}).values())
        texts = enumerate(zip(task.sources, *task.references, strict=True))
        self.with_reference = [row for row, (source, *references) in texts if source and any(references)]
        records = [self._systems[name].record for name in task.outputs]
        untranslated = {row for record in records for row in record.untranslated.get(task.name, [])}
        self.paired = [row for row in self.with_reference if row not in untranslated]
        self.rows = [row for row in self.paired if row not in self.seen]

        self._scorer = Scorer(task.references, task.languages)
        self.on_every_row = {name: self._count(name, experiment) for name in task.outputs}
        self.scores = next(iter(self.on_every_row.values()))[0].scores  # for the signatures
        self.counts = {name: [run[self.rows] for run in runs] for name, runs in self.on_every_row.items() if self.rows}
        self.kept = {name: Kept(task, runs[0]) for name, runs in task.outputs.items()}

        contenders = [name for name in self.counts if name != COPY_SOURCE and name not in task.faults]
        self.metric = ranking_metric(experiment.metric, [self.side(name, "bleu").score for name in contenders])
        self.bleu_too_low = experiment.metric == "auto" and self.metric != "bleu"
        further = experiment.further.get(self.metric)
        self.extreme = "lowest" if further and further.lower_is_better else "highest"
        # chrF says nearly what chrF++ does, and a BLEU that is too low says nothing.
        self.voters = list(dict.fromkeys([self.metric, *["bleu"] * (not self.bleu_too_low), "chrfpp", *task.further]))
        self.tested = list(dict.fromkeys([*self.voters, "bleu"]))
        order = sorted(self.counts, key=lambda name: (name == COPY_SOURCE, name in task.faults, -self._merit(name)))
        self.counts = {name: self.counts[name] for name in order}
        rivals = [
            name for name, each in self._systems.items() if task.written.among(each.record.directions) == task.languages
        ]
        self.systems = list(dict.fromkeys([*order, *rivals]))  # those without a score come last

        self.leader = order[0] if contenders else None
        self.against_leader = self._against_leader(contenders)
        self.against_baseline = self._against_baselines()
        self.dissent = {
            metric: name
            for metric in self.voters
            for name in reversed(order)
            if name in contenders and name != self.leader and self.against_leader[name][metric].sign > 0
        }
        self.lost_to_copying = self._lost_to_copying(len(contenders))
        self.best = None if self.lost_to_copying or self.dissent else self.leader

    @cached_property
    def floor(self) -> Counts:
        """The source as a translation. The other direction has no row for it, but is held to it all the same."""
        copied = self.counts.get(COPY_SOURCE)
        return copied[0] if copied else self._scorer.count(self.task.sources)[self.rows]

    def agreed(self, found: ByMetric) -> str:
        """The verdict by the metric that ranks, unless another says the opposite."""
        disagree = {1, -1} <= {found[metric].sign for metric in self.voters}
        return "metrics disagree" if disagree else found[self.metric].verdict

    def side(self, name: str, metric: str, against: str | None = None) -> Side:
        other = self._systems[against].record if against else None
        return side(self._systems[name].record, [run.by[metric] for run in self.counts[name]], other)

    def sides(self) -> dict[str, Side]:
        """Each system by the metric that ranks, highest first."""
        return {name: self.side(name, self.metric) for name in self.counts}

    def standing(self, verdict: str) -> list[str]:
        """The systems that have this verdict against the leader."""
        found = self.against_leader.items()
        return [name for name, each in found if name != COPY_SOURCE and each[self.metric].verdict == verdict]

    def _count(self, name: str, experiment: Experiment) -> list[Counts]:
        def further(seed: int) -> list[Measured]:
            return [
                Measured.as_mean(metric, numbers[name][seed], experiment.further[metric].lower_is_better)
                for metric, numbers in self.task.further.items()
            ]

        return [self._scorer.count(lines, further(seed)) for seed, lines in enumerate(self.task.outputs[name])]

    def _merit(self, name: str) -> float:
        return self.side(name, self.metric).merit

    def _against_leader(self, contenders: list[str]) -> dict[str, ByMetric]:
        """The leader was picked by its score, so every pair of systems counts as a comparison that was made."""
        if self.leader is None:
            return {}
        return {
            name: {
                metric: compare(self.side(self.leader, metric, name), self.side(name, metric, self.leader), among)
                for metric in self.tested
            }
            for name in self.counts
            if name != self.leader and name not in self.task.faults
            for among in [len(contenders) if name == COPY_SOURCE else comb(len(contenders), 2)]
        }

    def _against_baselines(self) -> dict[tuple[str, str], ByMetric]:
        """By system and baseline. An ensemble meets its best member, and both it and a student the very runs."""
        sound = [name for name in self.counts if name not in self.task.faults]
        pairs: dict[tuple[str, str], None] = {}
        for name in sound:
            members = [each for each in self._systems[name].record.members if each in sound]
            best = sorted(members, key=lambda member: self._versus(name, member, self.metric)[0].merit)[-1:]
            baselines = [each for each in (*self._systems[name].baselines, *best) if each in sound and each != name]
            pairs |= {(name, baseline): None for baseline in baselines}
        return {
            pair: {metric: compare(*self._versus(*pair, metric), len(pairs)) for metric in self.tested}
            for pair in pairs
        }

    def _versus(self, name: str, baseline: str, metric: str) -> tuple[Side, Side]:
        record, runs = self._systems[name].record, [run.by[metric] for run in self.counts[name]]
        theirs, their_runs = very_runs(
            record, self._systems[baseline].record, [run.by[metric] for run in self.counts[baseline]]
        )
        return side(theirs, their_runs, record), side(record, runs, theirs)

    def _lost_to_copying(self, among: int) -> str | None:
        """The metric by which the leader fails to beat the source. Asked of the outputs: two seeds say too little."""
        if self.leader is None:
            return None
        for metric in (each for each in self.voters if each in self.floor.by):
            leader = Side([run.by[metric] for run in self.counts[self.leader]], trained=False)
            if compare(Side([self.floor.by[metric]], trained=False), leader, among).sign < (metric == self.metric):
                return metric
        return None
