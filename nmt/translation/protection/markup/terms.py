"""Finds a glossary's terms in a source, and their translations in an output."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages, Pair, normalize
from nmt.translation.protection.markup.inflection import plural_language, singulars
from nmt.translation.protection.markup.spans import Span

# A word with its combining marks, or any other single character. In a script without spaces each character counts
# as a word, as a term may start anywhere.
_WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+|\S")


@dataclass
class _Node:
    """A node of a trie over words. It holds the terms that start with the words on the way to it."""

    target: str = ""  # the translation of the term that ends here, if one does
    after: dict[str, "_Node"] = field(default_factory=dict)


class _PartialTerm(NamedTuple):
    """The state after some words of a text have been followed through the trie."""

    node: _Node
    words: int  # how many were read
    plurals: int  # how many of them were in the plural


class Terms:
    """A glossary that can be searched for in texts.

    Terms match whole words, the longest first. A term in lower case matches in any case, and one with a capital only
    as it is written. Terms also match their plurals, unless those are terms themselves.
    """

    def __init__(self, glossary: Iterable[Pair], languages: Languages | None = None) -> None:
        self._root = _Node()
        for term, target in glossary:
            node = self._root
            for word in _WORD.findall(term):
                node = node.after.setdefault(word, _Node())
            node.target = node.target or target
        tags = (languages.source, languages.target) if languages else ("en", "en")
        self._source, self._target = map(plural_language, tags)

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Yields each term of the text with its translation, from left to right."""
        matches = list(_WORD.finditer(text)) if self._root.after else []
        written = [match[0] for match in matches]
        lowered = [word.lower() for word in written]
        first = 0
        while first < len(matches):
            found = [*self._starting_at(first, written), *self._starting_at(first, lowered)]
            if best := max(found, key=lambda term: (term.words, -term.plurals), default=None):
                start, end = matches[first].start(), matches[first + best.words - 1].end()
                yield Span(start, end, text[start:end], "term"), best.node.target
            first += best.words if best else 1

    def count_met(self, targets: Sequence[str], output: str) -> int:
        """Returns how many of the wanted translations, `targets`, the output has.

        A translation counts in any case, with any ending and in the plural, but it must start a word.
        """
        met, output = 0, _fold(normalize(output))  # a stored model may write separate accents
        for target, wanted in Counter(map(_fold, targets)).items():
            start = rf"(?<![^\W{UNSPACED}])" if re.match(rf"[^\W{UNSPACED}]", target) else ""
            places = {match.start() for match in re.finditer(start + re.escape(target), output)}
            if len(places) < wanted:
                places.update(self._starts_in_plural(_WORD.findall(target), output))
            met += min(wanted, len(places))
        return met

    def _starting_at(self, first: int, words: list[str]) -> Iterator[_PartialTerm]:
        """Yields every term that starts at the word with the index `first`."""
        begun = [_PartialTerm(self._root, 0, 0)]
        for place in range(first, len(words)):
            forms = dict.fromkeys([words[place], *singulars(words[place], self._source)])
            begun = [
                _PartialTerm(node, term.words + 1, term.plurals + (form != words[place]))
                for term in begun
                for form in forms
                if (node := term.node.after.get(form))
            ]
            yield from (term for term in begun if term.node.target)
            if self._source == "en" and words[place + 1 : place + 2] != ["of"]:
                # Only the head of an English term takes the plural: `users group files` holds no `user group`.
                begun = [term for term in begun if not term.plurals or "of" in words[first : place + 1]]
            if not begun:
                return

    def _starts_in_plural(self, target: Sequence[str], output: str) -> Iterator[int]:
        """Yields the offsets at which an output has the words of `target`, any of them as a plural."""
        matches = list(_WORD.finditer(output))
        forms = [(match[0], *singulars(match[0], self._target)) for match in matches]
        for first in range(len(matches) - len(target) + 1):
            if all(word in forms[place] for place, word in enumerate(target, first)):
                yield matches[first].start()


def _fold(text: str) -> str:
    """Removes all differences of case, even that between Turkish `ı` and `i`."""
    return text.upper().casefold()
