"""Stores sentence pairs as token ids, and groups them into minibatches.

A minibatch is a matrix, so its sentences are padded to the length of the longest. Padding is wasted work, and
`plan_batches` avoids most of it by sorting the pairs by length before it cuts them into batches. Sentences of 2, 9, 3
and 8 tokens, taken two at a time, need 18 + 16 positions. Sorted, they need 6 + 18.

The size of a batch is counted in positions, and not in sentences: a batch holds many short sentences or a few long
ones. The batches are planned once, and each epoch visits them in another order.

The token ids of a corpus lie in one flat array for each side. It is memory-mapped, so it need not fit into memory.
"""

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
STORED_TYPE = "<i4"  # of token ids and lengths: 32-bit integers, little-endian on every machine
SMALLEST_BATCH, LARGEST_BATCH = 512, 8192  # tokens, for `batch.tokens: auto`


class BatchSettings(Settings):
    """The keys of `batch` in params.yaml."""

    tokens: Annotated[PositiveInt | Literal["auto"], OrAuto] = 2048  # the most positions in a batch, with padding
    sort: bool = True  # whether pairs of similar length share a batch

    def tokens_for(self, tokens_per_epoch: float) -> int:
        """Returns the size of a minibatch. With `auto`, it is the power of two nearest to 4 × √tokens_per_epoch."""
        if self.tokens != "auto":
            return self.tokens
        power_of_two: int = 2 ** round(math.log2(4 * math.sqrt(tokens_per_epoch)))
        return min(max(power_of_two, SMALLEST_BATCH), LARGEST_BATCH)


@dataclass(frozen=True)
class Sentences:
    """The token ids of many sentences in one flat array, each sentence closed by the end token.

    Sentence `i` is `tokens[starts[i] : starts[i] + lengths[i]]`.
    """

    tokens: Ints  # (all tokens,)
    lengths: Ints  # (sentences,), the end token included
    starts: Ints  # (sentences,)
    special: SpecialTokens

    @classmethod
    def of(cls, tokens: Ints, lengths: Ints, special: SpecialTokens) -> "Sentences":
        """Wraps an array in which each sentence starts where the one before it ends."""
        return cls(tokens, lengths, np.cumsum(lengths) - lengths, special)

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]], special: SpecialTokens) -> "Sentences":
        """Packs a list of token ids for each sentence, and adds the end tokens."""
        tokens = np.fromiter(chain.from_iterable((*row, special.end) for row in rows), STORED_TYPE)
        lengths = np.array([len(row) + 1 for row in rows], STORED_TYPE)
        return cls.of(tokens, lengths, special)

    def take(self, rows: Ints) -> "Sentences":
        """Returns the chosen sentences, in the order of `rows`, without copying their tokens."""
        return Sentences(self.tokens, self.lengths[rows], self.starts[rows], self.special)

    def padded(self, rows: Ints) -> Ints:
        """Returns the chosen sentences as a matrix of shape (rows, longest), padded on the right."""
        positions = np.arange(self.lengths[rows].max())  # (longest,)
        # A short sentence first runs on into the next one. The padding then replaces those tokens.
        tokens = self.tokens.take(self.starts[rows, None] + positions, mode="clip")  # (rows, longest)
        is_in_sentence = positions < self.lengths[rows, None]  # (rows, longest)
        return np.where(is_in_sentence, tokens, self.special.pad).astype(np.int64)


@dataclass(frozen=True)
class TokenPairs:
    """Sentence pairs as token ids: sentence `i` of `target` translates sentence `i` of `source`."""

    source: Sentences
    target: Sentences
    directions: Ints | None = None  # (pairs,), the index of each pair's direction, if the model has several

    @classmethod
    def from_lists(
        cls, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], special: SpecialTokens
    ) -> "TokenPairs":
        return cls(Sentences.from_lists(sources, special), Sentences.from_lists(targets, special))

    @classmethod
    def open(cls, folder: Path, special: SpecialTokens) -> "TokenPairs":
        """Opens the files that `write_tokens` wrote. Tokens are read from the disk only when they are used."""

        def open_side(name: str) -> Sentences:
            tokens = np.memmap(folder / f"{name}.tokens", STORED_TYPE, "r")
            lengths = np.fromfile(folder / f"{name}.lengths", STORED_TYPE)
            return Sentences.of(tokens, lengths, special)

        return cls(open_side("source"), open_side("target"))

    def __len__(self) -> int:
        return len(self.source.lengths)

    def count_tokens(self) -> int:
        """Returns the amount of text. It counts the longer side of each pair, as a minibatch's size does."""
        return int(np.maximum(self.source.lengths, self.target.lengths).sum())

    def take(self, rows: Ints) -> "TokenPairs":
        """Returns the chosen pairs, in the order of `rows`, without copying their tokens."""
        directions = None if self.directions is None else self.directions[rows]
        return TokenPairs(self.source.take(rows), self.target.take(rows), directions)

    def in_direction(self, index: int) -> "TokenPairs":
        """Returns the pairs of one of the model's directions, given by its index."""
        return self if self.directions is None else self.take(np.flatnonzero(self.directions == index))

    def length_counts(self) -> dict[int, dict[int, int]]:
        """Counts the pairs by their lengths, as `counts[source length][target length]`. End tokens do not count."""
        sources, targets = self.source.lengths.astype(np.int64) - 1, self.target.lengths - 1
        # Both lengths go into one number, as NumPy counts numbers far faster than pairs of them.
        base = int(targets.max()) + 1
        keys, frequencies = np.unique(sources * base + targets, return_counts=True)
        counts: dict[int, dict[int, int]] = {}
        for key, frequency in zip(keys.tolist(), frequencies.tolist(), strict=True):
            source_length, target_length = divmod(key, base)
            counts.setdefault(source_length, {})[target_length] = frequency
        return counts


