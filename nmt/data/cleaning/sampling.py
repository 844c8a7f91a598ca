"""Takes the samples of a corpus from which cleaning learns what is usual in it."""

import heapq
import random
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")
SAMPLE_SIZE = 10_000  # pairs


def take_sample(items: Iterable[T], size: int = SAMPLE_SIZE) -> list[T]:
    """Returns a uniform sample of a stream, the same each time: the items that draw the lowest random numbers."""
    draw = random.Random(0).random
    return heapq.nsmallest(size, items, key=lambda _: draw())
