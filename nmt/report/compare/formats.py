"""Writes sweeps as text: a table for the terminal, CSV for a spreadsheet, or LaTeX for a paper."""

import csv
import io
from collections.abc import Sequence
from textwrap import fill
from typing import Any

from tabulate import tabulate

from nmt.base.text import inert_in_spreadsheets
from nmt.report.compare.notes import ABSENT, WIDTH, as_text
from nmt.report.compare.sweeps import Point, Sweep
from nmt.report.latex_layout import ESCAPES
from nmt.scoring.metrics import Metric

NAME_WIDTH = 24
CSV_COLUMNS = ("experiment", "system", "source_language", "target_language", "set", "set_version", "sentences", "seeds")


def as_table(sweep: Sweep) -> str:
    """Returns a table with a column for each setting. If that would be too wide, one column lists them all."""
    head = ["Experiment", *_score_titles(sweep)]
    rows = [[fill(point.scored.revision.name, NAME_WIDTH), *_score_cells(sweep, point)] for point in sweep.points]

    def with_columns(titles: list[str], cells: list[list[str]]) -> str:
        longer_rows = [row + more for row, more in zip(rows, cells, strict=True)]
        return tabulate(longer_rows, head + titles, disable_numparse=True)

    table = with_columns(sweep.keys, [_setting_cells(point) for point in sweep.points])
    if _width(table) > WIDTH and sweep.keys:
        room = max(NAME_WIDTH, WIDTH - _width(tabulate(rows, head, disable_numparse=True)) - 2)
        listed = [[fill(_settings_in_one_cell(point), room, break_on_hyphens=False)] for point in sweep.points]
        table = with_columns(["Parameters"], listed)
    return f"{sweep.title}\n{table}"


def as_csv(sweeps: Sequence[Sweep]) -> str:
    """Returns one table for all sweeps. Its scores can be compared where `set_version` and the languages are equal."""
    keys = list(dict.fromkeys(key for sweep in sweeps for key in sweep.keys))
    score_columns = [column for metric in sweeps[0].metrics for column in (metric.name, f"{metric.name}_interval")]
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_csv_cell, [*CSV_COLUMNS, *keys, *score_columns]))
    for sweep in sweeps:
        for point in sweep.points:
            scored, languages = point.scored, point.scored.languages
            row: list[Any] = [scored.revision.name, scored.system, languages.source, languages.target, scored.set_name]
            row += [sweep.version, scored.sentences or "", scored.seeds]
            row += [point.settings.get(key, "") for key in keys]
            for metric in sweep.metrics:
                numbers = scored.score(metric.name), scored.interval(metric.name)
                row += ["" if number is None else round(number, 4) for number in numbers]
            writer.writerow(map(_csv_cell, row))
    return stream.getvalue().removesuffix("\n")


def as_latex(sweep: Sweep) -> str:
    """Returns a booktabs table."""

    def row(*cells: str) -> str:
        return rf"{' & '.join(map(_latex_cell, cells))} \\"

    titles = _score_titles(sweep)
    alignment = "l" * (1 + len(sweep.keys)) + "r" * len(titles)
    lines = [
        r"% Needs \usepackage{booktabs}. After a score stands half the width of its 95% interval.",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        rf"\multicolumn{{{len(alignment)}}}{{l}}{{{_latex_cell(sweep.title)}}} \\",
        row("Experiment", *sweep.keys, *titles),
        r"\midrule",
        *(
            row(point.scored.revision.name, *_setting_cells(point), *_score_cells(sweep, point))
            for point in sweep.points
        ),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _score_titles(sweep: Sweep) -> list[str]:
    titles = [metric.title for metric in sweep.metrics]
    return [*titles, "Seeds"] if _has_seeds(sweep) else titles


def _score_cells(sweep: Sweep, point: Point) -> list[str]:
    cells = [_score_with_interval(point, metric) for metric in sweep.metrics]
    return [*cells, str(point.scored.seeds)] if _has_seeds(sweep) else cells


def _has_seeds(sweep: Sweep) -> bool:
    return any(point.scored.seeds > 1 for point in sweep.points)


def _score_with_interval(point: Point, metric: Metric) -> str:
    numbers = point.scored.score(metric.name), point.scored.interval(metric.name)
    return " ± ".join(metric.format(number) for number in numbers if number is not None) or ABSENT


def _setting_cells(point: Point) -> list[str]:
    return [as_text(value) for value in point.settings.values()]


def _settings_in_one_cell(point: Point) -> str:
    return "  ".join(f"{key}={as_text(value)}" for key, value in point.settings.items() if value != ABSENT)


def _width(table: str) -> int:
    return max(map(len, table.splitlines()))


def _csv_cell(value: Any) -> str:
    """Returns a value on one line, and such that a spreadsheet does not take a user's text for a formula."""
    text = "" if value == ABSENT else " ".join(as_text(value).split())
    return inert_in_spreadsheets(text) if isinstance(value, str) else text


def _latex_cell(text: str) -> str:
    return " ".join(text.split()).translate(ESCAPES).replace("±", r"$\pm$").replace("→", r"$\rightarrow$")
