"""Finds the words in which a text differs from the source of a near match."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from nmt.base.text import squeeze
from nmt.translation.memory.index import WORD, Match, words_of


@lru_cache(maxsize=4096)
def plain_words(text: str) -> Sequence[str]:
    """Returns the words that have a letter, without their case. Numbers and signs have checks of their own."""
    return [word for word in words_of(text.casefold()) if any(map(str.isalpha, word))]


def further_words(text: str, other: str) -> set[str]:
    """Returns the words that `text` has more often than `other`."""
    return set(Counter(plain_words(text)) - Counter(plain_words(other)))


def without_each(text: str, words: set[str]) -> Iterator[str]:
    """Yields the text with one word left out, for each place where it has one of `words`."""
    for found in WORD.finditer(text):
        if found[0].casefold() in words:
            yield squeeze(text[: found.start()] + text[found.end() :])


def is_reworded(text: str, match: Match) -> bool:
    """Tells whether the text has other words than the match's source, or has them in another order."""
    return plain_words(text) != plain_words(match.source)


def repeats_match(text: str, translation: str, match: Match) -> bool:
    """Tells whether a translation stays with the match's where the text departs from the match's source.

    A text with a further word needs a translation with a further word, and one that lacks a word must lose one.
    """
    if further_words(text, match.source) and not further_words(translation, match.target):
        return True
    if further_words(match.source, text) and not further_words(match.target, translation):
        return True
    return is_reworded(text, match) and plain_words(translation) == plain_words(match.target)
