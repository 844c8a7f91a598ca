"""Scores the lines of all outputs in one run of a metric, and caches the scores so that none is computed twice."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nmt.base.files import read_json, stable_hash, write_json
from nmt.console.progress import say
from nmt.scoring.sentence_metrics.program import run_program
from nmt.scoring.sentence_metrics.settings import CommandSettings, MetricSettings, Triple

Line = list[Triple]  # a line of an output, with each of its references


def lines_of(sources: Sequence[str], outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[Line]:
    """Returns the segments to score for each line of an output: one for each reference that is not blank."""
    return [
        [Triple(source, output, reference) for reference in line_references if reference]
        for source, output, *line_references in zip(sources, outputs, *references, strict=True)
    ]


def best_score(settings: MetricSettings, line: Line, scores: dict[Triple, float]) -> float:
    """Returns a line's score against its best reference. A line without one gets 0, and the report leaves it out."""
    best = min if settings.lower_is_better else max
    return best((scores[segment] for segment in line), default=0.0)


def measure(name: str, settings: MetricSettings, segments: Iterable[Triple], kept: Path) -> dict[Triple, float]:
    """Returns the score of each segment, computing only those that are not known yet.

    `kept` is a JSON file of this metric's earlier scores. The new ones are added to it, even if the run is stopped.
    """
    keys = {segment: f"{stable_hash(*segment):x}" for segment in segments}
    known = read_json(kept) if kept.exists() else {}
    new = [segment for segment, key in keys.items() if key not in known]
    reused = f"; {len(keys) - len(new):,} more are known from {kept}" if len(new) < len(keys) else ""
    say(f"{name}: scoring {len(new):,} distinct lines{reused}")
    if new:
        try:
            for segment, score in _scores(name, settings, new):
                known[keys[segment]] = score
        finally:
            write_json(kept, known)
    return {segment: known[key] for segment, key in keys.items()}


def _scores(name: str, settings: MetricSettings, segments: list[Triple]) -> Iterator[tuple[Triple, float]]:
    if isinstance(settings, CommandSettings):
        return run_program(settings, segments)
    from nmt.scoring.sentence_metrics.bertscore import bertscore  # imports torch

    return bertscore(settings, segments, name)
