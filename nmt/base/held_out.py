"""The index of held-out text, which tells whether a pair would leak a val or test sentence.

Cleaning, translation memories, a language model's examples and the report all ask it. A pair leaks a held-out row if
either of its sides is a *twin* of that row's: the same text but for case, spacing, punctuation, symbols and numbers. So
the index stores each text under a key of just its letters: `Open door 2!` under `opendoor`. The target counts too, as
it is the source of a reverse model, and the text that is back-translated.

Two exceptions keep tasks on single words whole:

- Digits that are grammatical tags or tones count like letters. `Button 1 → Taste 1` is a twin of `Button 2 → Taste 2`,
  but `dejar V;FUT;2;SG → dejarás` is no twin of `dejar V;FUT;3;SG → dejará`.
- Two entries of a word list that share only their target are homophones or synonyms, and not twins.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import regex

from nmt.base.languages import UNSPACED_CHARACTER
from nmt.base.sentence_splitting import held_out_sentences, line_and_sentences
from nmt.base.sets import HeldOutSet
from nmt.base.text import Languages, Row, normalize

# A corpus with this many sources for each wording, which differ only in their numbers, is made of templates.
FILLINGS_OF_A_TEMPLATE = 20
HeldOutRow = tuple[str, int]  # the name of a set, and a row of it from 0

_WORDS_AND_NUMBERS = regex.compile(r"[[\p{L}\p{M}\d]--\p{Variation_Selector}]+", regex.V1)
_DIGIT = re.compile(r"\d")
_ONE_WORD = regex.compile(r"\S+|\X( \X)+")  # also one that is spelled out, with spaces between its letters


@dataclass(slots=True)
class _Keys:
    """The two keys of a text. They are equal if it has no digits."""

    with_numbers: str  # `opendoor2` for `Open door 2!`
    without_numbers: str  # `opendoor`


class _Context(NamedTuple):
    """The facts about a held-out text, beside its key, that decide whether a pair leaks it."""

    languages: Languages
    side: int  # 0 for a source, 1 for a reference
    of_word_list: bool


class HeldOutIndex:
    """Holds val and test rows, and finds those that a pair leaks."""

    def __init__(self, by_sentence: bool = False, numbers_count: bool = False) -> None:
        """Makes an empty index.

        With `by_sentence`, it also finds single sentences inside lines, for pairs that are looked up sentence by
        sentence. With `numbers_count`, texts with different numbers are never twins.
        """
        self._by_sentence, self._numbers_count = by_sentence, numbers_count
        self._rows: dict[str, dict[_Context, list[HeldOutRow]]] = {}  # by the key of a text

    def add(self, rows: Iterable[Row], languages: Languages, name: str = "") -> None:
        """Adds the rows of one set. A row with a blank side is not scored, and so cannot be leaked."""
        for number, row in enumerate(rows):
            if not all(row[:2]):
                continue
            for column, text in enumerate(row):
                context = _Context(languages, min(column, 1), _is_of_word_list(row))
                for sentence in filter(None, held_out_sentences(text) if self._by_sentence else [text]):
                    key = _keys(sentence).with_numbers if self._numbers_count else held_out_key(sentence, row, column)
                    self._rows.setdefault(key, {}).setdefault(context, []).append((name, number))

    def is_leaked_by(self, pair: Row, languages: Languages) -> bool:
        """Tells whether a pair in these languages has a twin among the held-out rows."""
        return any(self._twins(pair, languages))

    def leaked_by(self, pairs: Iterable[Row], languages: Languages) -> set[HeldOutRow]:
        """Returns the held-out rows that have a twin among the pairs."""
        found = {twin for pair in pairs for twin in self._twins(pair, languages)} if self._rows else set()
        return {row for key, context in found for row in self._rows[key][context]}

    def _twins(self, pair: Row, languages: Languages) -> Iterator[tuple[str, _Context]]:
        """Yields the key and the context of each held-out text that the pair has a twin of."""
        for column, text in enumerate(pair):
            side = 0 if column == 0 else 1  # further references count as targets
            for sentence in line_and_sentences(text) if self._by_sentence else [text]:
                keys = _keys(sentence)
                for key in {keys.with_numbers, keys.without_numbers}:
                    for context in self._rows.get(key, ()):
                        is_homophone = side == context.side == 1 and context.of_word_list and _is_of_word_list(pair)
                        if languages.can_leak(side, context.languages, context.side) and not is_homophone:
                            yield key, context


def index_of(
    held_out_sets: Iterable[HeldOutSet], by_sentence: bool = False, numbers_count: bool = False
) -> HeldOutIndex:
    """Returns the index of an experiment's finished sets, each under its name."""
    index = HeldOutIndex(by_sentence, numbers_count)
    for held_out in held_out_sets:
        index.add(held_out.text.rows(held_out.split), held_out.languages, held_out.name)
    return index


def held_out_key(text: str, row: Row, column: int) -> str:
    """Returns the key that all twins of a text share. The text is `row[column]`, or a sentence of that."""
    keys = _keys(text)
    if keys.with_numbers == keys.without_numbers or _digits_are_tags(row, column):
        return keys.with_numbers
    return keys.without_numbers


def _digits_are_tags(row: Row, column: int) -> bool:
    """Tells whether a side's digits stand inside words or in a word list, and the other side does not repeat them."""
    opposite = row[:1] if column else row[1:]
    if _digits(row[column]) in map(_digits, opposite):
        return False
    keys_of_words = map(_keys, row[column].split())
    return _is_of_word_list(row) or any(keys.with_numbers != keys.without_numbers for keys in keys_of_words)


def is_few_templates(sources: Iterable[str]) -> bool:
    """Tells whether the sources are a few sentences with ever other numbers, as in a corpus of sums or dates."""
    all_keys = list(map(_keys, sources))
    with_numbers = {keys.with_numbers for keys in all_keys}
    wordings = {keys.without_numbers for keys in all_keys}
    return len(with_numbers) >= FILLINGS_OF_A_TEMPLATE * len(wordings)


def _keys(text: str) -> _Keys:
    """Returns the keys of a text: its letters and digits, and its letters alone.

    If it has no letters, both keys are all of it but the spaces.
    """
    if "&" in text:  # tokenisers write &apos; and &quot;
        text = html.unescape(text)
    text = text.casefold()
    text = unicodedata.normalize("NFC", text) if text.isprintable() else normalize(text)
    with_digits = "".join(_WORDS_AND_NUMBERS.findall(text))
    if with_digits.isalpha():
        return _Keys(with_digits, with_digits)
    letters = _DIGIT.sub("", with_digits)
    if not letters:
        without_spaces = "".join(text.split())
        return _Keys(without_spaces, without_spaces)
    return _Keys(with_digits, letters)


def _digits(text: str) -> list[int]:
    """Returns the digits in order of value, as a translation may group and order its numbers in another way."""
    return sorted(map(int, _DIGIT.findall(text)))


def _is_of_word_list(row: Row) -> bool:
    """Tells whether a row looks like an entry of a word list: one of its sides is a single word."""
    return any(_ONE_WORD.fullmatch(text) and not UNSPACED_CHARACTER.search(text) for text in row[:2])
