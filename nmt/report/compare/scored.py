"""A system's scores in several revisions, brought to the same sentences and the same metrics."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean

from nmt.base.bleu import bleu_metric
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.report.compare.revisions import Revision, Unavailable
from nmt.scoring.caveats import output_fault
from nmt.scoring.lineage import side
from nmt.scoring.metrics import TITLES, Measured, Metric
from nmt.scoring.scores import Counts, Scorer

ROUNDING = 0.011  # metrics.json has two decimals
ALWAYS_SHOWN = ("bleu", "chrfpp")

Lines = tuple[str, ...]
Runs = dict[str, list[Measured]]  # by metric, for each seed


class Stale(NmtError):
    """Translations that no longer give the scores in their revision's report."""


@dataclass(eq=False)
class Scored:
    """One system on one set in one revision: scored afresh where its translations are at hand, else as reported."""

    revision: Revision
    system: str
    set_name: str
    peers: Sequence[Revision]  # with the same sentences; it is scored on those that none of them leaves out

    def __post_init__(self) -> None:
        self.record = self.revision.record(self.system)
        self.languages = self.revision.direction(self.system, self.set_name)
        self.seeds = self.revision.seeds(self.system, self.set_name)
        self.fault = self.record.faults.get(self.set_name, "")
        self.left_out = self._left_out_by(self.revision)
        self.runs: Runs = {}
        self.sentences = self.revision.run.sets[self.set_name].sentences - len(self.left_out)  # 0 if unknown
        self.trouble: NmtError | None = None  # why it has no runs
        try:
            self._measure()
        except (Unavailable, Stale) as error:
            self.trouble = error

    @property
    def label(self) -> str:
        """The system's name, and its languages if they are not the corpus's."""
        return self.system if self.languages == self.revision.run.languages else f"{self.system} ({self.languages})"

    def score(self, metric: str) -> float | None:
        if metric in self.runs:
            return fmean(run.score for run in self.runs[metric])
        return self._reported(metric) if self.left_out == self._left_out_by(self.revision) else None

    def interval(self, metric: str) -> float | None:
        return side(self.record, self.runs[metric]).interval if metric in self.runs else None

    @cached_property
    def departs(self) -> bool:
        """Whether its figures are not those of its report."""
        return self.left_out != self._left_out_by(self.revision) or not self._is_reported(self.score("bleu") or 0)

    def _measure(self) -> None:
        sources, *references = self._text()
        languages, outputs = self.languages, self.revision.outputs(self.system, self.set_name)
        if languages != self.revision.run.sets[self.set_name].languages:
            references = [sources]
        own = [row for row in range(len(sources)) if row not in self.left_out]
        if not own or any(len(lines) != len(sources) for lines in outputs):
            raise Stale(self.revision.name)
        counts = [_counts(tuple(lines), tuple(map(tuple, references)), languages) for lines in outputs]
        if not (
            self._is_reported(fmean(each.by["bleu"][own].score for each in counts))
            or self._is_reported(fmean(_bleu_as_released(lines, references, languages) for lines in outputs))
        ):
            raise Stale(self.revision.name)
        if self.record.kind == "outside" and not self.revision.run.chrfpp_signature:  # the releases did not look
            self.fault = output_fault(outputs[0], references, languages) or ""
        whole = {name: [each.by[name] for each in counts] for name in TITLES} | self._further(len(sources), own)
        left_out = frozenset().union(*map(self._left_out_by, self.peers))
        rows = [row for row in own if row not in left_out]
        if rows:  # or it keeps its own, and compares with none of the others
            self.left_out = left_out
        self.runs = {name: [run[rows or own] for run in runs] for name, runs in whole.items()}
        self.sentences = len(rows or own)

    def _further(self, sentences: int, own: list[int]) -> Runs:
        found = {}
        for name, metric in self.revision.run.metrics.items():
            with suppress(Unavailable):
                seeds = self.revision.sentence_scores(name, self.system, self.set_name)
                if any(len(numbers) != sentences for numbers in seeds):
                    raise Stale(self.revision.name)
                found[name] = [Measured.as_mean(name, numbers, metric.lower_is_better) for numbers in seeds]
                if not self._is_reported(fmean(run[own].score for run in found[name]), name):
                    raise Stale(self.revision.name)
        return found

    def _text(self) -> list[list[str]]:
        for each in (self.revision, *self.peers):
            with suppress(Unavailable):
                return each.held_out(self.set_name)
        raise Unavailable(self.revision.name)

    def _left_out_by(self, revision: Revision) -> frozenset[int]:
        each = revision.run.sets[self.set_name]
        return frozenset(each.left_out if self.languages == each.languages else each.left_out_reversed)

    def _reported(self, metric: str) -> float | None:
        return self.revision.reported(self.system, self.set_name, metric)

    def _is_reported(self, score: float, metric: str = "bleu") -> bool:
        return abs(score - (self._reported(metric) or 0)) <= ROUNDING


@lru_cache(maxsize=64)
def _counts(outputs: Lines, references: tuple[Lines, ...], languages: Languages) -> Counts:
    """Most systems of an experiment translate just as they did in the one before."""
    return _scorer(references, languages).count(outputs)


_scorer = lru_cache(maxsize=2)(Scorer)


def _bleu_as_released(outputs: list[str], references: list[list[str]], languages: Languages) -> float:
    """Both releases scored every row, with its accents as they were spelled."""
    rows = ([text or None for text in row] if any(row) else row for row in zip(*references, strict=True))
    return bleu_metric(languages).corpus_score(outputs, list(zip(*rows, strict=True))).score


def shown_metrics(revisions: Sequence[Revision], set_name: str, asked: str | None) -> list[Metric]:
    """The one that ranks the set comes first. Reports may differ in it, as when BLEU means nothing in one of them."""
    known = {name: Metric(name, fmean) for name in TITLES}
    for each in revisions:
        known |= {name: Metric(name, fmean, metric.lower_is_better) for name, metric in each.run.metrics.items()}
    if asked is not None and asked not in known:
        raise NmtError(f"There is no metric named {asked} in these reports. There is: {', '.join(known)}.")
    if asked and not is_one_metric(asked, [each for each in revisions if asked in each.run.metrics]):
        raise NmtError(f"metrics.{asked} differs between these reports, so its scores cannot be compared.")
    ranking = (each.run.sets[set_name].metric for each in reversed(revisions) if set_name in each.run.sets)
    first = asked or next((name for name in ranking if name != "bleu" and is_one_metric(name, revisions)), "bleu")
    return [known[name] for name in dict.fromkeys([first, *ALWAYS_SHOWN])]


def is_one_metric(name: str, revisions: Sequence[Revision]) -> bool:
    """Whether all have it, and mean the same by it."""
    entries = [each.run.params.get("metrics", {}).get(name) for each in revisions]
    return name in TITLES or (all(name in each.run.metrics for each in revisions) and entries[1:] == entries[:-1])
