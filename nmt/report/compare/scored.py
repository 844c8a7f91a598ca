"""Scores the systems of several revisions on the same sentences, and by the same metrics.

A report holds only corpus scores, but a test needs the statistics of each sentence. So a revision's translations are
scored again where they are on this machine. That also leaves out any sentence that another revision left out.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.report.compare import old_releases
from nmt.report.compare.revisions import Revision, Unavailable
from nmt.scoring import verdicts
from nmt.scoring.metrics import BUILT_IN_METRICS, Measured, Metric
from nmt.scoring.scores import Counts, Scorer

ROUNDING = 0.011  # metrics.json has two decimals
ALWAYS_SHOWN = ("bleu", "chrfpp")

Lines = tuple[str, ...]
Runs = dict[str, list[Measured]]  # by metric, for each seed


class Stale(NmtError):
    """Raised for translations that were removed or made again since their revision's report."""


@dataclass(eq=False)
class ScoredSystem:
    """One system's scores on one set in one revision: computed again if possible, and otherwise as reported."""

    revision: Revision
    system: str
    set_name: str
    peers: Sequence[Revision]  # the revisions that it is compared with, which have the same sentences

    def __post_init__(self) -> None:
        self.record = self.revision.record(self.system)
        self.languages = self.revision.direction(self.system, self.set_name)
        self.seeds = self.revision.seeds(self.system, self.set_name)
        self.fault = self.record.faults.get(self.set_name, "")
        self.left_out = self._left_out_by(self.revision)
        self.sentences = self.revision.run.sets[self.set_name].sentences - len(self.left_out)  # 0 if unknown
        self.runs: Runs = {}
        self.problem: Unavailable | Stale | None = None  # why it could not be scored again
        try:
            self._score_again()
        except (Unavailable, Stale) as error:
            # No `dvc pull` would bring back what the pipeline itself has removed.
            self.problem = Stale(self.revision.name) if self.revision.has_dropped(self.system, self.set_name) else error

    @property
    def label(self) -> str:
        """The system's name, and its languages if they are not the corpus's."""
        return self.system if self.languages == self.revision.run.languages else f"{self.system} ({self.languages})"

    def score(self, metric: str) -> float | None:
        """Returns the mean score of its seeds, or None if that is unknown for the sentences that are compared."""
        if metric in self.runs:
            return fmean(run.score for run in self.runs[metric])
        return self._reported(metric) if self._has_rows_of_its_report else None

    def interval(self, metric: str) -> float | None:
        return verdicts.side(self.record, self.runs[metric]).interval if metric in self.runs else None

    @cached_property
    def differs_from_report(self) -> bool:
        return not (self._has_rows_of_its_report and self._matches_report(self.score("bleu") or 0))

    @property
    def _has_rows_of_its_report(self) -> bool:
        return self.left_out == self._left_out_by(self.revision)

    def _score_again(self) -> None:
        """Fills `runs` from the translations, after checking that they are the ones that the report scored."""
        run, languages = self.revision.run, self.languages
        sources, *references = self._set_text()
        if languages != run.sets[self.set_name].languages:  # it translated the set in reverse
            references = [sources]
        outputs = self.revision.outputs(self.system, self.set_name)
        reported_rows = [row for row in range(len(sources)) if row not in self.left_out]
        if not reported_rows or any(len(lines) != len(sources) for lines in outputs):
            raise Stale(self.revision.name)

        counts = [_count(tuple(lines), tuple(map(tuple, references)), languages) for lines in outputs]
        if not (
            self._matches_report(fmean(seed.by["bleu"][reported_rows].score for seed in counts))
            or self._matches_report(old_releases.bleu_as_released(run, outputs, references, languages))
        ):
            raise Stale(self.revision.name)
        self.fault = old_releases.unrecorded_fault(run, self.record, outputs[0], references, languages) or self.fault
        on_all_rows = {metric: [seed.by[metric] for seed in counts] for metric in BUILT_IN_METRICS}
        on_all_rows |= self._further_metrics(len(sources), reported_rows)

        left_out_by_any = frozenset().union(*map(self._left_out_by, self.peers))
        rows = [row for row in reported_rows if row not in left_out_by_any]
        if rows:
            self.left_out = left_out_by_any
        else:  # it shares no sentence with its peers, so it keeps its own and is compared with none of them
            rows = reported_rows
        self.runs = {metric: [seed[rows] for seed in seeds] for metric, seeds in on_all_rows.items()}
        self.sentences = len(rows)

    def _further_metrics(self, sentences: int, reported_rows: list[int]) -> Runs:
        """Reads the stored sentence scores of the user's own metrics, where those are on this machine."""
        found = {}
        for name, metric in self.revision.run.metrics.items():
            with suppress(Unavailable):
                seeds = self.revision.sentence_scores(name, self.system, self.set_name)
                if any(len(numbers) != sentences for numbers in seeds):
                    raise Stale(self.revision.name)
                found[name] = [Measured.as_mean(name, numbers, metric.lower_is_better) for numbers in seeds]
                if not self._matches_report(fmean(run[reported_rows].score for run in found[name]), name):
                    raise Stale(self.revision.name)
        return found

    def _set_text(self) -> list[list[str]]:
        """Returns the set's sources and references, from any revision whose copy is on this machine."""
        for revision in (self.revision, *self.peers):
            with suppress(Unavailable):
                return revision.set_text(self.set_name)
        raise Unavailable(self.revision.name)

    def _left_out_by(self, revision: Revision) -> frozenset[int]:
        record = revision.run.sets[self.set_name]
        return frozenset(record.left_out if self.languages == record.languages else record.left_out_reversed)

    def _reported(self, metric: str) -> float | None:
        return self.revision.reported(self.system, self.set_name, metric)

    def _matches_report(self, score: float | None, metric: str = "bleu") -> bool:
        return score is not None and abs(score - (self._reported(metric) or 0)) <= ROUNDING


