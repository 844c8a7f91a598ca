"""Changes to a batch that make a model learn more than the batch itself holds. They are drawn afresh each time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from nmt.models.dropout import generator
from nmt.preparation.batching import Ints, TokenPairs
from nmt.preparation.tokenizer import WORD_START, SpecialTokens, Tokenizer

PRIME = 2**31 - 1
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
