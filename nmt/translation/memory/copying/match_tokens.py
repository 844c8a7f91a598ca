"""Lists the tokens that a search may copy from each sentence's matches, with all that is known of them beforehand."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from nmt.base.text import Pair
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.translation.memory.copying.affinity import Affinity
from nmt.translation.memory.index import NearMatches, stems_of

FORCED_BATCH = 128  # pairs that the model scores at once
LEAST_LOG_PROBABILITY = -100.0  # so that no clue is infinite

Value = TypeVar("Value")


class MatchToken(NamedTuple, Generic[Value]):
    """Describes one token of a match's translation, or, with tensors as values, all of them for a batch.

    A tensor is (sentences, 1, tokens). A row has the sentence's matches end to end, then padding.
    """

    token: Value
    previous: Value  # the token before it in its match
    slot: Value  # where the row first has this token, so that equal tokens can be added up
    times_before: Value  # how often its match has had this token before
    tokens_left: Value  # in its match, from here on
    is_first: Value  # of its match
    continues_word: Value
    at_home: Value  # the model's log-probability for it, given the match's own source
    kept: Value  # how surely it translates a word that the sentence has too
    edited: Value  # how surely it translates a word that the sentence lacks
    similarity: Value  # of its match
    covered: Value  # the share of the sentence's words that the match's source has
    expected_length: Value  # of the output, at its match's ratio of lengths
    is_real: Value  # and not padding


class _ScoredPair(NamedTuple):
    source: list[int]
    target: list[int]
    log_probabilities: list[float]  # of the target's tokens, then of the end token


def find_match_tokens(
    decoder: Decoder,
    sentences: Sequence[Sequence[int]],
    near: Sequence[NearMatches],
    vocab: Tokenizer,
    lexicon: Lexicon,
    device: torch.device,
) -> MatchToken[Tensor]:
    """Returns the tokens of the `near` matches of each of the encoded `sentences`."""
    pairs = list(dict.fromkeys((match.source, match.target) for own in near for match in own.matches))
    sources = vocab.encode([source for source, _ in pairs])
    targets = vocab.encode_targets([target for _, target in pairs])
    scores = token_log_probabilities(decoder, sources, targets, FORCED_BATCH, device)
    scored = dict(zip(pairs, map(_ScoredPair, sources, targets, scores), strict=True))

    rows = [
        list(_tokens_for(sentence, own, scored, decoder, vocab, lexicon))
        for sentence, own in zip(sentences, near, strict=True)
    ]
    width = max(map(len, rows))
    padded = [row + [row[0]._replace(is_real=False)] * (width - len(row)) for row in rows]
    columns = zip(*chain.from_iterable(padded), strict=True)  # one for each field
    return MatchToken(*(torch.tensor(column, device=device).view(len(rows), 1, width) for column in columns))


def keep_sentences(match_tokens: MatchToken[Tensor], sentences: Tensor) -> MatchToken[Tensor]:
    """Returns the rows of some `sentences` (kept,) of the batch."""
    return MatchToken(*(column[sentences] for column in match_tokens))


def _tokens_for(
    sentence: Sequence[int],
    near: NearMatches,
    scored: Mapping[Pair, _ScoredPair],
    decoder: Decoder,
    vocab: Tokenizer,
    lexicon: Lexicon,
) -> Iterator[MatchToken[float]]:
    """Yields the row of one sentence."""
    start, end = decoder.special.start, decoder.special.end
    words = set(stems_of(vocab.decode(sentence)))
    known = [*near.matches, *near.others]
    affinity = Affinity(known, [[*target, end] for target in vocab.encode_targets([pair.target for pair in known])])
    slots: dict[int, int] = {}
    place_in_row = 0
    for match in near.matches:
        source, target, log_probabilities = scored[match.source, match.target]
        match_words = set(stems_of(match.source))
        kept = affinity(match_words & words, [*target, end]).tolist()
        edited = affinity(match_words - words, [*target, end]).tolist()
        covered = len(match_words & words) / (len(words) or 1)
        expected_length = (len(target) + 1) * (len(sentence) + 1) / (len(source) + 1)
        for place, (previous, token) in enumerate(pairwise([start, *target, end])):
            yield MatchToken(
                token=token,
                previous=previous,
                slot=slots.setdefault(token, place_in_row),
                times_before=target[:place].count(token),
                tokens_left=len(target) + 1 - place,
                is_first=place == 0,
                continues_word=place > 0 and token in lexicon.inside_words,
                at_home=max(log_probabilities[place], LEAST_LOG_PROBABILITY),
                kept=kept[place],
                edited=edited[place],
                similarity=match.similarity,
                covered=covered,
                expected_length=expected_length,
                is_real=True,
            )
            place_in_row += 1
