"""Measures which text a model learns to read, and which tokens belong to each language that it learns to write.

Both are stored with the model. The first lets it warn of a source in another language. The second keeps a model with
several targets from filling its gaps in one of them with the words of another.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from more_itertools import sliced

from nmt.base.languages import same_language
from nmt.data.preparation.batching import Ints, Sentences, TokenPairs
from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.directions import Direction
from nmt.models.folder import Model

SAMPLE_LINES = 20_000  # of each direction's sources
LEAST_EXPECTED = 1.0  # how often a token must be expected in a language's text, for its absence to count


def with_languages(model: Model, pairs: TokenPairs, learned: Sequence[Direction]) -> Model:
    """Returns the model with `sources` and `foreign_tokens` measured for each direction.

    `learned` holds the directions that its starting weights were trained in, and is empty for random weights.
    """
    vocab = model.vocab
    own_pairs = [pairs.in_direction(place) for place in range(len(model.directions))]
    # A model reads all its source languages alike, and keeps reading what it could before.
    sources = SourceText.joined(
        [SourceText.of(_sample(own.source, vocab)) for own in own_pairs]
        + [direction.sources(vocab) for direction in learned]
    )
    counts: dict[str, Ints] = {}
    # A Hub model knows far more of each language than these pairs show, so they cannot say what is foreign to it.
    if not model.is_pretrained:
        for direction, own in zip(model.directions, own_pairs, strict=True):
            target = direction.languages.target
            counts[target] = counts.get(target, 0) + _token_counts(own.target, len(vocab))

    def measure(direction: Direction) -> Direction:
        foreign = _foreign_tokens(direction.languages.target, counts, vocab.pieces, learned) if counts else []
        measured = direction.measured.model_copy(update={"sources": sources, "foreign_tokens": foreign})
        return replace(direction, measured=measured)

    return replace(model, directions=list(map(measure, model.directions)))


def _foreign_tokens(
    target: str, counts: Mapping[str, Ints], pieces: Sequence[str], learned: Sequence[Direction]
) -> list[int]:
    """Returns the tokens that another target's text has often, and this target's never.

    For Slovak beside Czech, those include `ř` and `nebo`. Only tokens with letters count, as digits and signs belong to
    no language. `counts` says for each target how often each token occurs in its text: (vocab,).
    """
    own = np.sum([count for language, count in counts.items() if same_language(language, target)], axis=0)
    if earlier := [direction for direction in learned if same_language(direction.languages.target, target)]:
        # The model has seen more of this language than these pairs hold. They can show that a token is not
        # foreign after all, but not that a further one is.
        suspects = set.intersection(*(set(direction.measured.foreign_tokens) for direction in earlier))
    else:
        rivals = [count for language, count in counts.items() if not same_language(language, target)]
        # How often each token would occur in this language's text, were it as common as in a rival's.
        expected = [count / count.sum() * own.sum() for count in rivals]
        suspects = {int(token) for row in expected for token in np.flatnonzero(row >= LEAST_EXPECTED)}
    return sorted(token for token in suspects if not own[token] and _has_letters(pieces[token]))


def _has_letters(piece: str) -> bool:
    return any(map(str.isalpha, piece)) and not piece.startswith("<0x")  # a byte's token is named so


def _token_counts(sentences: Sentences, vocab_size: int) -> Ints:
    """Returns how often each token occurs: (vocab,)."""
    counts = np.zeros(vocab_size, np.int64)
    for rows in sliced(np.arange(len(sentences.lengths)), 1000):
        counts += np.bincount(sentences.padded(rows).ravel(), minlength=vocab_size)
    counts[sentences.special.pad] = 0
    return counts


def _sample(sentences: Sentences, vocab: Tokenizer) -> list[str]:
    """Returns the text of evenly spaced sentences."""
    step = math.ceil(len(sentences.lengths) / SAMPLE_LINES)
    places = zip(sentences.starts[::step], sentences.lengths[::step], strict=True)
    return [vocab.decode(sentences.tokens[start : start + length - 1].tolist()) for start, length in places]
