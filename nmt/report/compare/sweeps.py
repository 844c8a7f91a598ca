"""Lists a system's scores in several revisions beside the settings that differ, as after a grid search.

One sweep holds one system on one set of sentences, so that its scores can be compared. If a set's sentences differ
between the revisions, each version of the set gets a sweep of its own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.report.compare import notes
from nmt.report.compare.revisions import Revision, same_set
from nmt.report.compare.scored import ScoredSystem, choose_metrics, shown_metrics
from nmt.report.compare.settings import affecting, owners_of_changes
from nmt.scoring.metrics import Metric

# Identifies the sentences that were scored: which of a set's texts it was, and the rows of it that were left out.
Sentences = tuple[int, frozenset[int]]


@dataclass(frozen=True)
class Point:
    """One revision in a sweep."""

    scored: ScoredSystem
    settings: dict[str, Any]  # those that affect the system and differ between the revisions


@dataclass(frozen=True)
class Sweep:
    """One system's scores on the same sentences, in several revisions."""

    points: list[Point]
    metrics: list[Metric]  # the one that ranks comes first
    version: int  # of the set, from 1; sweeps that share it were scored on the same sentences

    @property
    def keys(self) -> list[str]:
        return list(self.points[0].settings)

    @property
    def title(self) -> str:
        first = self.points[0].scored
        title = f"{first.label} on {first.set_name}"
        return f"{title}, version {self.version}" if self.version > 1 else title

    def notes(self) -> Iterator[str]:
        first, *others = [point.scored for point in self.points]
        if self.version > 1:
            yield (
                f"{self.title}: the data changed, or other rows of it are left out. "
                "These were scored on other sentences, so they are ranked apart."
            )
        for other in others:
            yield from notes.changed_code(first.revision, other.revision)
            yield from notes.changed_data(first.revision, other.revision)
        yield from notes.on_scores([first, *others])


def sweep_systems(
    revisions: Sequence[Revision], set_name: str, system: str | None, metric: str | None
) -> tuple[list[Sweep], list[str]]:
    """Returns the sweeps to show, and the notes to print after them.

    With a `system`, these are its sweeps, in the order of its settings. Without one, they are those of the systems
    whose settings were varied, with the best score first.
    """
    reports = [revision for revision in revisions if revision.has_report]
    scoring = [revision for revision in reports if revision.systems(set_name)]
    _check_has_scores(reports, set_name, system)
    metrics = shown_metrics(scoring, choose_metrics(scoring, set_name, metric))
    by_text = _group_by_text(scoring, set_name)
    changed = list(dict.fromkeys(name for group in by_text for name in _systems_that_changed(group, set_name)))
    shown = [system] if system else _systems_to_show(scoring, set_name, changed, metrics[0])

    sweeps: list[Sweep] = []
    versions: dict[Languages, dict[Sentences, int]] = {}
    for name in shown:
        for (languages, sentences), points in _comparable_points(name, set_name, scoring, by_text).items():
            known = versions.setdefault(languages, {})
            version = known.setdefault(sentences, len(known) + 1)
            sweeps.append(Sweep(_ordered(points, None if system else metrics[0]), metrics, version))

    closing = [notes.no_report(revision) for revision in revisions if not revision.has_report]
    for name in shown:
        if lacking := [revision.name for revision in reports if name not in revision.systems(set_name)]:
            closing.append(f"{name} is not scored on {set_name} in: {', '.join(lacking)}.")
    hidden = [name for name in changed if name not in shown]
    if hidden and not system:
        closing.append(f"Other scores differ too; `--system NAME` shows those of: {', '.join(hidden)}.")
    closing += notes.on_translations([point.scored for sweep in sweeps for point in sweep.points])
    return sweeps, [*closing, *notes.edited_params(reports)]


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def sort_key(value: Any) -> tuple[float, str]:
    """Returns a key that sorts a setting's values: numbers by size, and then all others by their text."""
    return (value, "") if is_number(value) else (math.inf, notes.as_text(value))


