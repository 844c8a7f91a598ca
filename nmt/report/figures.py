"""The figures, each from plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from nmt.report.style import COLOURS, INK, new_figure, style

Colours = Mapping[str, str]
Points = Sequence[Mapping[str, float]]
LABELS = {
    "step": "Updates",
    "minutes": "Minutes of training",
    "val_bleu": "Validation BLEU (greedy)",
    "val_loss": "Validation loss",
    "bleu": "BLEU",
    "ratio": "Length ratio",
}


def colours_for(names: Sequence[str]) -> dict[str, str]:
    return {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(names)}


def draw_bars(
    axes: Any,
    values: Mapping[str, float],
    label: str,
    errors: Sequence[float] | None = None,
    colours: Colours | None = None,
) -> None:
    fills = [colours[name] for name in values] if colours else None
    bars = axes.barh(
        list(values), list(values.values()), xerr=errors, color=fills, height=0.65, error_kw={"ecolor": INK, "lw": 1}
    )
    axes.bar_label(bars, fmt="%.1f", padding=4)
    axes.margins(x=0.12)
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    axes.set_xlabel(label)


def draw_curves(axes: Any, curves: Mapping[str, Points], x: str, y: str, colours: Colours | None = None) -> None:
    for name, points in curves.items():
        frame = pd.DataFrame(points).assign(minutes=lambda each: each.seconds / 60)
        axes.plot(frame[x], frame[y], marker="o", label=name, color=colours[name] if colours else None)
    axes.set(xlabel=LABELS[x], ylabel=LABELS[y])
    axes.legend()


@style()
def bleu_bars(table: pd.DataFrame, colours: Colours) -> Figure:
    figure, axes = new_figure(width=6.5, height=1 + 0.33 * len(table))
    draw_bars(axes, table.bleu.to_dict(), "Test BLEU, with its 95% interval", table.bleu_interval, colours)
    return figure


@style()
def learning_curves(curves: Mapping[str, Points], panels: Sequence[tuple[str, str]], colours: Colours) -> Figure:
    figure, _ = new_figure(len(panels))
    for axes, (x, y) in zip(figure.axes, panels, strict=True):
        draw_curves(axes, curves, x, y, colours)
    return figure


@style()
def by_length(frame: pd.DataFrame, column: str, colours: Colours) -> Figure:
    figure, axes = new_figure()
    for name, rows in frame.groupby("system", sort=False):
        axes.plot(rows.words, rows[column], marker="o", label=name, color=colours[str(name)])
    axes.set(xlabel="Words in the source", ylabel=LABELS[column])
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handlelength=1.2)
    return figure


@style()
def quality_against_speed(table: pd.DataFrame, colours: Colours) -> Figure:
    figure, axes = new_figure()
    for name, row in table.dropna(subset="sentences_per_second").iterrows():
        axes.scatter(row.sentences_per_second, row.bleu, s=45, label=name, color=colours[str(name)])
    axes.set(xlabel="Sentences per second", ylabel="BLEU", xlim=(0, None))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handletextpad=0.1)
    return figure


@style()
def heat_map(source: Sequence[str], target: Sequence[str], weights: Sequence[Sequence[float]]) -> Figure:
    figure, axes = new_figure(width=min(2 + 0.28 * len(source), 30), height=min(1.6 + 0.28 * len(target), 30))
    axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(len(source)), source, rotation=90)
    axes.set_yticks(range(len(target)), target)
    axes.xaxis.tick_top()
    axes.grid(visible=False)
    return figure
