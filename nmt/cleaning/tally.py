"""Passing a split through the rules and the filters, and counting what happens."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from more_itertools import chunked

from nmt.base.text import Row
from nmt.cleaning.filters import sizes_of
from nmt.cleaning.rules import Judge, count_words
from nmt.cleaning.sieve import Filters
from nmt.console.progress import track

REASONS = ("empty", "too_long", "in_val_or_test", "duplicate", "in_training")  # the filters add theirs
EXAMPLES_PER_REASON = 3
EXAMPLE_CHARACTERS = 120
BATCH = 4096
STEPS = 6  # of the grid of lengths and ratios, to each doubling


@dataclass
class Tally:
    """What happened to one split: the data card's raw material."""

    kept: int = 0
    dropped: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REASONS, 0))
    examples: dict[str, list[list[str]]] = field(default_factory=dict)
    source_words: dict[int, int] = field(default_factory=dict)  # length: sentences of that length
    target_words: dict[int, int] = field(default_factory=dict)
    limits: dict[str, str] = field(default_factory=dict)  # of each filter, in words
    # For the pairs that reached the filters: the steps of length and of ratio, whether they were kept, and how many.
    grid: list[list[int]] = field(default_factory=list)

    def sift(self, rows: Iterable[Row], judge: Judge, filters: Filters | None = None) -> Iterator[Row]:
        """The rows that have no blank side and no other fault, counted as they pass."""
        filters = filters or {}
        self.limits = {reason: each.limits for reason, each in filters.items()}
        self.dropped |= dict.fromkeys(filters, 0)
        source_words, target_words, grid = Counter[int](), Counter[int](), Counter[tuple[int, int, int]]()
        for batch in chunked(track(rows, "Cleaning"), BATCH):
            kept = self._without(batch, [judge(row) if all(row[:2]) else "empty" for row in batch])
            for reason, is_noise in filters.items():
                noisy = is_noise(kept)
                grid.update(_places(list(compress(kept, noisy)), kept=False))
                kept = self._without(kept, [reason if each else None for each in noisy])
            self.kept += len(kept)
            grid.update(_places(kept, kept=True))
            source_words.update(count_words(row[0]) for row in kept)
            target_words.update(count_words(row[1]) for row in kept)
            yield from kept
        self.source_words, self.target_words = dict(sorted(source_words.items())), dict(sorted(target_words.items()))
        self.grid = [[*place, count] for place, count in sorted(grid.items())]

    def _without(self, rows: list[Row], reasons: list[str | None]) -> list[Row]:
        for row, reason in zip(compress(rows, reasons), filter(None, reasons), strict=True):
            self.dropped[reason] += 1
            if self.dropped[reason] <= EXAMPLES_PER_REASON:
                self.examples.setdefault(reason, []).append([side[:EXAMPLE_CHARACTERS] for side in row[:2]])
        return [row for row, reason in zip(rows, reasons, strict=True) if not reason]

    def __str__(self) -> str:
        dropped = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in self.dropped.items() if count)
        return f"kept {self.kept:,}, dropped {dropped or 'none'}"


def _places(rows: list[Row], kept: bool) -> Iterator[tuple[int, int, int]]:
    source, target = STEPS * np.log2(sizes_of(rows)).T
    lengths, ratios = (np.round(steps).astype(int).tolist() for steps in (source, target - source))
    return zip(lengths, ratios, [int(kept)] * len(rows), strict=True)