def _check_has_scores(reports: Sequence[Revision], set_name: str, system: str | None) -> None:
    """Raises an error that names the choices, unless the system, or without one any system, has scores on the set."""
    names = dict.fromkeys(name for revision in reports for name in revision.metrics)
    if system is not None and system not in names:
        raise NmtError(f"There is no system named {system}. There is: {', '.join(names)}.")
    scored_sets = dict.fromkeys(
        name
        for revision in reports
        for name in revision.run.sets
        if (system in revision.systems(name) if system else revision.systems(name))
    )
    if set_name not in scored_sets:
        problem = f"{system} has no scores" if system else "No system has scores"
        raise NmtError(f"{problem} on {set_name}. --set may be: {', '.join(scored_sets) or 'none'}.")


def _group_by_text(revisions: Sequence[Revision], set_name: str) -> list[list[Revision]]:
    """Groups the revisions that have the same sentences under a set's name."""
    groups: list[list[Revision]] = []
    for revision in revisions:
        for group in groups:
            if same_set(group[0], revision, set_name):
                group.append(revision)
                break
        else:
            groups.append([revision])
    return groups


def _systems_that_changed(revisions: Sequence[Revision], set_name: str) -> list[str]:
    """Returns the systems whose BLEU is not the same in all revisions."""

    def bleu(system: str, revision: Revision) -> float | None:
        return revision.reported(system, set_name, "bleu") if system in revision.metrics else None

    names = dict.fromkeys(name for revision in revisions for name in revision.systems(set_name))
    return [name for name in names if len({bleu(name, revision) for revision in revisions}) > 1]


def _systems_to_show(revisions: Sequence[Revision], set_name: str, changed: list[str], metric: Metric) -> list[str]:
    """Returns each system whose own keys differ, and one typical system for the keys that several share."""

    def suitability(name: str) -> tuple[bool, int, bool, bool, float]:
        having = [revision for revision in revisions if name in revision.systems(set_name)]
        first = having[0]
        is_single_model = name not in first.run.params.get("ensembles", {})
        keys_that_affect_it = len(affecting(name, having))
        translates_as_written = first.direction(name, set_name) == first.run.sets[set_name].languages
        scores = (revision.reported(name, set_name, metric.name) for revision in having)
        best = max((metric.merit(score) for score in scores if score is not None), default=-math.inf)
        return is_single_model, keys_that_affect_it, name in changed, translates_as_written, best

    names = dict.fromkeys(name for revision in revisions for name in revision.systems(set_name))
    typical = max(names, key=suitability)
    owners = dict.fromkeys(owner or typical for owner in owners_of_changes(revisions))
    return [name for name in owners if name in names] or [typical]


def _comparable_points(
    system: str, set_name: str, revisions: Sequence[Revision], by_text: list[list[Revision]]
) -> dict[tuple[Languages, Sentences], list[Point]]:
    """Scores a system in each revision that has it, and groups the points by direction and by their sentences."""
    settings = _settings(system, [revision for revision in revisions if system in revision.systems(set_name)])
    groups: dict[tuple[Languages, Sentences], list[Point]] = {}
    for text_number, same_text in enumerate(by_text):
        peers = [revision for revision in same_text if revision in settings]
        for revision in peers:
            scored = ScoredSystem(revision, system, set_name, peers)
            sentences = text_number, scored.left_out
            groups.setdefault((scored.languages, sentences), []).append(Point(scored, settings[revision]))
    return groups


def _settings(system: str, revisions: Sequence[Revision]) -> dict[Revision, dict[str, Any]]:
    """Returns each revision's values of the settings that affect a system.

    A plot puts the first setting on its axis, so that is the one with the most values, and preferably a number.
    """
    columns = affecting(system, revisions)

    def precedence(key: str) -> tuple[int, bool]:
        return len(set(map(sort_key, columns[key]))), all(map(is_number, columns[key]))

    keys = sorted(columns, key=precedence, reverse=True)
    return {revision: {key: columns[key][index] for key in keys} for index, revision in enumerate(revisions)}


def _ordered(points: list[Point], best_by: Metric | None) -> list[Point]:
    """Sorts points by a metric if one is given, the best first, and otherwise by their settings."""

    def place(point: Point) -> tuple[float, list[tuple[float, str]]]:
        score = point.scored.score(best_by.name) if best_by else None
        rank = -best_by.merit(score) if best_by and score is not None else math.inf
        return rank, list(map(sort_key, point.settings.values()))

    return sorted(points, key=place)
