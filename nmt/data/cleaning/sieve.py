"""The filters that `clean.filters` names, fitted to one text."""

import heapq
import random
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from nmt.base.text import Languages, Row
from nmt.data.cleaning.filters import Copies, CutOff, Filter, Language, Loops, Numbers, Ratio
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.cleaning.word_filter import Words

T = TypeVar("T")
Filters = dict[str, Filter]  # by the reason that each gives, in the order in which they are asked

FILTERS: dict[str, Callable[[Sequence[Row], Languages], Filter]] = {
    "copies": Copies,
    "ratio": Ratio,
    "numbers": Numbers,
    "language": Language,
    "words": Words,
}
SAMPLE = 10_000


def fit(settings: CleanSettings, pairs: Iterable[Row], languages: Languages) -> Filters:
    """The limits come from a sample of `pairs`, without repeats, over-long ones and what an earlier filter drops."""
    filters: Filters = {}
    if settings.filters:
        drawn = dict.fromkeys(sample(pairs, SAMPLE))
        chosen = [pair for pair in drawn if all(pair) and max(map(len, pair)) <= settings.max_characters]
        for name in filter(settings.filters.__contains__, FILTERS):
            filters[name] = FILTERS[name](chosen, languages)
            chosen = [pair for pair, noisy in zip(chosen, filters[name](chosen), strict=True) if not noisy]
    return filters


def for_synthetic(filters: Filters, cut_off: Iterable[Row]) -> Filters:
    """A model has two faults of its own. With no filters, everything is kept."""
    own: Filters = {"loops": Loops(), "cut_off": CutOff(cut_off)}
    return own | filters if filters else {}


def sample(items: Iterable[T], size: int) -> list[T]:
    """From anywhere in a stream, and the same each time."""
    draw = random.Random(0).random
    return heapq.nsmallest(size, items, key=lambda _: draw())
