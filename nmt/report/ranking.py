"""The systems that translated one set in one direction, scored, ranked and tested against each other."""

from collections.abc import Iterator, Mapping

from more_itertools import consume, first_true

from nmt.report.inputs import System, Task
from nmt.report.kept import Kept
from nmt.scoring.caveats import Caveats, differ_in_form, form_caveat
from nmt.scoring.scores import Counts, Scorer
from nmt.scoring.significance import Comparison, compare, mean_bleu


class Standings:
    """Systems by the mean BLEU of their seeds, best first."""

    def __init__(self, counts: Mapping[str, list[Counts]]) -> None:
        self.counts = dict(sorted(counts.items(), key=lambda each: -mean_bleu(each[1])))
        self.best = next(iter(self.counts))
        self.against_best = {name: compare(self.counts[self.best], each) for name, each in self.counts.items()}

    def values(self, system: str, metric: str) -> list[float]:
        """One for each seed; none if the system did not translate the set."""
        return [getattr(each.scores, metric) for each in self.counts.get(system, [])]

    def tied(self) -> list[str]:
        return [
            name for name, each in self.against_best.items() if name != self.best and each.verdict == "within noise"
        ]


class Ranking(Standings):
    def __init__(self, task: Task, systems: Mapping[str, System], reverse: bool) -> None:
        scorer = Scorer(task.references, task.languages)
        super().__init__({name: list(map(scorer.count, seeds)) for name, seeds in task.outputs.items()})
        self.task, self.scores = task, self.counts[self.best][0].scores
        self.title = f"{task.name}, {task.languages}" if reverse else task.name
        self.slug = f"{task.name}.reversed" if reverse else task.name
        rivals = [name for name, each in systems.items() if each.record.languages.source == task.languages.source]
        self.systems = list(dict.fromkeys([*self.counts, *rivals]))  # those that lack this set come last
        self.kept = {name: Kept(task.protection, task.sources, task.outputs[name][0]) for name in self.counts}

        self.against_member: dict[str, tuple[str, Comparison]] = {}
        for name, counts in self.counts.items():
            if member := next((other for other in self.counts if other in systems[name].record.members), None):
                self.against_member[name] = member, compare(self.counts[member], counts)

        # One unseen part for all systems, so that their scores on it compare.
        self.seen = None if task.seen is None else set[int]().union(*task.seen.values())
        rows = [row for row in range(len(task.sources)) if row not in self.seen] if self.seen else []
        parts = {name: [each[rows] for each in seeds] for name, seeds in self.counts.items() if rows}
        self.unseen = Standings(parts) if parts else None

    def caveats(self) -> Iterator[str]:
        task = self.task
        # A blank among further references only means that the sentence has fewer.
        of_the_set = Caveats("", [f"the set {self.title}"], task.languages)
        consume(of_the_set.watch(("", first_true(row, "")) for row in zip(*task.references, strict=True)))
        yield from of_the_set
        for name, (outputs, *_) in task.outputs.items():
            if lines := sum(map(differ_in_form, outputs, zip(*task.references, strict=True))):
                yield form_caveat(f"In the set {self.title}, the output of {name}", lines)