@lru_cache(maxsize=64)
def _count(outputs: Lines, references: tuple[Lines, ...], languages: Languages) -> Counts:
    """Counts an output. The result is cached, as most systems translate just as they did in the revision before."""
    return _scorer(references, languages).count(outputs)


_scorer = lru_cache(maxsize=2)(Scorer)


def choose_metrics(revisions: Sequence[Revision], set_name: str, asked: str | None) -> verdicts.MetricChoice:
    """Decides which metric ranks a set and which vote, as if the systems of all these reports stood in one.

    `asked` is the value of --metric. Without it, the reports' own choice holds.
    """
    known = _known_metrics(revisions)
    if asked is not None:
        if asked not in known:
            raise NmtError(f"There is no metric named {asked} in these reports. There is: {', '.join(known)}.")
        if not _is_same_metric(asked, [revision for revision in revisions if asked in revision.run.metrics]):
            raise NmtError(f"metrics.{asked} differs between these reports, so its scores cannot be compared.")
    scoring = [revision for revision in revisions if revision.systems(set_name)]
    bleu_scores = [
        revision.reported(system, set_name, "bleu") or 0
        for revision in scoring
        for system in revision.systems(set_name)
        if revision.direction(system, set_name) == revision.run.sets[set_name].languages
        and set_name not in revision.record(system).faults
    ]
    further = [name for name in known if name not in BUILT_IN_METRICS and _is_same_metric(name, scoring)]
    return verdicts.choose_metrics(asked or _metric_of_reports(revisions, set_name), bleu_scores, further)


def shown_metrics(revisions: Sequence[Revision], choice: verdicts.MetricChoice) -> list[Metric]:
    """Returns the metrics that get a column. The one that ranks comes first."""
    known = _known_metrics(revisions)
    return [known[name] for name in dict.fromkeys([choice.ranking, *ALWAYS_SHOWN])]


def _metric_of_reports(revisions: Sequence[Revision], set_name: str) -> str:
    """Returns `report.metric` of the latest report that ranked a set by something other than BLEU, or else BLEU."""
    for revision in reversed(revisions):
        record = revision.run.sets.get(set_name)
        if record and record.metric != "bleu" and _is_same_metric(record.metric, revisions):
            return revision.params.get("report.metric", "auto")
    return "bleu"


def _known_metrics(revisions: Sequence[Revision]) -> dict[str, Metric]:
    """Returns the metrics of any of these reports by name. They serve to show and order scores, not to compute them."""
    known = {name: Metric(name, fmean, metric.lower_is_better) for name, metric in BUILT_IN_METRICS.items()}
    for revision in revisions:
        known |= {name: Metric(name, fmean, metric.lower_is_better) for name, metric in revision.run.metrics.items()}
    return known


def _is_same_metric(name: str, revisions: Sequence[Revision]) -> bool:
    """Says whether all revisions have a metric of this name, with the same settings."""
    if name in BUILT_IN_METRICS:
        return True
    entries = [revision.run.params.get("metrics", {}).get(name) for revision in revisions]
    return all(name in revision.run.metrics for revision in revisions) and all(entry == entries[0] for entry in entries)
