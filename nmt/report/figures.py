"""Draws the figures. A `draw_` function fills the axes that it is given, and the others return a whole figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from nmt.report.style import COLOURS, INK, new_figure, style
from nmt.scoring.metrics import Metric
from nmt.scoring.verdicts import Side

Colours = Mapping[str, str]  # by system
Points = Sequence[Mapping[str, float]]  # a learning curve, with a point for each validation
AXIS_LABELS = {
    "step": "Updates",
    "minutes": "Minutes of training",
    "val_bleu": "Validation BLEU (greedy)",
    "val_loss": "Validation loss",
    "bleu": "BLEU",
    "ratio": "Length ratio",
}


def colours_for(names: Sequence[str]) -> dict[str, str]:
    return {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(names)}


def score_axis_label(name: str, metric: Metric) -> str:
    """Returns the label for an axis of scores with error bars."""
    if metric.lower_is_better:
        name += " (lower is better)"
    return f"{name}, with its 95% interval"


def draw_bars(
    axes: Any,
    values: Mapping[str, float],
    label: str,
    errors: Sequence[float] | None = None,
    colours: Colours | None = None,
    digits: int = 1,
) -> None:
    """Draws a horizontal bar for each named value, from the top down, with the value at its end."""
    fills = [colours[name] for name in values] if colours else None
    bars = axes.barh(
        list(values), list(values.values()), xerr=errors, color=fills, height=0.65, error_kw={"ecolor": INK, "lw": 1}
    )
    axes.bar_label(bars, fmt=f"%.{digits}f", padding=4)
    axes.margins(x=0.12)
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    axes.set_xlabel(label)


def curve_points(points: Points, x: str, y: str) -> list[tuple[float, float]]:
    """Returns two values of each point of a learning curve. `x` and `y` are keys of `AXIS_LABELS`."""
    return [(point["seconds"] / 60 if x == "minutes" else point[x], point[y]) for point in points]


def length_groups(rows: pd.DataFrame) -> tuple[list[str], str]:
    """Returns the labels of the groups and of their axis, given one system's rows of `by_source_length`."""
    groups = [f"{length}\n({sentences:,})" for length, sentences in zip(rows.length, rows.sentences, strict=True)]
    return groups, f"{rows.unit.iloc[0]} in the source (sentences)"


def draw_curves(axes: Any, curves: Mapping[str, Points], x: str, y: str, colours: Colours | None = None) -> None:
    """Draws each model's learning curve. `x` and `y` are keys of `AXIS_LABELS`."""
    for name, points in curves.items():
        colour = colours[name] if colours else None
        axes.plot(*zip(*curve_points(points, x, y), strict=True), marker="o", label=name, color=colour)
    axes.set(xlabel=AXIS_LABELS[x], ylabel=AXIS_LABELS[y])


def draw_by_length(axes: Any, frame: pd.DataFrame, column: str) -> None:
    """Draws a line for each system through one column of the table that `by_source_length` returns."""
    for name, rows in frame.groupby("system", sort=False):
        groups, label = length_groups(rows)
        axes.plot(groups, rows[column], marker="o", label=name)
        axes.set(xlabel=label, ylabel=AXIS_LABELS[column])


@style()
def score_bars(sides: Mapping[str, Side], label: str, colours: Colours | None = None) -> Figure:
    """Returns a bar chart of the systems' scores, with their 95% intervals."""
    figure, axes = new_figure(width=6.5, height=1 + 0.33 * len(sides))
    scores = {name: side.score for name, side in sides.items()}
    intervals = [side.interval for side in sides.values()]
    metric = next(iter(sides.values())).metric
    draw_bars(axes, scores, score_axis_label(label, metric), intervals, colours, metric.digits - 1)
    return figure


@style()
def learning_curves(curves: Mapping[str, Points], colours: Colours, title: str | None = None) -> Figure:
    """Returns two panels: the validation loss by update, and the validation BLEU by minute of training."""
    figure, (left, right) = new_figure(2)
    draw_curves(left, curves, "step", "val_loss", colours)
    draw_curves(right, curves, "minutes", "val_bleu", colours)
    figure.legend(left.lines, list(curves), loc="outside right upper", title=title)
    return figure


@style()
def heat_map(source: Sequence[str], target: Sequence[str], weights: Sequence[Sequence[float]]) -> Figure:
    """Returns a picture of one sentence's attention. `weights` is (tgt_len, src_len)."""
    figure, axes = new_figure(width=min(2 + 0.28 * len(source), 30), height=min(1.6 + 0.28 * len(target), 30))
    axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(len(source)), source, rotation=90)
    axes.set_yticks(range(len(target)), target)
    axes.xaxis.tick_top()
    axes.grid(visible=False)
    return figure
