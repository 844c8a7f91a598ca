"""A glossary's terms in a source, and their translations in an output."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from nmt.base.languages import UNSPACED
from nmt.base.text import Pair, normalize
from nmt.markup.spans import Span

# In a script without spaces, a term may start anywhere.
_WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+|\S")


class Terms:
    """Terms match whole words, the longest first. One in lower case matches any case; one with a capital, itself."""

    def __init__(self, glossary: Iterable[Pair]) -> None:
        self._targets: dict[tuple[str, ...], str] = {}
        for term, target in glossary:
            self._targets.setdefault(tuple(_WORD.findall(term)), target)
        self._longest = max(map(len, self._targets), default=0)

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each term with its translation."""
        matches = list(_WORD.finditer(text)) if self._targets else []
        first = 0
        while first < len(matches):
            words = tuple(match[0] for match in matches[first : first + self._longest])
            while words and not (target := self._translation(words)):
                words = words[:-1]
            if words and target:
                start, end = matches[first].start(), matches[first + len(words) - 1].end()
                yield Span(start, end, text[start:end], "term"), target
            first += len(words) or 1

    def _translation(self, words: tuple[str, ...]) -> str | None:
        return self._targets.get(words) or self._targets.get(tuple(word.lower() for word in words))


def count_met(targets: Sequence[str], output: str) -> int:
    """A translation counts in any case and with any ending, but it must start a word."""
    met, output = 0, normalize(output)  # a stored model may write separate accents
    for target, wanted in Counter(target.upper().casefold() for target in targets).items():
        start = rf"(?<![^\W{UNSPACED}])" if re.match(rf"[^\W{UNSPACED}]", target) else ""
        met += min(wanted, len(re.findall(start + re.escape(target), output.upper().casefold())))
    return met
