"""Sweeps as a figure: score against setting, with a panel for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nmt.report.compare.notes import as_text
from nmt.report.compare.sweeps import Point, Sweep, by_value, is_number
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
    """The first setting runs along the axis, and each combination of the others is a line."""
    metric, (key, *others) = sweep.metrics[0], sweep.keys or ["Experiment"]

    def setting(point: Point) -> Any:
        return point.settings.get(key, point.scored.revision.name)

    ticks = {by_value(setting(point)): setting(point) for point in sweep.points}
    values = [ticks[each] for each in sorted(ticks)]
    numeric = all(map(is_number, values))
    places = dict(zip(sorted(ticks), values if numeric else range(len(values)), strict=True))
    lines: dict[str, list[Point]] = {}
    for point in sorted(sweep.points, key=lambda point: [by_value(point.settings[each]) for each in others]):
        lines.setdefault(", ".join(as_text(point.settings[each]) for each in others), []).append(point)

    for number, (label, points) in enumerate(lines.items()):
        points.sort(key=lambda point: by_value(setting(point)))
        aside = 0 if numeric else 0.3 * ((number + 0.5) / len(lines) - 0.5)  # so that their intervals do not overlap
        axes.errorbar(
            [places[by_value(setting(point))] + aside for point in points],
            np.array([point.scored.score(metric.name) for point in points], float),
            np.array([point.scored.interval(metric.name) for point in points], float),
            marker="o",
            linestyle="-" if numeric or others else "",
            elinewidth=1,
            capsize=2,
            label=label,
        )
    if numeric:
        _scale(axes, values)
    else:
        labels = list(map(as_text, values))
        slanted = {"rotation": 35, "ha": "right"} if max(map(len, labels)) * len(labels) > LABEL_ROOM else {}
        axes.set_xticks(range(len(labels)), labels, **slanted)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    better = " (lower is better)" * metric.lower_is_better
    axes.set(title=sweep.title, xlabel=key, ylabel=f"{metric.title}{better}, with its 95% interval")
    if others:
        axes.legend(axes.containers, list(lines), title=",\n".join(others), title_fontsize="small")


def _scale(axes: Any, values: list[float]) -> None:
    """`values` ascend. A 0 among values that span decades gets a place of its own."""
    least = next((value for value in values if value), 0)
    if 0 < least * LOG_SPAN <= values[-1]:
        if values[0]:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=least)
        axes.autoscale_view()
        axes.minorticks_off()
        if len(values) <= MOST_TICKS:
            axes.set_xticks(values, list(map(as_text, values)))
    else:
        axes.locator_params("x", integer=all(isinstance(value, int) for value in values))
