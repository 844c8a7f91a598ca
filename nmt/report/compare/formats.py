"""Sweeps as text: for the terminal, a spreadsheet or a paper."""

import csv
import io
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import Any

from tabulate import tabulate

from nmt.base.text import inert_in_spreadsheets
from nmt.report.compare.notes import ABSENT, WIDTH, as_text
from nmt.report.compare.sweeps import Point, Sweep
from nmt.report.latex import ESCAPES
from nmt.scoring.metrics import Metric

NAME_WIDTH = 24


def as_table(sweep: Sweep) -> str:
    head, *rows = _figures(sweep)
    rows = [[fill(name, NAME_WIDTH), *cells] for name, *cells in rows]

    def drawn(titles: list[str], settings: list[list[str]]) -> str:
        cells = [row + each for row, each in zip(rows, settings, strict=True)]
        return tabulate(cells, head + titles, disable_numparse=True)

    table = drawn(sweep.keys, [_settings(point) for point in sweep.points])
    if _width(table) > WIDTH and sweep.keys:  # too many for a column each, so an experiment lists those that it has
        room = max(NAME_WIDTH, WIDTH - _width(drawn([], [[] for _ in rows])) - 2)
        listed = (
            "  ".join(f"{key}={as_text(value)}" for key, value in point.settings.items() if value != ABSENT)
            for point in sweep.points
        )
        table = drawn(["Parameters"], [[fill(each, room, break_on_hyphens=False)] for each in listed])
    return f"{sweep.title}\n{table}"


def as_csv(sweeps: Sequence[Sweep]) -> str:
    """One table for all. Scores compare where `set_version` and the languages are equal."""
    keys = list(dict.fromkeys(key for sweep in sweeps for key in sweep.keys))
    scores = [(metric.name, f"{metric.name}_interval") for metric in sweeps[0].metrics]
    what = ["experiment", "system", "source_language", "target_language", "set", "set_version", "sentences", "seeds"]
    writer = csv.writer(stream := io.StringIO(), lineterminator="\n")
    writer.writerow(map(_inert, [*what, *keys, *(title for pair in scores for title in pair)]))
    for sweep in sweeps:
        for point in sweep.points:
            each, languages = point.scored, point.scored.languages
            row: list[Any] = [each.revision.name, each.system, languages.source, languages.target, each.set_name]
            row += [sweep.version, each.sentences or "", each.seeds]
            row += (point.settings.get(key, "") for key in keys)
            figures = (find(metric.name) for metric in sweep.metrics for find in (each.score, each.interval))
            writer.writerow(map(_inert, [*row, *("" if figure is None else round(figure, 4) for figure in figures)]))
    return stream.getvalue().removesuffix("\n")


def as_latex(sweep: Sweep) -> str:
    return "\n".join(_latex_lines(sweep))


def _latex_lines(sweep: Sweep) -> Iterator[str]:
    def row(cells: list[str]) -> str:
        return rf"{' & '.join(map(_escaped, cells))} \\"

    (name, *titles), *rows = _figures(sweep)
    yield r"% Needs \usepackage{booktabs}. After a score stands half the width of its 95% interval."
    yield rf"\begin{{tabular}}{{{'l' * (1 + len(sweep.keys))}{'r' * len(titles)}}}"
    yield r"\toprule"
    yield rf"\multicolumn{{{1 + len(sweep.keys) + len(titles)}}}{{l}}{{{_escaped(sweep.title)}}} \\"
    yield row([name, *sweep.keys, *titles])
    yield r"\midrule"
    for point, (name, *cells) in zip(sweep.points, rows, strict=True):
        yield row([name, *_settings(point), *cells])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _figures(sweep: Sweep) -> list[list[str]]:
    """The titles, then each experiment's name and scores."""

    def cell(point: Point, metric: Metric) -> str:
        figures = point.scored.score(metric.name), point.scored.interval(metric.name)
        return " ± ".join(f"{each:.{metric.digits}f}" for each in figures if each is not None) or ABSENT

    seeded = any(point.scored.seeds > 1 for point in sweep.points)
    return [["Experiment", *(metric.title for metric in sweep.metrics), *["Seeds"] * seeded]] + [
        [
            point.scored.revision.name,
            *(cell(point, each) for each in sweep.metrics),
            *[str(point.scored.seeds)] * seeded,
        ]
        for point in sweep.points
    ]


def _settings(point: Point) -> list[str]:
    return list(map(as_text, point.settings.values()))


def _width(table: str) -> int:
    return max(map(len, table.splitlines()))


def _inert(value: Any) -> str:
    text = "" if value == ABSENT else " ".join(as_text(value).split())
    return inert_in_spreadsheets(text) if isinstance(value, str) else text


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(ESCAPES).replace("±", r"$\pm$").replace("→", r"$\rightarrow$")
