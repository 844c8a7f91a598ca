"""Data augmentation: random changes to a minibatch, drawn afresh each time, from which a model learns to generalise.

A kind of noise is a function from a `Batch` to a `Batch`. To add one, write it here, give it a key in `TrainSettings`,
and list it in `noise_for`. It must draw from `generator()`, so that a seed gives one model.
"""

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
from nmt.training.settings import TrainSettings

PRIME = 2**31 - 1  # hashes of words are taken modulo this
MOST_JOINED = 4  # pairs in one row
MOST_LETTERS = 3  # in a token of a made-up name; longer ones are words that should be translated


@dataclass(frozen=True)
class Batch:
    """The padded token ids of a minibatch. It stays on the CPU, where looking at it does not wait for a GPU."""

    source: Tensor  # (batch, src_len)
    target: Tensor  # (batch, tgt_len)
    direction_indices: list[int] | None = None  # each pair's direction, if the model has several
    is_early: bool = False  # whether it is in one of the run's first updates

    @classmethod
    def of(cls, pairs: TokenPairs, rows: Ints, is_early: bool = False) -> "Batch":
        """Returns the batch of these `rows` of the pairs."""
        source, target = (torch.from_numpy(side.padded(rows)) for side in (pairs.source, pairs.target))
        return cls(source, target, None if pairs.directions is None else pairs.directions[rows].tolist(), is_early)

    @property
    def directions(self) -> list[int]:
        """The index of each pair's direction among the model's."""
        return self.direction_indices or [0] * len(self.source)


Noise = Callable[[Batch], Batch]


def noise_for(vocab: Tokenizer, settings: TrainSettings) -> list[Noise]:
    """Returns the kinds of noise that the settings turn on, in the order in which they are applied."""
    noise: list[Noise] = []
    if settings.made_up_names:
        noise.append(MadeUpNames(vocab, settings.made_up_names))
    if settings.subword_dropout:
        noise.append(SubwordDropout(vocab, settings.subword_dropout))
    if settings.joined_pairs:
        noise.append(JoinedPairs(vocab.special, settings.joined_pairs))
    return noise


def drop_tokens(tokens: Tensor, share: float, special: SpecialTokens) -> Tensor:
    """Replaces a share of `tokens` (batch, length) by the unknown token, so that the network learns to do without them.

    This is token dropout. Unlike a `Noise`, it changes only what the network reads, and not what it must predict.
    """
    if not share:
        return tokens
    chosen = torch.rand(tokens.shape, generator=generator()) < share
    return tokens.masked_fill(chosen & (tokens != special.pad) & (tokens != special.end), special.unknown)


class JoinedPairs:
    """Joins two to four pairs into one, source to source and target to target, in a share of the batches.

    A model then meets each sentence at other positions, and learns to go on until its source is used up, also where
    that is longer than any that the corpus has (Nguyen, Murray and Chiang 2021). The start of a run has no such
    pairs, as a new model finds out sooner in short sentences which source word to attend to.
    """

    def __init__(self, special: SpecialTokens, share: float) -> None:
        self.special, self.share = special, share

    def __call__(self, batch: Batch) -> Batch:
        if batch.is_early or torch.rand((), generator=generator()) >= self.share:
            return batch
        size = int(torch.randint(2, MOST_JOINED + 1, (), generator=generator()))
        order = torch.randperm(len(batch.source), generator=generator()).tolist()
        directions = batch.directions
        by_direction = map_reduce(order, lambda row: directions[row])
        groups = [group for rows in by_direction.values() for group in chunked(rows, size)]
        joined_directions = [directions[group[0]] for group in groups] if batch.direction_indices else None
        source, target = self._join(batch.source, groups), self._join(batch.target, groups)
        return replace(batch, source=source, target=target, direction_indices=joined_directions)

    def _join(self, tokens: Tensor, groups: list[list[int]]) -> Tensor:
        """Joins each group's rows of `tokens` (batch, length), and returns (groups, largest group × length)."""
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
        """Returns the two tokens that spell `piece`, or padding if none do. Earlier merges have lower ids, and win."""
        cuts = [(piece[:place], piece[place:]) for place in range(1, len(piece))]
        known = [cut for cut in cuts if cut[0] in ids and cut[1] in ids and cut[0] != WORD_START]
        if not known:
            return self.pad, self.pad
        left, right = min(known, key=lambda cut: max(ids[half] if len(half) > 1 else 0 for half in cut))
        return ids[left], ids[right]

    def __call__(self, batch: Batch) -> Batch:
        return replace(batch, source=self._split(batch.source), target=self._split(batch.target))

    def _split(self, tokens: Tensor) -> Tensor:
        """Splits some of `tokens` (batch, length), and returns (batch, length + room).

        The room for further tokens does not depend on the draw, as a CPU compiles a bf16 kernel for each new shape.
        """
        room = math.ceil(self.share * tokens.shape[1])
        halves = self.halves[tokens]  # (batch, length, 2)
        chosen = (torch.rand(tokens.shape, generator=generator()) < self.share) & (halves[..., 0] != self.pad)
        most_splits = room + (tokens == self.pad).sum(1, keepdim=True)  # that fit in each row
        chosen &= chosen.cumsum(1) <= most_splits
        whole = torch.stack([tokens, torch.full_like(tokens, self.pad)], -1)  # (batch, length, 2)
        spread = torch.where(chosen[..., None], halves, whole).flatten(1)  # (batch, 2 × length), with gaps of padding
        gaps_last = (spread == self.pad).argsort(dim=1, stable=True)
        return spread.gather(1, gaps_last[:, : tokens.shape[1] + room])


