"""The data card: sizes, lengths, and what cleaning dropped and why."""

from typing import Any

import numpy as np
import pandas as pd

from nmt.base import layout
from nmt.base.files import read_json
from nmt.report.rendering import render

REASONS = {
    "empty": "A side is blank",
    "too_long": "A side is too long",
    "in_val_or_test": "The source is in val or test",
    "duplicate": "The pair came before",
    "in_training": "The corpus trains on it",
}


def data_card(summary: dict[str, Any]) -> str:
    tallies = read_json(layout.CLEANING)
    sizes = {
        split: {
            "Pairs": f"{tally['kept']:,}",
            "Source words": _lengths(tally["source_words"]),
            "Target words": _lengths(tally["target_words"]),
        }
        for split, tally in tallies.items()
    }
    dropped = {
        split: {REASONS[reason]: f"{count:,}" for reason, count in tally["dropped"].items()}
        for split, tally in tallies.items()
    }
    return render(
        "data.md",
        **summary,
        sizes=pd.DataFrame(sizes).T.rename_axis("Split"),
        dropped=pd.DataFrame(dropped).rename_axis("Reason"),
        examples=[
            (REASONS[reason], *pair)
            for tally in tallies.values()
            for reason, pairs in tally["examples"].items()
            for pair in pairs
        ],
        padding=read_json(layout.BATCHES / "padding.json"),
    )


def _lengths(histogram: dict[str, int]) -> str:
    lengths, counts = np.array([int(length) for length in histogram]), np.array(list(histogram.values()))
    median, high = np.quantile(lengths, [0.5, 0.95], weights=counts, method="inverted_cdf")
    return f"{np.average(lengths, weights=counts):.1f} / {median} / {high} / {lengths.max()}"
