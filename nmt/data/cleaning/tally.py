"""Passing a split through the rules and the filters, and counting what happens."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from more_itertools import chunked

from nmt.base.text import Row
from nmt.console.progress import track
from nmt.data.cleaning.dropped import NoteDropped
from nmt.data.cleaning.filters import sizes_of
from nmt.data.cleaning.sieve import Filters
from nmt.data.cleaning.training_rules import Judge, count_words

REASONS = ("empty", "too_long", "in_val_or_test", "duplicate", "in_training", "in_test")  # counted even if 0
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
    listed_in: str = ""  # the file that has every dropped pair

    def sift(self, rows: Iterable[tuple[int, Row]], judge: Judge, filters: Filters, note: NoteDropped) -> Iterator[Row]:
        """Yields the numbered rows that have no blank side and no other fault. The others are counted and noted."""
        self.limits = {reason: is_noise.limits for reason, is_noise in filters.items()}
        self.dropped |= dict.fromkeys(filters, 0)
        grid = Counter[tuple[int, int, int]]()
        for numbered in chunked(track(rows, "Cleaning"), BATCH):
            batch = [row for _, row in numbered]
            reasons = [judge(row) if all(row[:2]) else "empty" for row in batch]
            for name, is_noise in filters.items():
                left = [index for index, reason in enumerate(reasons) if not reason]
                noisy = list(compress(left, is_noise([batch[index] for index in left])))
                grid.update(_places([batch[index] for index in noisy], kept=False))
                for index in noisy:
                    reasons[index] = name
            for (number, row), reason in zip(numbered, reasons, strict=True):
                if reason:
                    self._count_dropped(row, reason)
                    note(number, row, reason)
            kept = [row for row, reason in zip(batch, reasons, strict=True) if not reason]
            grid.update(_places(kept, kept=True))
            yield from kept
        self.grid = [[*place, count] for place, count in sorted(grid.items())]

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
        dropped = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in self.dropped.items() if count)
        return f"kept {self.kept:,}, dropped {dropped or 'none'}"


def _places(rows: list[Row], kept: bool) -> Iterator[tuple[int, int, int]]:
    source, target = STEPS * np.log2(sizes_of(rows)).T
    lengths, ratios = (np.round(steps).astype(int).tolist() for steps in (source, target - source))
    return zip(lengths, ratios, [int(kept)] * len(rows), strict=True)
