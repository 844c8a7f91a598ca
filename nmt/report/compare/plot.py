"""Plots score against setting, with a panel for each sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nmt.report.compare.notes import as_text
from nmt.report.compare.sweeps import Point, Sweep, is_number, sort_key
from nmt.report.figures import score_axis_label
from nmt.report.style import new_figure, style

LOG_SPAN = 20  # from this ratio of the greatest value to the least, a linear axis would crowd the small ones
MOST_TICKS = 8
LABEL_ROOM = 45  # characters that fit side by side under a panel


@style()
def sweep_figure(sweeps: Sequence[Sweep]) -> Figure:
    figure, panels = new_figure(len(sweeps), width=5.5, height=3.8)
    for axes, sweep in zip(np.atleast_1d(panels), sweeps, strict=True):
        _draw(axes, sweep)
    return figure


def _draw(axes: Any, sweep: Sweep) -> None:
    """Draws one sweep. Its first setting runs along the x axis, and each combination of the others is a line."""
    metric = sweep.metrics[0]
    x_key, *line_keys = sweep.keys or ["Experiment"]

    def x_value(point: Point) -> Any:
        return point.settings.get(x_key, point.scored.revision.name)

    # A value may be a list, which cannot be a dictionary's key, so values are looked up by their sort keys.
    distinct = {sort_key(x_value(point)): x_value(point) for point in sweep.points}
    values = sorted(distinct.values(), key=sort_key)
    numeric = all(map(is_number, values))
    positions = {sort_key(value): value if numeric else index for index, value in enumerate(values)}

    lines = _group_into_lines(sweep.points, line_keys)
    for index, (label, points) in enumerate(lines.items()):
        points.sort(key=lambda point: sort_key(x_value(point)))
        shift = 0 if numeric else 0.3 * ((index + 0.5) / len(lines) - 0.5)  # so that the error bars do not overlap
        axes.errorbar(
            [positions[sort_key(x_value(point))] + shift for point in points],
            np.array([point.scored.score(metric.name) for point in points], float),
            np.array([point.scored.interval(metric.name) for point in points], float),
            marker="o",
            linestyle="-" if numeric or line_keys else "",
            elinewidth=1,
            capsize=2,
            label=label,
        )
    if numeric:
        _numeric_axis(axes, values)
    else:
        _labelled_axis(axes, [as_text(value) for value in values])
    axes.set(title=sweep.title, xlabel=x_key, ylabel=score_axis_label(metric.title, metric))
    if line_keys:
        axes.legend(axes.containers, list(lines), title=",\n".join(line_keys), title_fontsize="small")


def _group_into_lines(points: Sequence[Point], keys: Sequence[str]) -> dict[str, list[Point]]:
    """Groups points by their values of these settings. Each group's key is its label in the legend."""
    lines: dict[str, list[Point]] = {}
    for point in sorted(points, key=lambda point: [sort_key(point.settings[key]) for key in keys]):
        label = ", ".join(as_text(point.settings[key]) for key in keys)
        lines.setdefault(label, []).append(point)
    return lines


def _numeric_axis(axes: Any, values: list[float]) -> None:
    """Scales the x axis for ascending values: logarithmically if they span decades, and then with a place for 0."""
    least = next((value for value in values if value != 0), 0)
    if 0 < least * LOG_SPAN <= values[-1]:
        if values[0] == 0:
            axes.set_xscale("symlog", linthresh=least)
        else:
            axes.set_xscale("log")
        axes.autoscale_view()
        axes.minorticks_off()
        if len(values) <= MOST_TICKS:
            axes.set_xticks(values, list(map(as_text, values)))
    else:
        axes.locator_params("x", integer=all(isinstance(value, int) for value in values))


def _labelled_axis(axes: Any, labels: list[str]) -> None:
    """Puts evenly spaced labels on the x axis, slanted if they would not fit side by side."""
    slant = {"rotation": 35, "ha": "right"} if max(map(len, labels)) * len(labels) > LABEL_ROOM else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.set_xlim(-0.5, len(labels) - 0.5)
