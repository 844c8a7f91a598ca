"""Counts chrF's matching n-grams for many sentences at once, as sacreBLEU's loop over each n-gram is slow.

All sentences are laid end to end as one array of symbols. An n-gram of the references is numbered by two things: the
number of its first n - 1 symbols, and its last symbol. A sentence's own number stands for the empty n-gram, so equal
n-grams of different sentences stay apart. An output's n-grams are then looked up in the same way, order by order.
Tests hold the counts to sacreBLEU's.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

SYMBOLS = 2**31  # more than there are characters, or words
# The marks that end a sentence differ, so that no n-gram matches across one.
END_OF_REFERENCE, END_OF_OUTPUT, UNKNOWN_WORD = SYMBOLS - 1, SYMBOLS - 2, SYMBOLS - 3


class Sentences(NamedTuple):
    """Sentences as numbered characters or words."""

    symbols: Integers  # (symbols of all sentences,)
    lengths: Integers  # (sentences,)

    def ended_by(self, mark: int) -> tuple[Integers, Integers]:
        """Returns the symbols with a mark after each sentence, and the number of the sentence that each is in."""
        symbols = np.insert(self.symbols, np.cumsum(self.lengths), mark)
        return symbols, np.repeat(np.arange(len(self.lengths)), self.lengths + 1)


class NgramIndex:
    """The n-grams of one reference for each sentence, up to some order."""

    def __init__(self, references: Sentences, orders: int) -> None:
        self._lengths = references.lengths
        symbols, sentence_at = references.ended_by(END_OF_REFERENCE)
        padded = np.append(symbols, [END_OF_REFERENCE] * orders)
        # For each order: the sorted keys of the n-grams, how often each occurs, and the sentence that it is in.
        self._orders: list[tuple[Integers, Integers, Integers]] = []
        prefixes = sentence_at
        for offset in range(orders):
            keys = prefixes * SYMBOLS + padded[offset : offset + len(symbols)]
            keys, prefixes, counts = np.unique(keys, return_inverse=True, return_counts=True)
            sentence_of = np.empty_like(keys)
            sentence_of[prefixes] = sentence_at
            self._orders.append((keys, counts, sentence_of))

    def statistics(self, outputs: Sentences) -> NDArray[np.float64]:
        """Returns each order's n-grams in the output, in the reference and in both. (sentences, 3 * orders)"""
        symbols, prefixes = outputs.ended_by(END_OF_OUTPUT)
        starts, columns = np.arange(len(symbols)), []
        for offset, (keys, counts, sentence_of) in enumerate(self._orders):
            wanted = prefixes * SYMBOLS + symbols[starts + offset]
            places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            found = keys[places] == wanted
            starts, prefixes = starts[found], places[found]  # only a matching n-gram can begin a longer one
            clipped = np.minimum(np.bincount(prefixes, minlength=len(keys)), counts)
            in_reference = np.maximum(self._lengths - offset, 0)
            # sacreBLEU counts none of the output's n-grams if the reference is too short to have any.
            in_output = np.where(in_reference > 0, np.maximum(outputs.lengths - offset, 0), 0)
            columns += [in_output, in_reference, np.bincount(sentence_of, clipped, len(self._lengths))]
        return np.column_stack(columns)


class ChrfReference:
    """One reference for each sentence, against which outputs are counted by characters and by words."""

    def __init__(self, words: Sequence[Sequence[str]], character_order: int, word_order: int) -> None:
        self._word_numbers = {word: number for number, word in enumerate(dict.fromkeys(chain.from_iterable(words)))}
        self._characters = NgramIndex(_as_characters(words), character_order)
        self._words = NgramIndex(self._as_words(words), word_order)

    def statistics(self, words: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        """Returns chrF++'s counts for an output, given each sentence's words. (sentences, 3 * both orders)"""
        by_characters = self._characters.statistics(_as_characters(words))
        return np.hstack([by_characters, self._words.statistics(self._as_words(words))])

    def _as_words(self, words: Sequence[Sequence[str]]) -> Sentences:
        numbers = [self._word_numbers.get(word, UNKNOWN_WORD) for word in chain.from_iterable(words)]
        return Sentences(np.array(numbers, np.int64), np.array(list(map(len, words))))


def _as_characters(words: Sequence[Sequence[str]]) -> Sentences:
    """Returns each sentence's characters by their code points. chrF ignores the spaces."""
    lines = list(map("".join, words))
    code_points = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<u4")
    return Sentences(code_points.astype(np.int64), np.array(list(map(len, lines))))
