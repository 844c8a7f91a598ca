"""Scoring many outputs with one start of a metric, and no segment twice."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nmt.base.files import read_json, stable_hash, write_json
from nmt.console.progress import say
from nmt.scoring.sentence_metrics.program import run_program
from nmt.scoring.sentence_metrics.settings import CommandSettings, MetricSettings, Triple

# The folders that its stage depends on.
CODE = ("base", "models", "scoring/sentence_metrics", "backends/hub")

Line = list[Triple]  # a line of an output, with each of its references


def lines_of(sources: Sequence[str], outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[Line]:
    rows = zip(sources, outputs, *references, strict=True)
    return [[Triple(source, output, each) for each in given if each] for source, output, *given in rows]


def best_score(settings: MetricSettings, line: Line, scores: dict[Triple, float]) -> float:
    """That of its best reference. The report leaves out a line that has none."""
    return (min if settings.lower_is_better else max)((scores[each] for each in line), default=0.0)


def measure(name: str, settings: MetricSettings, segments: Iterable[Triple], kept: Path) -> dict[Triple, float]:
    """`kept` is a JSON file of this very metric's earlier scores. It gains the new ones, even if the run is stopped."""
    keys = {each: f"{stable_hash(*each):x}" for each in segments}
    known = read_json(kept) if kept.exists() else {}
    new = [each for each, key in keys.items() if key not in known]
    reused = f"; {len(keys) - len(new):,} more are known from {kept}" if len(new) < len(keys) else ""
    say(f"{name}: scoring {len(new):,} distinct lines{reused}")
    if new:
        try:
            for segment, score in _scores(name, settings, new):
                known[keys[segment]] = score
        finally:
            write_json(kept, known)
    return {each: known[key] for each, key in keys.items()}


def _scores(name: str, settings: MetricSettings, segments: list[Triple]) -> Iterator[tuple[Triple, float]]:
    if isinstance(settings, CommandSettings):
        return run_program(settings, segments)
    from nmt.scoring.sentence_metrics.bertscore import bertscore  # imports torch

    return bertscore(settings, segments, name)
