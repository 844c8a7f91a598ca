"""Lays out the page's small charts, which the macro `svg` of templates/parts.html draws.

They are not drawn by matplotlib, which takes a tenth of a second for each, as a page has two for every set.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

# In pixels: as wide as a phone's screen, so that the text is not scaled down there.
WIDTH, HEIGHT = 320, 250
LEFT, RIGHT, TOP, BOTTOM = 56, 304, 10, 194  # the edges of the area that holds the data
DOT_RADIUS = 2.5
MOST_DOTS = 30  # a line through more points has no dots

Point = tuple[float, float]


class Dot(NamedTuple):
    """A point of a chart, in pixels."""

    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Axis:
    """One axis of a chart, which turns values into pixels."""

    label: str
    ticks: dict[float, str]  # by value; a line feed breaks a label
    values: Point  # the lowest and the highest
    pixels: Point  # where those two are drawn

    def pixel(self, value: float) -> float:
        (low, high), (start, end) = self.values, self.pixels
        return round(start + (end - start) * (value - low) / (high - low), 1)


@dataclass(frozen=True)
class Chart:
    """Two axes, and the dots of each series."""

    x: Axis
    y: Axis
    series: dict[str, list[Dot]]
    joined: bool  # whether a line runs through each series
    size: Point = (WIDTH, HEIGHT)


def line_chart(
    series: Mapping[str, Sequence[Point]], x_label: str, y_label: str, categories: Sequence[str] = ()
) -> Chart:
    """Returns a chart with a line for each system. With `categories`, each x is a place among those labels."""
    series = {name: [(x, y) for x, y in points if math.isfinite(y)] for name, points in series.items()}
    all_points = [point for points in series.values() for point in points]
    if categories:
        x_axis = Axis(x_label, dict(enumerate(categories)), (-0.4, len(categories) - 0.6), (LEFT, RIGHT))
    else:
        x_axis = _linear_axis(x_label, [0, *(x for x, _ in all_points)], (LEFT, RIGHT))
    y_axis = _linear_axis(y_label, [y for _, y in all_points], (BOTTOM, TOP))
    dots = {
        name: [Dot(x_axis.pixel(x), y_axis.pixel(y), DOT_RADIUS if len(points) <= MOST_DOTS else 0) for x, y in points]
        for name, points in series.items()
    }
    return Chart(x_axis, y_axis, dots, joined=True)


def scatter_chart(series: Mapping[str, Sequence[tuple[float, float, float]]], x_label: str, y_label: str) -> Chart:
    """Returns a chart of dots on logarithmic axes. Each dot is given as its x, its y and its radius in pixels."""
    all_dots = [dot for dots in series.values() for dot in dots]
    x_axis = _logarithmic_axis(x_label, [x for x, _, _ in all_dots], (LEFT, RIGHT))
    y_axis = _logarithmic_axis(y_label, [y for _, y, _ in all_dots], (BOTTOM, TOP))
    placed = {
        name: [Dot(x_axis.pixel(math.log2(x)), y_axis.pixel(math.log2(y)), round(radius, 1)) for x, y, radius in dots]
        for name, dots in series.items()
    }
    return Chart(x_axis, y_axis, placed, joined=False)


def _linear_axis(label: str, values: Sequence[float], pixels: Point) -> Axis:
    ticks = _round_values(values)
    return Axis(label, {tick: f"{tick:,.10g}" for tick in ticks}, (ticks[0], ticks[-1]), pixels)


def _logarithmic_axis(label: str, values: Sequence[float], pixels: Point) -> Axis:
    """Returns an axis whose values are exponents of two."""
    exponents = _round_values(list(map(math.log2, values)), whole=True)
    ticks = {power: f"{2**power:,.0f}" if power >= 0 else f"1/{2**-power:,.0f}" for power in exponents}
    return Axis(label, ticks, (exponents[0], exponents[-1]), pixels)


def _round_values(values: Sequence[float], whole: bool = False) -> list[float]:
    """Returns a few evenly spaced round numbers that enclose the values."""
    low, high = min(values, default=0), max(values, default=0)
    if math.isclose(low, high):
        high = low + 1
    locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole)
    return [round(float(tick), 10) + 0.0 for tick in locator.tick_values(low, high)]  # adding 0 turns -0 into 0
