"""Changes to a batch that make a model learn more than the batch itself holds. They are drawn afresh each time."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from more_itertools import chunked, map_reduce
from torch import Tensor

from nmt.data.preparation.batching import Ints, TokenPairs
from nmt.data.preparation.tokenizer import WORD_START, SpecialTokens, Tokenizer
from nmt.models.dropout import generator

PRIME = 2**31 - 1
MOST_JOINED = 4
MOST_LETTERS = 3  # in a token of a made-up name; longer ones are words that should be translated


@dataclass(frozen=True)
class Batch:
    """Kept on the CPU, where looking at it does not wait for a GPU."""

    source: Tensor  # (batch, src_len)
    target: Tensor  # (batch, tgt_len)
    places: list[int] | None = None  # of each pair's direction among the model's, if it has several

    @classmethod
    def of(cls, pairs: TokenPairs, rows: Ints) -> "Batch":
        source, target = (torch.from_numpy(side.padded(rows)) for side in (pairs.source, pairs.target))
        return cls(source, target, None if pairs.directions is None else pairs.directions[rows].tolist())

    @property
    def directions(self) -> list[int]:
        return self.places or [0] * len(self.source)


Noise = Callable[[Batch], Batch]


def blank_out(tokens: Tensor, share: float, special: SpecialTokens) -> Tensor:
    """Token dropout: the network must manage without some of its inputs."""
    if not share:
        return tokens
    chosen = torch.rand(tokens.shape, generator=generator()) < share
    return tokens.masked_fill(chosen & (tokens != special.pad) & (tokens != special.end), special.unknown)


class JoinedPairs:
    """In a share of the batches, joins two to four pairs into one, source to source and target to target.

    A model then meets each sentence at other positions, and learns to go on until its source is used up, also where
    that is longer than any that the corpus has (Nguyen, Murray and Chiang 2021).
    """

    def __init__(self, special: SpecialTokens, share: float) -> None:
        self.special, self.share = special, share

    def __call__(self, batch: Batch) -> Batch:
        if torch.rand((), generator=generator()) >= self.share:
            return batch
        size = int(torch.randint(2, MOST_JOINED + 1, (), generator=generator()))
        order = torch.randperm(len(batch.source), generator=generator()).tolist()
        by_direction = map_reduce(order, batch.directions.__getitem__)
        groups = [group for rows in by_direction.values() for group in chunked(rows, size)]
        places = batch.places and [batch.places[group[0]] for group in groups]
        return Batch(self._join(batch.source, groups), self._join(batch.target, groups), places)

    def _join(self, tokens: Tensor, groups: list[list[int]]) -> Tensor:
        """From (batch, length) to (groups, rows of the largest group × length)."""
        end, pad = self.special.end, self.special.pad
        sentences = [row[: row.index(end)] for row in tokens.tolist()]
        joined = [[token for row in group for token in sentences[row]] + [end] for group in groups]
        width = tokens.shape[1] * max(map(len, groups))
        return torch.tensor([row + [pad] * (width - len(row)) for row in joined])


class SubwordDropout:
    """Splits a share of the tokens into the two that they were merged from, much as BPE-dropout does.

    With few pairs, most subwords are rare. This shows a model how they are spelled, and trains their parts.
    """

    def __init__(self, vocab: Tokenizer, share: float) -> None:
        self.share, self.pad = share, vocab.special.pad
        ids = {piece: token for token, piece in enumerate(vocab.pieces)}
        self.halves = torch.tensor([self._halves(piece, ids) for piece in vocab.pieces])  # (vocab, 2)

    def _halves(self, piece: str, ids: dict[str, int]) -> tuple[int, int]:
        """The two tokens that spell `piece`, or padding if there are none. Earlier merges have lower ids, and win."""
        cuts = [(piece[:place], piece[place:]) for place in range(1, len(piece))]
        known = [cut for cut in cuts if cut[0] in ids and cut[1] in ids and cut[0] != WORD_START]
        if not known:
            return self.pad, self.pad
        left, right = min(known, key=lambda cut: max(ids[half] if len(half) > 1 else 0 for half in cut))
        return ids[left], ids[right]

    def __call__(self, batch: Batch) -> Batch:
        return replace(batch, source=self._split(batch.source), target=self._split(batch.target))

    def _split(self, tokens: Tensor) -> Tensor:
        """From (batch, length) to (batch, length + room). The room is fixed, as each new shape costs bf16 a kernel."""
        room = math.ceil(self.share * tokens.shape[1])
        halves = self.halves[tokens]  # (batch, length, 2)
        chosen = (torch.rand(tokens.shape, generator=generator()) < self.share) & (halves[..., 0] != self.pad)
        chosen &= chosen.cumsum(1) <= room + (tokens == self.pad).sum(1, keepdim=True)
        whole = torch.stack([tokens, torch.full_like(tokens, self.pad)], -1)
        spread = torch.where(chosen[..., None], halves, whole).flatten(1)  # (batch, 2 × length), with gaps of padding
        gaps_last = (spread == self.pad).argsort(dim=1, stable=True)
        return spread.gather(1, gaps_last[:, : tokens.shape[1] + room])


class MadeUpNames:
    """Swaps a word that both sides share, such as a name or a number, for a made-up one of as many tokens.

    A model can learn the corpus's names by heart. These it has to learn to copy.
    """

    def __init__(self, vocab: Tokenizer, share: float) -> None:
        self.share = share
        texts = [piece.removeprefix(WORD_START) for piece in vocab.pieces]
        self.in_word = torch.tensor([text.isalnum() for text in texts])
        self.starts = torch.tensor([piece.startswith(WORD_START) for piece in vocab.pieces])
        self.plain = self.starts & torch.tensor([text.islower() for text in texts])
        self.hashes = torch.randint(PRIME, (len(vocab),), generator=torch.Generator().manual_seed(0))

        # A token gives way to a short one of its own kind, so that a name still looks like a name.
        kinds = [
            (piece.startswith(WORD_START), text[:1].isdigit(), text[:1].isupper(), text.isascii())
            for piece, text in zip(vocab.pieces, texts, strict=True)
        ]
        short = defaultdict(list)
        for token, text in enumerate(texts):
            if text.isalnum() and len(text) <= MOST_LETTERS:
                short[kinds[token]].append(token)
        pool, first = list(range(len(vocab))), {}  # a token of no such kind stands for itself
        for kind, tokens in short.items():
            first[kind] = len(pool)
            pool += tokens
        self.pool = torch.tensor(pool)
        self.first = torch.tensor([first.get(kind, token) for token, kind in enumerate(kinds)])
        self.choices = torch.tensor([len(short.get(kind, [0])) for kind in kinds])

    def __call__(self, batch: Batch) -> Batch:
        (source_words, source_places), (target_words, target_places) = map(self._words, (batch.source, batch.target))
        shared = (source_words[:, :, None] == target_words[:, None]) & (source_words >= 0)[:, :, None]
        salt = torch.randint(1, PRIME, (len(shared), 1), generator=generator())

        def swap(tokens: Tensor, words: Tensor, places: Tensor, on_both_sides: Tensor) -> Tensor:
            # Every draw is a function of the word, so all its occurrences in a pair change alike.
            lots = words * salt % PRIME
            draws = lots * self.hashes[places % len(self.hashes)] % PRIME
            made_up = self.pool[self.first[tokens] + draws % self.choices[tokens]]
            return torch.where(on_both_sides & (lots < self.share * PRIME), made_up, tokens)

        return replace(
            batch,
            source=swap(batch.source, source_words, source_places, shared.any(2)),
            target=swap(batch.target, target_words, target_places, shared.any(1)),
        )

    def _words(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """For each of `tokens` (batch, length): a hash of its word, or -1 outside of names, and its place in it."""
        in_word, columns = self.in_word[tokens], torch.arange(tokens.shape[1])
        begins = self.starts[tokens] | ~in_word | ~in_word.roll(1, 1)  # a row ends in a token that is no word
        first = (begins * columns).cummax(1).values
        places = columns - first
        hashes = torch.zeros_like(tokens).scatter_add_(1, first, self.hashes[tokens] * (places + 1)).gather(1, first)
        small_word = self.plain[tokens] & begins & begins.roll(-1, 1)  # such as "in", the same by chance
        return torch.where(in_word & ~small_word, hashes % PRIME, -1), places