class MadeUpNames:
    """Swaps a word that both sides share, such as a name or a number, for a made-up one of as many tokens.

    A model can learn the corpus's names by heart, but these it has to learn to copy. "Call Anna" → "Ruf Anna an" may
    become "Call Keb" → "Ruf Keb an". Each word gets a hash, by which it is found on the other side. All draws are
    computed from that hash, so every occurrence of the word in a pair changes in the same way.
    """

    def __init__(self, vocab: Tokenizer, share: float) -> None:
        self.share = share
        texts = [piece.removeprefix(WORD_START) for piece in vocab.pieces]
        # These four have an entry for each token of the vocabulary.
        self.is_alphanumeric = torch.tensor([text.isalnum() for text in texts])
        self.starts_word = torch.tensor([piece.startswith(WORD_START) for piece in vocab.pieces])
        self.starts_lower_case_word = self.starts_word & torch.tensor([text.islower() for text in texts])
        self.hashes = torch.randint(PRIME, (len(vocab),), generator=torch.Generator().manual_seed(0))

        # A token is replaced by a short one of its own kind, so that a name still looks like a name.
        kinds = [
            (piece.startswith(WORD_START), text[:1].isdigit(), text[:1].isupper(), text.isascii())
            for piece, text in zip(vocab.pieces, texts, strict=True)
        ]
        short_tokens = defaultdict(list)  # by kind
        for token, text in enumerate(texts):
            if text.isalnum() and len(text) <= MOST_LETTERS:
                short_tokens[kinds[token]].append(token)
        # A token's replacements are the `choice_count[token]` entries of `pool` from `first_choice[token]` on.
        # The pool begins with the whole vocabulary, so that a token whose kind has no short ones can stay as it is.
        pool, first_of_kind = list(range(len(vocab))), {}
        for kind, tokens in short_tokens.items():
            first_of_kind[kind] = len(pool)
            pool += tokens
        self.pool = torch.tensor(pool)
        self.first_choice = torch.tensor([first_of_kind.get(kind, token) for token, kind in enumerate(kinds)])
        self.choice_count = torch.tensor([len(short_tokens[kind]) if kind in short_tokens else 1 for kind in kinds])

    def __call__(self, batch: Batch) -> Batch:
        source_words, source_offsets = self._words(batch.source)
        target_words, target_offsets = self._words(batch.target)
        # (batch, src_len, tgt_len): True where the two tokens belong to the same word
        same_word = (source_words[:, :, None] == target_words[:, None]) & (source_words >= 0)[:, :, None]
        salt = torch.randint(1, PRIME, (len(same_word), 1), generator=generator())  # new for each pair and each time

        def swap(tokens: Tensor, words: Tensor, offsets: Tensor, on_both_sides: Tensor) -> Tensor:
            word_draws = words * salt % PRIME  # spread evenly below PRIME, and equal for equal words
            token_draws = word_draws * self.hashes[offsets % len(self.hashes)] % PRIME
            made_up = self.pool[self.first_choice[tokens] + token_draws % self.choice_count[tokens]]
            return torch.where(on_both_sides & (word_draws < self.share * PRIME), made_up, tokens)

        return replace(
            batch,
            source=swap(batch.source, source_words, source_offsets, same_word.any(2)),
            target=swap(batch.target, target_words, target_offsets, same_word.any(1)),
        )

    def _words(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Returns for each of `tokens` (batch, length) a hash of its word, and its offset from that word's first token.

        The hash is -1 where the word cannot be a name.
        """
        in_word, columns = self.is_alphanumeric[tokens], torch.arange(tokens.shape[1])
        follows_word = in_word.roll(1, 1)  # False in the first column, as a row ends in a token that is no word
        begins = self.starts_word[tokens] | ~in_word | ~follows_word
        first_columns = (begins * columns).cummax(1).values  # where each token's word begins
        offsets = columns - first_columns
        sums = torch.zeros_like(tokens).scatter_add_(1, first_columns, self.hashes[tokens] * (offsets + 1))
        word_hashes = sums.gather(1, first_columns) % PRIME
        # A lower-case word of one token, such as "in", is on both sides only by chance.
        common_word = self.starts_lower_case_word[tokens] & begins & begins.roll(-1, 1)
        return torch.where(in_word & ~common_word, word_hashes, -1), offsets
