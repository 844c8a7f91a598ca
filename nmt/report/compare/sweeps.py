"""A system's scores against its settings. A sweep holds one system on one set of sentences, so its scores compare."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.report.compare import notes
from nmt.report.compare.revisions import Revision, same_set
from nmt.report.compare.scored import Scored, shown_metrics
from nmt.report.compare.settings import bearing_on, owners
from nmt.scoring.metrics import Metric


@dataclass(frozen=True)
class Point:
    scored: Scored
    settings: dict[str, Any]  # those that bear on the system and differ between its revisions


@dataclass(frozen=True)
class Sweep:
    points: list[Point]
    metrics: list[Metric]  # the one that ranks first
    version: int  # from 1; sweeps that share it were scored on the same sentences

    @property
    def keys(self) -> list[str]:
        return list(self.points[0].settings)

    @property
    def title(self) -> str:
        first = self.points[0].scored
        return f"{first.label} on {first.set_name}{f', version {self.version}' * (self.version > 1)}"

    def notes(self) -> Iterator[str]:
        scored = [point.scored for point in self.points]
        if self.version > 1:
            yield (
                f"{self.title}: the data changed, or other rows of it are left out. "
                "These were scored on other sentences, so they are ranked apart."
            )
        for each in scored[1:]:
            yield from notes.changed_code(scored[0].revision, each.revision)
            yield from notes.changed_data(scored[0].revision, each.revision)
        yield from notes.on_figures(scored)


def sweep_systems(
    revisions: Sequence[Revision], set_name: str, system: str | None, metric: str | None
) -> tuple[list[Sweep], list[str]]:
    """The system's sweeps by setting, or else those of the systems that were swept, best first; and closing notes."""
    reports = [each for each in revisions if each.has_report]
    scoring = [each for each in reports if each.systems(set_name)]
    _check(reports, scoring, set_name, system)
    metrics, texts = shown_metrics(scoring, set_name, metric), _by_text(scoring, set_name)
    changed = list(dict.fromkeys(name for peers in texts for name in _changed(peers, set_name)))
    shown = [system] if system else _swept(scoring, set_name, changed, metrics[0])

    sweeps: list[Sweep] = []
    versions: dict[Languages, dict[object, int]] = {}
    for name in shown:
        settings = _settings(name, [each for each in scoring if name in each.systems(set_name)])
        groups: dict[tuple[Languages, object], list[Point]] = {}
        for text, peers in enumerate(texts):
            having = [each for each in peers if each in settings]
            for each in (Scored(revision, name, set_name, having) for revision in having):
                point = Point(each, settings[each.revision])
                groups.setdefault((each.languages, (text, each.left_out)), []).append(point)
        for (languages, sentences), points in groups.items():
            known = versions.setdefault(languages, {})
            version = known.setdefault(sentences, len(known) + 1)
            sweeps.append(Sweep(_ordered(points, None if system else metrics[0]), metrics, version))

    closing = [notes.no_report(each) for each in revisions if not each.has_report]
    for name in shown:
        if lacking := [each.name for each in reports if name not in each.systems(set_name)]:
            closing.append(f"{name} is not scored on {set_name} in: {', '.join(lacking)}.")
    if others := [name for name in changed if name not in shown and not system]:
        closing.append(f"Other scores differ too; `--system NAME` shows those of: {', '.join(others)}.")
    return sweeps, [*closing, *notes.on_translations([point.scored for each in sweeps for point in each.points])]


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def by_value(value: Any) -> tuple[float, str]:
    """A key that sorts numbers by size, and then words."""
    return (value, "") if is_number(value) else (math.inf, notes.as_text(value))


def _check(reports: Sequence[Revision], scoring: Sequence[Revision], set_name: str, system: str | None) -> None:
    names = dict.fromkeys(name for each in reports for name in each.metrics)
    if system is not None and system not in names:
        raise NmtError(f"There is no system named {system}. There is: {', '.join(names)}.")
    if not any(system in (None, *each.systems(set_name)) for each in scoring):
        sets = (name for each in reports for name in each.run.sets if system in (None, *each.systems(name)))
        others = ", ".join(dict.fromkeys(name for name in sets if name != set_name)) or "none"
        raise NmtError(
            f"{system or 'No system'} has {'no ' * bool(system)}scores on {set_name}. --set may be: {others}."
        )


def _changed(revisions: Sequence[Revision], set_name: str) -> list[str]:
    """The systems whose score is not the same everywhere."""

    def bleus(system: str) -> set[float | None]:
        return {each.reported(system, set_name, "bleu") if system in each.metrics else None for each in revisions}

    names = dict.fromkeys(name for each in revisions for name in each.systems(set_name))
    return [name for name in names if len(bleus(name)) > 1]


def _swept(revisions: Sequence[Revision], set_name: str, changed: list[str], metric: Metric) -> list[str]:
    """Each system whose own keys differ. For keys that several share, the best of the models that most of them move."""

    def claim(name: str) -> tuple[bool, int, bool, bool, float]:
        having = [each for each in revisions if name in each.systems(set_name)]
        scores = (each.reported(name, set_name, metric.name) for each in having)
        return (
            name not in having[0].run.params.get("ensembles", {}),
            len(bearing_on(name, having)),
            name in changed,
            having[0].direction(name, set_name) == having[0].run.sets[set_name].languages,
            max((metric.merit(score) for score in scores if score is not None), default=-math.inf),
        )

    names = dict.fromkeys(name for each in revisions for name in each.systems(set_name))
    best = max(names, key=claim)
    return [name for name in dict.fromkeys(name or best for name in owners(revisions)) if name in names] or [best]


def _by_text(revisions: Sequence[Revision], set_name: str) -> list[list[Revision]]:
    groups: list[list[Revision]] = []
    for each in revisions:
        if group := next((group for group in groups if same_set(group[0], each, set_name)), None):
            group.append(each)
        else:
            groups.append([each])
    return groups


def _settings(system: str, revisions: Sequence[Revision]) -> dict[Revision, dict[str, Any]]:
    """The setting with most values comes first, and of two such the one that is a number."""
    columns = bearing_on(system, revisions)

    def precedence(key: str) -> tuple[int, bool]:
        return len(set(map(by_value, columns[key]))), all(map(is_number, columns[key]))

    keys = sorted(columns, key=precedence, reverse=True)
    return {each: {key: columns[key][row] for key in keys} for row, each in enumerate(revisions)}


def _ordered(points: list[Point], best_by: Metric | None) -> list[Point]:
    def place(point: Point) -> tuple[float, list[tuple[float, str]]]:
        score = point.scored.score(best_by.name) if best_by else None
        rank = -best_by.merit(score) if best_by and score is not None else math.inf
        return rank, list(map(by_value, point.settings.values()))

    return sorted(points, key=place)
