"""The tokens of a sentence's matches, with all that is known of them before the search starts."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from nmt.memory.index import Match, stems_of
from nmt.models.interface import Decoder
from nmt.preparation.tokenizer import Tokenizer
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.search.request import Recalled, Request

FORCED_BATCH = 128
Value = TypeVar("Value")


class Bidder(NamedTuple, Generic[Value]):
    """A token of a match. In tensors (sentences, 1, tokens), each sentence's matches end to end, then padding."""

    token: Value
    previous: Value  # in its match
    slot: Value  # the first of the sentence's bidders with this token
    repeat: Value  # how often its match has had this token before
    rest: Value  # its match's tokens from here on
    first: Value  # of its match
    inside: Value  # whether it goes on with a word
    at_home: Value  # the model's log-probability for it, given the match's own source
    kept: Value  # how surely it translates a word that the sentence has too
    edited: Value  # how surely it translates a word that the sentence lacks
    similarity: Value
    covered: Value  # the share of the sentence's words that the match's source has
    expected: Value  # the output's length, at its match's ratio of lengths
    real: Value  # not padding


class _Read(NamedTuple):
    source: list[int]
    target: list[int]
    at_home: list[float]


def find_bidders(
    decoder: Decoder, requests: Sequence[Request], vocab: Tokenizer, lexicon: Lexicon, device: torch.device
) -> Bidder[Tensor]:
    special, recalled = decoder.special, [request.recalled or Recalled() for request in requests]
    pairs = list(dict.fromkeys((match.source, match.target) for each in recalled for match in each.matches))
    sources, targets = vocab.encode([pair[0] for pair in pairs]), vocab.encode_targets([pair[1] for pair in pairs])
    scores = token_log_probabilities(decoder, sources, targets, FORCED_BATCH, device)
    read = dict(zip(pairs, map(_Read, sources, targets, scores), strict=True))

    def of_sentence(tokens: Sequence[int], own: Recalled) -> Iterator[Bidder[float]]:
        words, slots = set(stems_of(vocab.decode(tokens))), dict[int, int]()
        affinity, slot = Affinity([*own.matches, *own.others], vocab), 0
        for match in own.matches:
            (source, target, at_home), its_words = read[match.source, match.target], set(stems_of(match.source))
            kept, edited = affinity(its_words & words, target), affinity(its_words - words, target)
            covered = len(its_words & words) / (len(words) or 1)
            expected = (len(target) + 1) * (len(tokens) + 1) / (len(source) + 1)
            for place, (previous, token) in enumerate(pairwise([special.start, *target, special.end])):
                counts = slots.setdefault(token, slot), target[:place].count(token), len(target) + 1 - place
                kinds = place == 0, place > 0 and token in lexicon.inside_words
                clues = max(at_home[place], -100.0), kept[place], edited[place], match.similarity, covered, expected
                yield Bidder(token, previous, *counts, *kinds, *clues, real=True)
                slot += 1

    rows = [list(of_sentence(request.tokens, own)) for request, own in zip(requests, recalled, strict=True)]
    width = max(map(len, rows))
    columns = zip(*chain(*(row + [row[0]._replace(real=False)] * (width - len(row)) for row in rows)), strict=True)
    return Bidder(*(torch.tensor(column, device=device).view(len(rows), 1, width) for column in columns))


class Affinity:
    """How well source words and target tokens go together in a few pairs: a word alignment that needs no model."""

    SMOOTHING = 0.5  # so that one pair proves less than several

    def __init__(self, pairs: Sequence[Match], vocab: Tokenizer) -> None:
        self._end, self._sources = vocab.special.end, [set(stems_of(pair.source)) for pair in pairs]
        self._targets = [{*tokens, self._end} for tokens in vocab.encode_targets([pair.target for pair in pairs])]

    def __call__(self, words: set[str], target: Sequence[int]) -> list[float]:
        """For each token and then the end, the highest cosine between the pairs that have it and those with a word."""
        if not words:
            return [0.0] * (len(target) + 1)
        has_word = np.array([[word in each for each in self._sources] for word in words], float)
        has_token = np.array([[token in each for each in self._targets] for token in (*target, self._end)], float)
        sizes = np.outer(has_word.sum(1) + self.SMOOTHING, has_token.sum(1) + self.SMOOTHING)
        return (has_word @ has_token.T / np.sqrt(sizes)).max(0).tolist()
