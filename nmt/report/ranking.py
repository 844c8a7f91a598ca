"""Scores, ranks and tests the systems that translated one set in one direction.

This file chooses the sentences to score and the pairs of systems to test. `nmt/scoring/verdicts.py` judges each pair.
"""

from functools import cached_property

from nmt.base.layout import COPY_SOURCE
from nmt.report.inputs import Experiment, Task
from nmt.report.preservation import CheckedOutput
from nmt.scoring import verdicts
from nmt.scoring.metrics import BUILT_IN_METRICS, Measured
from nmt.scoring.scores import Counts, Scorer
from nmt.scoring.verdicts import Side, Verdict


class Ranking:
    """The systems of one task in order of their scores, with their verdicts against the leader and their baselines.

    The *leader* has the best score. It is the *winner* only if it beats copying the source, and no other system beats
    it by another metric. A pair of systems is tested once, so it has the same verdict wherever it is shown.
    """

    def __init__(self, task: Task, experiment: Experiment) -> None:
        self.task, self._experiment = task, experiment
        self._records = {name: system.record for name, system in experiment.systems.items()}
        # A set can also be scored backwards, for a reverse model: its references are then the sources.
        self.as_written = task.languages == task.written
        in_corpus_direction = self.as_written and task.languages == experiment.languages
        self.title = task.name if in_corpus_direction else f"{task.name}, {task.languages}"
        self.slug = task.name if self.as_written else f"{task.name}.reversed"

        # The rows that are scored have a reference and every system's translation, and no model was trained on them.
        texts = enumerate(zip(task.sources, *task.references, strict=True))
        self.rows_with_reference = [row for row, (source, *references) in texts if source and any(references)]
        untranslated = {row for name in task.outputs for row in self._records[name].untranslated.get(task.name, [])}
        self.complete_rows = [row for row in self.rows_with_reference if row not in untranslated]
        self.seen = set[int]().union(*(task.seen or {}).values())
        self.rows = [row for row in self.complete_rows if row not in self.seen]

        # By system, the counts of each of its runs.
        self._scorer = Scorer(task.references, task.languages)
        self.counts_on_all_rows = {name: self._count(name) for name in task.outputs}
        self.counts: dict[str, list[Counts]] = {}
        if self.rows:
            self.counts = {name: [run[self.rows] for run in runs] for name, runs in self.counts_on_all_rows.items()}
        # Any output's scores give the signatures, as all have the same.
        self.any_scores = next(iter(self.counts_on_all_rows.values()))[0].scores
        self.checked = {name: CheckedOutput(task, runs[0]) for name, runs in task.outputs.items()}

        self._sides: dict[tuple[str, str], Side] = {}
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self._contenders = [name for name in self.counts if name != COPY_SOURCE and name not in task.faults]
        bleu_scores = [self.side(name, "bleu").score for name in self._contenders]
        self.metrics = verdicts.choose_metrics(experiment.metric, bleu_scores, task.further)
        self.metric = self.metrics.ranking
        self.counts = {name: self.counts[name] for name in sorted(self.counts, key=self._place)}

        self.leader = next(iter(self.counts)) if self._contenders else None
        self.against_leader = self._test_against_leader()
        self.against_baseline = self._test_against_baselines()
        self.challengers = verdicts.challengers(
            {name: verdict for name, verdict in self.against_leader.items() if name != COPY_SOURCE}
        )
        self.against_copying = self._test_against_copying(self.leader) if self.leader else None
        self.lost_to_copying = verdicts.lost_to_copying(self.against_copying) if self.against_copying else None
        self.winner = None if self.lost_to_copying or self.challengers else self.leader

    @cached_property
    def systems(self) -> list[str]:
        """All systems that translate in this direction: the ranked ones, and then those without a score."""
        task = self.task
        able = [
            name for name, record in self._records.items() if task.written.among(record.directions) == task.languages
        ]
        return list(dict.fromkeys([*self.counts, *able]))

    @property
    def lower_is_better(self) -> bool:
        """Whether the best score by the ranking metric is the lowest."""
        if self.metric in BUILT_IN_METRICS:
            return BUILT_IN_METRICS[self.metric].lower_is_better
        return self._experiment.further[self.metric].lower_is_better

    @property
    def highest_or_lowest(self) -> str:
        """The word for the best score by the ranking metric."""
        return "lowest" if self.lower_is_better else "highest"

    @cached_property
    def copied_source(self) -> Counts:
        """The counts of the source, taken as its own translation. A reversed set has no table row for it."""
        if COPY_SOURCE in self.counts:
            return self.counts[COPY_SOURCE][0]
        return self._scorer.count(self.task.sources)[self.rows]

    def side(self, name: str, metric: str) -> Side:
        """Returns a system's runs by one metric."""
        if (name, metric) not in self._sides:
            self._sides[name, metric] = verdicts.side(self._records[name], self._runs(name, metric))
        return self._sides[name, metric]

    def side_against(self, name: str, opponent: str, metric: str) -> Side:
        """Returns a system's runs by one metric, as they are tested against another system."""
        return verdicts.side_in_pair(self._records[name], self._runs(name, metric), self._records[opponent])

    def sides(self) -> dict[str, Side]:
        """Returns each system's runs by the ranking metric, the best system first."""
        return {name: self.side(name, self.metric) for name in self.counts}

    def verdict(self, name: str, other: str) -> Verdict:
        """Returns the verdict on a system against another. The other's verdict against it is the mirror image."""
        if (name, other) not in self._verdicts:
            if name == COPY_SOURCE:
                found = self._test_against_copying(other).reversed()
            elif other == COPY_SOURCE:
                found = self._test_against_copying(name)
            else:
                sides = {metric: self._both_sides(name, other, metric) for metric in self.metrics.tested}
                found = verdicts.judge(self.metrics, sides, self.comparisons)
            self._verdicts |= {(name, other): found, (other, name): found.reversed()}
        return self._verdicts[name, other]

    @property
    def comparisons(self) -> int:
        """The number of comparisons that each p-value between two systems is corrected for."""
        return verdicts.comparisons_in_ranking(len(self._contenders))

    def systems_that_are(self, word: str) -> list[str]:
        """Returns the systems that have this verdict, such as "worse", against the leader."""
        return [name for name, verdict in self.against_leader.items() if name != COPY_SOURCE and verdict.word == word]

    def seeds_tested(self, name: str, opponent: str) -> list[int]:
        """Returns the seeds of a system that are tested against an opponent. It is empty if they all are."""
        record = self._records[name]
        used = verdicts.runs_that_meet(record, self._records[opponent])
        return [record.seeds[index] for index in used] if len(used) < len(record.seeds) else []

    def differ_but_for_seeds(self, name: str, other: str) -> bool:
        """Says whether two systems' outputs differ by more than noise, if the spread of their seeds is left aside."""
        return verdicts.compare_outputs(*self._both_sides(name, other, self.metric), self.comparisons).sign != 0

    def _count(self, name: str) -> list[Counts]:
        """Counts each of a system's runs on all rows, and adds its scores by the user's own metrics."""
        runs = []
        for run, lines in enumerate(self.task.outputs[name]):
            further = [
                Measured.as_mean(metric, numbers[name][run], self._experiment.further[metric].lower_is_better)
                for metric, numbers in self.task.further.items()
            ]
            runs.append(self._scorer.count(lines, further))
        return runs

    def _runs(self, name: str, metric: str) -> list[Measured]:
        return [run.by[metric] for run in self.counts[name]]

    def _place(self, name: str) -> tuple[bool, bool, float]:
        """A key that sorts the best system first, and faulty outputs and the copy of the source last."""
        return name == COPY_SOURCE, name in self.task.faults, -self.side(name, self.metric).merit

    def _test_against_leader(self) -> dict[str, Verdict]:
        """Returns the verdict of each other system whose output has no fault."""
        if self.leader is None:
            return {}
        others = [name for name in self.counts if name != self.leader and name not in self.task.faults]
        return {name: self.verdict(name, self.leader) for name in others}

    def _test_against_baselines(self) -> dict[tuple[str, str], Verdict]:
        """Returns the verdicts by system and baseline. An ensemble is also tested against its best member."""
        sound = [name for name in self.counts if name not in self.task.faults]
        pairs = []
        for name in sound:
            baselines = dict.fromkeys([*self._experiment.systems[name].baselines, self._best_member(name, sound)])
            pairs += [(name, baseline) for baseline in baselines if baseline and baseline in sound and baseline != name]
        return {(name, baseline): self.verdict(name, baseline) for name, baseline in pairs}

    def _test_against_copying(self, name: str) -> Verdict:
        copied = self.copied_source.by
        sides = {
            metric: (Side([copied[metric]], has_training_luck=False), self.side(name, metric))
            for metric in self.metrics.tested
            if metric in copied  # the user's own metrics do not score the copy of a reversed set
        }
        return verdicts.judge_against_copying(self.metrics, sides, among=len(self._contenders))

    def _best_member(self, ensemble: str, candidates: list[str]) -> str | None:
        """Returns the member whose runs in the ensemble score best, or None if it has none among the candidates."""
        members = [member for member in self._records[ensemble].members if member in candidates]
        merits = {member: self.side_against(member, ensemble, self.metric).merit for member in reversed(members)}
        return max(merits, key=merits.__getitem__, default=None)

    def _both_sides(self, name: str, baseline: str, metric: str) -> tuple[Side, Side]:
        return self.side_against(baseline, name, metric), self.side_against(name, baseline, metric)
