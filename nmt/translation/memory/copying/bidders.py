"""The tokens of a sentence's matches, with all that is known of them before the search starts."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.translation.memory.copying.affinity import Affinity
from nmt.translation.memory.index import NearMatches, stems_of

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
    decoder: Decoder,
    sentences: Sequence[Sequence[int]],
    near: Sequence[NearMatches],
    vocab: Tokenizer,
    lexicon: Lexicon,
    device: torch.device,
) -> Bidder[Tensor]:
    special = decoder.special
    pairs = list(dict.fromkeys((match.source, match.target) for each in near for match in each.matches))
    sources, targets = vocab.encode([pair[0] for pair in pairs]), vocab.encode_targets([pair[1] for pair in pairs])
    scores = token_log_probabilities(decoder, sources, targets, FORCED_BATCH, device)
    read = dict(zip(pairs, map(_Read, sources, targets, scores), strict=True))

    def of_sentence(tokens: Sequence[int], own: NearMatches) -> Iterator[Bidder[float]]:
        words, slots = set(stems_of(vocab.decode(tokens))), dict[int, int]()
        known, slot = [*own.matches, *own.others], 0
        known_targets = vocab.encode_targets([pair.target for pair in known])
        affinity = Affinity(known, [[*target, special.end] for target in known_targets])
        for match in own.matches:
            (source, target, at_home), its_words = read[match.source, match.target], set(stems_of(match.source))
            kept = affinity(its_words & words, [*target, special.end]).tolist()
            edited = affinity(its_words - words, [*target, special.end]).tolist()
            covered = len(its_words & words) / (len(words) or 1)
            expected = (len(target) + 1) * (len(tokens) + 1) / (len(source) + 1)
            for place, (previous, token) in enumerate(pairwise([special.start, *target, special.end])):
                counts = slots.setdefault(token, slot), target[:place].count(token), len(target) + 1 - place
                kinds = place == 0, place > 0 and token in lexicon.inside_words
                clues = max(at_home[place], -100.0), kept[place], edited[place], match.similarity, covered, expected
                yield Bidder(token, previous, *counts, *kinds, *clues, real=True)
                slot += 1

    rows = [list(of_sentence(tokens, own)) for tokens, own in zip(sentences, near, strict=True)]
    width = max(map(len, rows))
    columns = zip(*chain(*(row + [row[0]._replace(real=False)] * (width - len(row)) for row in rows)), strict=True)
    return Bidder(*(torch.tensor(column, device=device).view(len(rows), 1, width) for column in columns))


def keep_sentences(bidders: Bidder[Tensor], sentences: Tensor) -> Bidder[Tensor]:
    """Returns the bidders of some `sentences` (kept,) of the batch."""
    return Bidder(*(column[sentences] for column in bidders))
