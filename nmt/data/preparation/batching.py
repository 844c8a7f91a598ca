"""Token ids in flat, memory-mapped arrays, and their grouping into minibatches."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray
from pydantic import PositiveInt

from nmt.base.settings import OrAuto, Settings
from nmt.base.text import Pair
from nmt.console.progress import track
from nmt.data.preparation.tokenizer import SpecialTokens, Tokenizer

Ints = NDArray[np.integer[Any]]
SIDES = ("source", "target")
SMALLEST_BATCH, LARGEST_BATCH = 512, 8192  # tokens, for `batch.tokens: auto`


class BatchSettings(Settings):
    tokens: Annotated[PositiveInt | Literal["auto"], OrAuto] = 2048
    sort: bool = True

    def tokens_for(self, tokens_per_epoch: float) -> int:
        """The size of a minibatch. `auto` is the power of two that is nearest to 4 × √tokens_per_epoch."""
        if self.tokens != "auto":
            return self.tokens
        return min(max(2 ** round(math.log2(4 * math.sqrt(tokens_per_epoch))), SMALLEST_BATCH), LARGEST_BATCH)


@dataclass(frozen=True)
class Sentences:
    """Sentences laid end to end, each closed by the end token."""

    tokens: Ints  # (all tokens,)
    lengths: Ints  # (sentences,), the end token included
    starts: Ints  # (sentences,)
    special: SpecialTokens

    @classmethod
    def of(cls, tokens: Ints, lengths: Ints, special: SpecialTokens) -> "Sentences":
        return cls(tokens, lengths, np.cumsum(lengths) - lengths, special)

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]], special: SpecialTokens) -> "Sentences":
        tokens = np.fromiter(chain.from_iterable((*row, special.end) for row in rows), "<i4")
        return cls.of(tokens, np.array([len(row) + 1 for row in rows], "<i4"), special)

    def take(self, rows: Ints) -> "Sentences":
        return Sentences(self.tokens, self.lengths[rows], self.starts[rows], self.special)

    def padded(self, rows: Ints) -> Ints:
        """The chosen sentences as (rows, longest), padded on the right."""
        columns = np.arange(self.lengths[rows].max())
        tokens = self.tokens.take(self.starts[rows, None] + columns, mode="clip")
        return np.where(columns < self.lengths[rows, None], tokens, self.special.pad).astype(np.int64)


@dataclass(frozen=True)
class TokenPairs:
    source: Sentences
    target: Sentences
    directions: Ints | None = None  # (pairs,), each pair's place among a model's directions, if it has several

    @classmethod
    def from_lists(
        cls, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], special: SpecialTokens
    ) -> "TokenPairs":
        return cls(Sentences.from_lists(sources, special), Sentences.from_lists(targets, special))

    @classmethod
    def open(cls, folder: Path, special: SpecialTokens) -> "TokenPairs":
        def side(name: str) -> Sentences:
            tokens = np.memmap(folder / f"{name}.tokens", "<i4", "r")
            return Sentences.of(tokens, np.fromfile(folder / f"{name}.lengths", "<i4"), special)

        return cls(side("source"), side("target"))

    def __len__(self) -> int:
        return len(self.source.lengths)

    def count_tokens(self) -> int:
        """The amount of text, counting the longer side of each pair, as a minibatch's size does."""
        return int(np.maximum(self.source.lengths, self.target.lengths).sum())

    def take(self, rows: Ints) -> "TokenPairs":
        """A view of these pairs, in this order; none of their tokens is copied."""
        directions = None if self.directions is None else self.directions[rows]
        return TokenPairs(self.source.take(rows), self.target.take(rows), directions)

    def in_direction(self, place: int) -> "TokenPairs":
        return self if self.directions is None else self.take(np.flatnonzero(self.directions == place))

    def length_counts(self) -> dict[int, dict[int, int]]:
        """How many pairs have each source length and target length, end tokens not counted."""
        base = int(self.target.lengths.max())
        keys, numbers = np.unique(
            (self.source.lengths.astype(np.int64) - 1) * base + self.target.lengths - 1, return_counts=True
        )
        counts: dict[int, dict[int, int]] = {}
        for key, number in zip(keys.tolist(), numbers.tolist(), strict=True):
            counts.setdefault(key // base, {})[key % base] = number
        return counts


def write_tokens(pairs: Iterable[Pair], vocab: Tokenizer, folder: Path) -> int:
    """Add pairs to the files that `TokenPairs.open` maps, and return their number."""
    count = 0
    for chunk in chunked(track(pairs, "Encoding"), 10_000):
        count += len(chunk)
        for name, lines, encode in zip(
            SIDES, zip(*chunk, strict=True), (vocab.encode, vocab.encode_targets), strict=True
        ):
            sentences = Sentences.from_lists(encode(lines), vocab.special)
            with (folder / f"{name}.tokens").open("ab") as tokens, (folder / f"{name}.lengths").open("ab") as lengths:
                tokens.write(sentences.tokens.tobytes())
                lengths.write(sentences.lengths.tobytes())
    return count


@dataclass(frozen=True)
class Batches:
    """Batch `i` holds the pairs `order[bounds[i]:bounds[i + 1]]`."""

    order: Ints
    bounds: Ints

    @classmethod
    def open(cls, folder: Path) -> "Batches":
        return cls(np.load(folder / "order.npy", mmap_mode="r"), np.load(folder / "bounds.npy"))

    def save(self, folder: Path) -> None:
        np.save(folder / "order.npy", self.order)
        np.save(folder / "bounds.npy", self.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.order[self.bounds[index] : self.bounds[index + 1]]

    def singly(self) -> "Batches":
        """The same pairs, each a batch of its own."""
        return Batches(self.order, np.arange(len(self.order) + 1))

    def shuffled(self, seed: int, epoch: int) -> Ints:
        """The order in which an epoch visits the batches."""
        return np.random.default_rng([seed, epoch]).permutation(len(self))

    def count_tokens(self, pairs: TokenPairs) -> int:
        """The tokens of one epoch."""
        return pairs.take(self.order).count_tokens()

    def padding_share(self, pairs: TokenPairs) -> float:
        """The share of all positions, on both sides, that hold padding."""
        used = allotted = 0
        for side in (pairs.source, pairs.target):
            lengths = side.lengths[self.order]
            used += int(lengths.sum())
            allotted += int(np.maximum.reduceat(lengths, self.bounds[:-1]) @ np.diff(self.bounds))
        return 1 - used / allotted


def plan_batches(pairs: TokenPairs, settings: BatchSettings, seed: int, limit: int | None = None) -> Batches:
    """Group all pairs, or a sample of `limit`, so that rows × longest sentence stays within the budget.

    A pair that is over the budget by itself is a batch by itself.
    """
    order = np.random.default_rng(seed).permutation(len(pairs))[:limit]
    source, target = pairs.source.lengths, pairs.target.lengths
    longer = np.maximum(source, target)
    if settings.sort:
        # Among pairs whose longer side is the same, those with a similar other side come together.
        order = order[np.lexsort(((source - target)[order], longer[order]))]
    return Batches(order, cut(longer[order].tolist(), settings.tokens_for(int(longer[order].sum()))))


def cut(lengths: Sequence[int], tokens: int, rows: float = np.inf) -> Ints:
    """Bounds of consecutive groups with at most `rows` rows and, once padded, `tokens` positions."""
    bounds, longest = [0], 0
    for index, length in enumerate(lengths):
        longest = max(longest, length)
        size = index - bounds[-1] + 1
        if size > 1 and (size * longest > tokens or size > rows):
            bounds.append(index)
            longest = length
    return np.array([*bounds, len(lengths)] if lengths else bounds)
