"""Passes a split through the rules and the filters, and counts what is kept and what is dropped."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, repeat

import numpy as np
from more_itertools import chunked

from nmt.base.text import Row
from nmt.console.progress import track
from nmt.data.cleaning.dropped import REASONS, ListDropped
from nmt.data.cleaning.filters import Filters, sizes_of
from nmt.data.cleaning.rules import Rules, count_words

ALWAYS_COUNTED = ("empty", "too_long", "in_val_or_test", "duplicate", "in_training", "in_test")  # even if 0
EXAMPLES_PER_REASON = 3
EXAMPLE_CHARACTERS = 120
BATCH = 4096  # pairs that a filter is given at once
STEPS = 6  # cells of `Tally.grid` for each doubling of a length or a ratio


@dataclass
class Tally:
    """The counts of what cleaning did to one split. They are stored, and the report's data card shows them."""

    kept: int = 0
    dropped: dict[str, int] = field(default_factory=lambda: dict.fromkeys(ALWAYS_COUNTED, 0))  # by reason
    examples: dict[str, list[list[str]]] = field(default_factory=dict)  # the first dropped pairs, by reason
    source_words: dict[int, int] = field(default_factory=dict)  # the number of sentences of each length
    target_words: dict[int, int] = field(default_factory=dict)
    limits: dict[str, str] = field(default_factory=dict)  # of each filter, in words
    # A histogram of the pairs that reached the filters, by the source's length and the ratio of the two lengths. Each
    # entry is [cell of the length, cell of the ratio, 1 if kept or else 0, number of pairs].
    grid: list[list[int]] = field(default_factory=list)
    listed_in: str = ""  # the file that has every dropped pair
    warnings: list[str] = field(default_factory=list)  # that cleaning gave, which the report repeats

    def clean(
        self, numbered_rows: Iterable[tuple[int, Row]], rules: Rules, filters: Filters, list_dropped: ListDropped
    ) -> Iterator[Row]:
        """Yields the rows that have no blank side and pass the rules and the filters. The others are counted."""
        self.limits = {name: noise_filter.limits for name, noise_filter in filters.items()}
        self.dropped |= dict.fromkeys(filters, 0)
        grid = Counter[tuple[int, int, int]]()
        for batch in chunked(track(numbered_rows, "Cleaning", unit="pairs"), BATCH):
            rows = [row for _, row in batch]
            reasons = _reasons_to_drop(rows, rules, filters)
            kept, filtered_out = [], []
            for (number, row), reason in zip(batch, reasons, strict=True):
                if reason is None:
                    kept.append(row)
                    continue
                self._count_dropped(row, reason)
                list_dropped(number, row, reason)
                if reason in filters:
                    filtered_out.append(row)
            grid.update(_grid_cells(filtered_out, kept=False))
            grid.update(_grid_cells(kept, kept=True))
            yield from kept
        self.grid = [[*cell, count] for cell, count in sorted(grid.items())]

    def count_kept(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yields the rows that stay, counting them and their lengths as they pass."""
        source_words, target_words = Counter[int](), Counter[int]()
        for row in rows:
            source_words[count_words(row[0])] += 1
            target_words[count_words(row[1])] += 1
            yield row
        self.kept = source_words.total()
        self.source_words, self.target_words = dict(sorted(source_words.items())), dict(sorted(target_words.items()))

    def _count_dropped(self, row: Row, reason: str) -> None:
        self.dropped[reason] = self.dropped.get(reason, 0) + 1
        if self.dropped[reason] <= EXAMPLES_PER_REASON:
            self.examples.setdefault(reason, []).append([side[:EXAMPLE_CHARACTERS] for side in row[:2]])

    def __str__(self) -> str:
        reasons = "; ".join(f"{REASONS[reason].lower()}: {count:,}" for reason, count in self.dropped.items() if count)
        if not reasons:
            return f"kept {self.kept:,}, dropped none"
        return f"kept {self.kept:,}, dropped {sum(self.dropped.values()):,} ({reasons})"


def _reasons_to_drop(rows: list[Row], rules: Rules, filters: Filters) -> list[str | None]:
    """Returns the first reason to drop each row, or None. A filter sees only the rows that are still kept."""
    reasons = [rules(row) if all(row[:2]) else "empty" for row in rows]
    for name, noise_filter in filters.items():
        still_kept = [index for index, reason in enumerate(reasons) if reason is None]
        is_noise = noise_filter([rows[index] for index in still_kept])
        for index in compress(still_kept, is_noise):
            reasons[index] = name
    return reasons


def _grid_cells(rows: list[Row], kept: bool) -> Iterator[tuple[int, int, int]]:
    """Yields the cell of `Tally.grid` that each row falls into."""
    source, target = STEPS * np.log2(sizes_of(rows)).T
    lengths, ratios = (np.round(steps).astype(int).tolist() for steps in (source, target - source))
    return zip(lengths, ratios, repeat(int(kept)), strict=False)
