"""Chooses what stand-ins look like, given the characters that a vocabulary can spell."""

from collections.abc import Iterator
from itertools import count, product
from math import ceil, log
from string import ascii_letters, ascii_lowercase, digits, punctuation
from typing import Protocol, runtime_checkable

from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.tokenizer import Speller

# Short and common names, which models copy better than a span's own.
NAMES = ("name", "value", "host", "device", "error", "model", "port", "type", "id", "mode")
MARKERS = "#@*_=+|/XQZxqz"  # where there are no braces, the first of these that the vocabulary has starts a stand-in


@runtime_checkable
class GrownSpeller(Protocol):
    """A vocabulary that fine-tuning may have added characters to."""

    unfamiliar: str  # those that the model met too seldom to copy them reliably


class StandInStyle:
    """Makes the stand-ins for one model.

    The best are `{name}` for a placeholder and `[text]({url})` for a pair of tags, as models meet those in training.
    A vocabulary without braces gets `#1` and `[text]`, and one without digits gets whatever letters it has.
    """

    def __init__(self, vocab: Speller, training_sources: SourceText | None = None) -> None:
        self.vocab, self.training_sources = vocab, training_sources
        self._is_readable: dict[str, bool] = {}  # by character
        printable = " ".join(ascii_letters + digits + punctuation)
        self._known = set(printable).difference(vocab.unspellable(printable), vocab.unspellable(printable, target=True))
        if isinstance(vocab, GrownSpeller):
            self._known -= set(vocab.unfamiliar)
        self._has_braces = self.can_spell("{}()" + ascii_lowercase)
        self.has_brackets = self.can_spell("[]")
        self.marker = "{" if self._has_braces else next(filter(self.can_spell, MARKERS), MARKERS[0])

    def can_spell(self, text: str) -> bool:
        """Tells whether the text is ASCII that the model can both read and write."""
        return self._known.issuperset(text)

    def can_read(self, text: str) -> bool:
        """Tells whether the model has met each character of the text in its sources."""
        for character in set(text).difference(self._is_readable):
            [tokens] = self.vocab.encode([character])
            is_in_bytes = len(tokens) > 2  # a word's start, then two or more bytes: it has no token of its own
            is_unknown_ascii = character.isascii() and not character.isspace() and not self.can_spell(character)
            self._is_readable[character] = not (is_in_bytes or is_unknown_ascii or self.vocab.unspellable(character))
        return all(self._is_readable[character] for character in text)

    def names(self, preferred: str | None, needed: int) -> Iterator[str]:
        """Yields at least `needed` stand-ins, none of which could be taken for the start of another."""
        if self._has_braces:
            yield from ("{" + name + "}" for name in (preferred, *NAMES) if name)
            for size in count(1):
                yield from ("{" + "".join(name) + "}" for name in product(ascii_lowercase, repeat=size))
        elif self.can_spell(digits):
            yield from (f"{self.marker}{number}" for number in count(1))
        else:
            letters = [letter for letter in ascii_letters if letter in self._known and letter != self.marker]
            letters = letters if len(letters) > 1 else ["a", "b"]
            size = ceil(log(needed + 1, len(letters)))
            yield from (self.marker + "".join(name) for name in product(letters, repeat=size))

    def closing(self, name: str) -> str:
        """Returns the stand-in for the closing tag of a pair."""
        if not self.has_brackets:
            return name
        return f"]({name})" if self._has_braces else "]"
