"""What stand-ins look like, given the characters that a vocabulary can spell."""

from collections.abc import Iterator
from itertools import count, product
from math import ceil, log
from string import ascii_letters, ascii_lowercase, digits, punctuation
from typing import Protocol, runtime_checkable

from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Speller

# Short and common names, which models copy better than a span's own.
NAMES = ("name", "value", "host", "device", "error", "model", "port", "type", "id", "mode")
MARKERS = "#@*_=+|/XQZxqz"


@runtime_checkable
class GrownSpeller(Protocol):
    """A vocabulary that fine-tuning may have added characters to."""

    unfamiliar: str  # those that the model met too seldom to copy them reliably


class StandInStyle:
    """`{name}` and `[text]({url})`, which models meet in training; else `#1` and `[text]`; else whatever there is."""

    def __init__(self, vocab: Speller, sources: SourceText | None = None) -> None:
        self.sources = sources
        self._vocab, self._readable = vocab, dict[str, bool]()
        every = " ".join(ascii_letters + digits + punctuation)
        self._known = set(every).difference(vocab.unspellable(every), vocab.unspellable(every, target=True))
        if isinstance(vocab, GrownSpeller):
            self._known -= set(vocab.unfamiliar)
        self._braces = self.can_spell("{}()" + ascii_lowercase)
        self.brackets = self.can_spell("[]")
        self.marker = "{" if self._braces else next(filter(self.can_spell, MARKERS), MARKERS[0])

    def can_spell(self, text: str) -> bool:
        return self._known.issuperset(text)

    def can_read(self, text: str) -> bool:
        """A character that it has only as bytes, of which there are two or more after a word's start, it never met."""
        for each in set(text).difference(self._readable):
            [tokens] = self._vocab.encode([each])
            lost = self._vocab.unspellable(each) or (each.isascii() and each.strip() and not self.can_spell(each))
            self._readable[each] = not lost and len(tokens) <= 2
        return all(map(self._readable.get, text))

    def names(self, best: str | None, most: int) -> Iterator[str]:
        """At least `most` stand-ins, none of which could be taken for the start of another."""
        if self._braces:
            yield from (f"{{{name}}}" for name in (best, *NAMES) if name)
            yield from (f"{{{''.join(name)}}}" for size in count(1) for name in product(ascii_lowercase, repeat=size))
        elif self.can_spell(digits):
            yield from (f"{self.marker}{number}" for number in count(1))
        else:
            letters = [each for each in ascii_letters if each in self._known and each != self.marker]
            letters = letters if len(letters) > 1 else ["a", "b"]
            names = product(letters, repeat=ceil(log(most + 1, len(letters))))
            yield from (self.marker + "".join(name) for name in names)

    def closing(self, name: str) -> str:
        return name if not self.brackets else f"]({name})" if self._braces else "]"