def write_tokens(pairs: Iterable[Pair], vocab: Tokenizer, folder: Path) -> int:
    """Encodes pairs, appends them to the files that `TokenPairs.open` reads, and returns their number."""

    def append(side: str, encoded: list[list[int]]) -> None:
        sentences = Sentences.from_lists(encoded, vocab.special)
        with (folder / f"{side}.tokens").open("ab") as tokens, (folder / f"{side}.lengths").open("ab") as lengths:
            tokens.write(sentences.tokens.tobytes())
            lengths.write(sentences.lengths.tobytes())

    count = 0
    for chunk in chunked(track(pairs, "Encoding", unit="pairs"), 10_000):
        sources, targets = zip(*chunk, strict=True)
        append("source", vocab.encode(sources))
        append("target", vocab.encode_targets(targets))
        count += len(chunk)
    return count


@dataclass(frozen=True)
class Batches:
    """Says which pairs make up each minibatch: batch `i` holds the pairs `order[bounds[i]:bounds[i + 1]]`."""

    order: Ints  # (pairs,), indices into a `TokenPairs`
    bounds: Ints  # (batches + 1,)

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
        """Returns the same pairs with each in a batch of its own, for online learning."""
        return Batches(self.order, np.arange(len(self.order) + 1))

    def cut(self, ways: int) -> "Batches":
        """Returns the same pairs with each batch cut into `ways` smaller ones, or into its pairs if it has fewer."""
        starts, sizes = self.bounds[:-1, None], np.diff(self.bounds)[:, None]  # each (batches, 1)
        return Batches(self.order, np.union1d(starts + sizes * np.arange(ways) // ways, self.bounds))

    def shuffled(self, seed: int, epoch: int) -> Ints:
        """Returns the indices of the batches, in the order in which this epoch visits them."""
        return np.random.default_rng([seed, epoch]).permutation(len(self))

    def count_tokens(self, pairs: TokenPairs) -> int:
        """Returns the number of tokens in one epoch."""
        return pairs.take(self.order).count_tokens()

    def padding_share(self, pairs: TokenPairs) -> float:
        """Returns the share of all positions, on both sides, that hold padding."""
        tokens = positions = 0
        batch_sizes = np.diff(self.bounds)  # (batches,)
        for side in (pairs.source, pairs.target):
            lengths = side.lengths[self.order]
            longest = np.maximum.reduceat(lengths, self.bounds[:-1])  # (batches,)
            tokens += int(lengths.sum())
            positions += int(longest @ batch_sizes)
        return 1 - tokens / positions


def plan_batches(pairs: TokenPairs, settings: BatchSettings, seed: int, limit: int | None = None) -> Batches:
    """Groups all pairs, or a random sample of `limit` pairs, into minibatches.

    In each batch, the number of pairs times the longest sentence is at most `settings.tokens`.
    """
    order = np.random.default_rng(seed).permutation(len(pairs))[:limit]
    longer_side = np.maximum(pairs.source.lengths, pairs.target.lengths)  # (pairs,)
    if settings.sort:
        # The pairs are sorted by their longer side. Among equals, those with a similar other side come together.
        difference = pairs.source.lengths - pairs.target.lengths
        order = order[np.lexsort((difference[order], longer_side[order]))]  # the last key sorts first
    lengths = longer_side[order]
    return Batches(order, cut_into_batches(lengths.tolist(), settings.tokens_for(int(lengths.sum()))))


def cut_into_batches(lengths: Sequence[int], tokens: int, rows: float = np.inf) -> Ints:
    """Cuts a sequence of sentences into batches, and returns the index where each starts, followed by the end.

    A batch takes sentences until the next one would bring it over `rows` sentences or, once padded, over `tokens`
    positions. A sentence that is too long by itself is a batch by itself.
    """
    bounds, longest = [0], 0
    for index, length in enumerate(lengths):
        longest = max(longest, length)
        size = index - bounds[-1] + 1  # of the current batch, if this sentence joins it
        if size > 1 and (size * longest > tokens or size > rows):
            bounds.append(index)
            longest = length
    return np.array([*bounds, len(lengths)] if lengths else bounds)
