"""The data card: where each text came from, its sizes and lengths, and what cleaning dropped and why."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nmt.report.inputs import Text
from nmt.report.rendering import render
from nmt.report.results import Results
from nmt.report.wording import seen

REASONS = {
    "empty": "A side is blank",
    "too_long": "A side is too long",
    "in_val_or_test": "A side is in a val or test split",
    "in_training": "Drawn for val or test, but the corpus trains on it",
    "duplicate": "The pair came before",
}


def data_card(results: Results, summary: dict[str, Any]) -> str:
    return render("data.md", **summary, **card_values(results))


def card_values(results: Results) -> dict[str, Any]:
    """For data.md, and for its section of the page."""
    overlaps = {ranking.task.name: seen(results, ranking) for ranking in results.directions()[0]}
    texts = [
        _described(text) | {"seen": "" if text.tallies else overlaps[text.name]} for text in results.experiment.texts
    ]
    return {"texts": texts, "padding": results.experiment.padding}


def _described(text: Text) -> dict[str, Any]:
    lengths = {
        split: {
            "Pairs": f"{tally.kept:,}",
            "Source words": _lengths(tally.source_words),
            "Target words": _lengths(tally.target_words),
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
        "dropped": pd.DataFrame(dropped).rename_axis("Dropped by cleaning"),
        "examples": [
            (REASONS[reason], *pair[:2])
            for tally in text.tallies.values()
            for reason, pairs in tally.examples.items()
            for pair in pairs
        ],
    }


def _lengths(histogram: Mapping[int, int]) -> str:
    if not histogram:
        return ""
    lengths, counts = np.array(list(histogram)), np.array(list(histogram.values()))
    median, high = np.quantile(lengths, [0.5, 0.95], weights=counts, method="inverted_cdf")
    return f"{np.average(lengths, weights=counts):.1f} / {median} / {high} / {lengths.max()}"
