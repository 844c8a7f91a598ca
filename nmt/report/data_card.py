"""Builds the data card: where each text came from, its sizes and lengths, and what cleaning dropped and why."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nmt.data.cleaning.dropped import REASONS
from nmt.data.cleaning.tally import STEPS
from nmt.report.charts import Chart, scatter_chart
from nmt.report.inputs import Text
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.style import COLOURS, new_figure, style
from nmt.report.wording import seen_in_training

PAIR_COLOURS = {"kept": COLOURS[0], "filtered out": COLOURS[3]}
LENGTH_LABEL, RATIO_LABEL = "Bytes in the source", "Target's length over source's"


def data_card(results: Results, summary: dict[str, Any]) -> str:
    """Returns the text of data.md."""
    return render("data.md", **summary, **card_values(results))


def card_values(results: Results) -> dict[str, Any]:
    """Returns what the data card's templates need: data.md, and data.html for its section of the page."""
    overlaps = {ranking.task.name: seen_in_training(results, ranking) for ranking in results.as_written}
    entries = []
    for text in results.experiment.texts:
        # Only a set of `tests` is not cleaned, so only that can overlap with the training data.
        entries.append(_describe(text) | {"seen": "" if text.tallies else overlaps[text.name]})
    return {"texts": entries, "padding": results.experiment.padding}


def length_figure_name(text: Text) -> str:
    """Returns the name of a text's figure in figures/, or an empty string if it has no training pairs to show."""
    if not ("train" in text.tallies and text.tallies["train"].grid):
        return ""
    return "lengths" if text.role == "corpus" else f"lengths-{text.name}"


@style()
def length_figure(text: Text) -> Figure:
    """Plots the kept and the dropped training pairs by length and length ratio. More pairs make a larger dot."""
    figure, axes = new_figure()
    figure.set_layout_engine(None)  # its labels always take the same room, and measuring them is slow
    figure.subplots_adjust(left=0.16, right=0.97, bottom=0.14, top=0.9)
    for label, (x, y, counts, radii) in _pairs_by_length(text).items():
        legend = f"{counts.sum():,} {label}"
        axes.scatter(x, y, 4 * radii**2, PAIR_COLOURS[label], alpha=0.7, linewidths=0, label=legend)
    axes.loglog(base=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set(xlabel=LENGTH_LABEL, ylabel=RATIO_LABEL)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def length_chart(text: Text) -> Chart:
    """Returns the same plot as `length_figure`, for the page."""
    dots = {label: list(zip(x, y, radii, strict=True)) for label, (x, y, _, radii) in _pairs_by_length(text).items()}
    return scatter_chart(dots, LENGTH_LABEL, RATIO_LABEL)


def _pairs_by_length(text: Text) -> dict[str, tuple[Any, Any, Any, Any]]:
    """Returns, for the kept and the dropped pairs, each dot's length, length ratio, number of pairs and radius."""
    lengths, ratios, kept, counts = np.array(text.tallies["train"].grid).T
    x, y = 2 ** (lengths / STEPS), 2 ** (ratios / STEPS)  # the grid is logarithmic
    radii = np.sqrt(0.5 + 9 * np.sqrt(counts / counts.max()))
    groups = zip(PAIR_COLOURS, (kept == 1, kept == 0), strict=True)
    return {label: (x[rows], y[rows], counts[rows], radii[rows]) for label, rows in groups}


def _describe(text: Text) -> dict[str, Any]:
    """Returns the tables and examples of one text's entry."""
    lengths = {
        split: {
            "Pairs": f"{tally.kept:,}",
            "Source words": _length_summary(tally.source_words),
            "Target words": _length_summary(tally.target_words),
        }
        for split, tally in text.tallies.items()
    }
    dropped = {
        split: {REASONS[reason]: f"{count:,}" for reason, count in tally.dropped.items()}
        for split, tally in text.tallies.items()
    }
    return {
        "text": text,
        "lengths": pd.DataFrame(lengths).T.rename_axis("Split"),
        "dropped": pd.DataFrame(dropped).fillna("").rename_axis("Dropped by cleaning"),
        "limits": {REASONS[reason]: words for tally in text.tallies.values() for reason, words in tally.limits.items()},
        "listed_in": next((tally.listed_in for tally in text.tallies.values()), ""),
        "picture": length_figure_name(text),
        "examples": [
            (REASONS[reason], source, target)
            for tally in text.tallies.values()
            for reason, rows in tally.examples.items()
            for source, target, *_ in rows
        ],
    }


def _length_summary(histogram: Mapping[int, int]) -> str:
    """Returns "mean / median / 95th percentile / longest", given the number of sentences of each length."""
    if not histogram:
        return ""
    lengths, counts = np.array(list(histogram)), np.array(list(histogram.values()))
    median, high = np.quantile(lengths, [0.5, 0.95], weights=counts, method="inverted_cdf")
    return f"{np.average(lengths, weights=counts):.1f} / {median} / {high} / {lengths.max()}"
