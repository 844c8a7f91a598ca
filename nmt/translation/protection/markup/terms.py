"""A glossary's terms in a source, and their translations in an output."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages, Pair, normalize
from nmt.translation.protection.markup.inflection import plural_language, singulars
from nmt.translation.protection.markup.spans import Span

# In a script without spaces, a term may start anywhere.
_WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+|\S")


@dataclass
class _Node:
    """The terms that start with the same words."""

    target: str = ""  # of the one that ends here
    after: dict[str, "_Node"] = field(default_factory=dict)


class _Match(NamedTuple):
    node: _Node
    words: int
    plurals: int  # among them


class Terms:
    """Terms match whole words, the longest first. One in lower case matches any case; one with a capital, itself.

    They match their plurals too, unless those are terms themselves.
    """

    def __init__(self, glossary: Iterable[Pair], languages: Languages | None = None) -> None:
        self._root = _Node()
        for term, target in glossary:
            node = reduce(lambda node, word: node.after.setdefault(word, _Node()), _WORD.findall(term), self._root)
            node.target = node.target or target
        tags = (languages.source, languages.target) if languages else ("en", "en")
        self._source, self._target = map(plural_language, tags)

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each term with its translation."""
        matches = list(_WORD.finditer(text)) if self._root.after else []
        written = [match[0] for match in matches]
        lowered = [word.lower() for word in written]
        first = 0
        while first < len(matches):
            found = [each for words in (written, lowered) for each in self._starting_at(first, words)]
            if best := max(found, key=lambda each: (each.words, -each.plurals), default=None):
                start, end = matches[first].start(), matches[first + best.words - 1].end()
                yield Span(start, end, text[start:end], "term"), best.node.target
            first += best.words if best else 1

    def count_met(self, targets: Sequence[str], output: str) -> int:
        """A translation counts in any case, with any ending and in the plural, but it must start a word."""
        met, output = 0, _fold(normalize(output))  # a stored model may write separate accents
        for target, wanted in Counter(map(_fold, targets)).items():
            start = rf"(?<![^\W{UNSPACED}])" if re.match(rf"[^\W{UNSPACED}]", target) else ""
            places = {match.start() for match in re.finditer(start + re.escape(target), output)}
            if len(places) < wanted:
                places.update(self._plurals(_WORD.findall(target), output))
            met += min(wanted, len(places))
        return met

    def _starting_at(self, first: int, words: list[str]) -> Iterator[_Match]:
        begun = [_Match(self._root, 0, 0)]
        for place in range(first, len(words)):
            forms = dict.fromkeys([words[place], *singulars(words[place], self._source)])
            begun = [
                _Match(node, each.words + 1, each.plurals + (form != words[place]))
                for each in begun
                for form in forms
                if (node := each.node.after.get(form))
            ]
            yield from (each for each in begun if each.node.target)
            if self._source == "en" and words[place + 1 : place + 2] != ["of"]:
                # Only the head of an English term takes the plural: `users group files` holds no `user group`.
                begun = [each for each in begun if not each.plurals or "of" in words[first : place + 1]]
            if not begun:
                return

    def _plurals(self, target: Sequence[str], output: str) -> Iterator[int]:
        """Where the words stand in an output, any of them in the plural."""
        matches = list(_WORD.finditer(output))
        forms = [(match[0], *singulars(match[0], self._target)) for match in matches]
        for first in range(len(matches) - len(target) + 1):
            if all(word in forms[place] for place, word in enumerate(target, first)):
                yield matches[first].start()


def _fold(text: str) -> str:
    return text.upper().casefold()
