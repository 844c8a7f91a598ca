"""The interface through which training and search turn text into token ids and back.

Our own `Vocabulary` implements it, and so does the tokeniser of a Hub model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

WORD_START = "▁"  # SentencePiece's sign for a space: "the cats" may be the tokens ▁the, ▁cat and s


@dataclass(frozen=True)
class SpecialTokens:
    """The ids of the tokens that stand for no text."""

    pad: int  # fills the shorter sentences of a batch up to the longest
    unknown: int  # replaces what the vocabulary cannot spell
    start: int  # the decoder's first input; it may be one of the other ids
    end: int  # closes every source and every target


class Speller(Protocol):
    """The part of a tokeniser that is needed to prepare a model's input: how it spells text in tokens."""

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """Returns the token ids of each source sentence, without any special token."""

    def unspellable(self, text: str, target: bool = False) -> str:
        """Returns the characters of a source, or of a `target`, that encoding would lose. Each is given once."""


class Tokenizer(Speller, Protocol):
    """Turns text into a model's token ids, and its token ids back into text."""

    @property
    def special(self) -> SpecialTokens:
        """The ids of the padding, unknown, start and end tokens."""

    @property
    def pieces(self) -> list[str]:
        """The text of every token, in order of id, as SentencePiece writes it.

        Two vocabularies count as the same if their pieces are.
        """

    @property
    def unprintable(self) -> list[int]:
        """The ids of the tokens that search must never put into a translation."""

    def __len__(self) -> int:
        """Returns the number of tokens, which is also the size of the model's output layer."""

    def encode_targets(self, lines: Sequence[str]) -> list[list[int]]:
        """Returns the token ids of each target sentence, without any special token."""

    def save(self, folder: Path) -> None:
        """Writes the tokeniser's files into a model's folder."""

    def decode(self, ids: Sequence[int]) -> str:
        """Returns the text that these token ids spell."""
