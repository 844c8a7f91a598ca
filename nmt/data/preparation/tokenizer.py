"""What search, ensembles and training know of a model's tokens, be the model ours or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

WORD_START = "▁"


@dataclass(frozen=True)
class SpecialTokens:
    pad: int
    unknown: int
    start: int  # the decoder's first input; it may be one of the other ids
    end: int  # closes every source and every target


class Speller(Protocol):
    """All that preparing a text for a model needs to know of it."""

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """The token ids of sources, without any special token."""

    def unspellable(self, text: str, target: bool = False) -> str:
        """The characters of a source, or of a `target`, that encoding would lose; each once."""


class Tokenizer(Speller, Protocol):
    @property
    def special(self) -> SpecialTokens: ...

    @property
    def pieces(self) -> list[str]:
        """Every token's text, by id, as SentencePiece writes it. Two vocabularies are the same if these are."""

    @property
    def unprintable(self) -> list[int]:
        """Tokens that no translation may hold."""

    def __len__(self) -> int:
        """The size of the output layer."""

    def encode_targets(self, lines: Sequence[str]) -> list[list[int]]:
        """As `encode`, for translations."""

    def save(self, folder: Path) -> None: ...

    def decode(self, ids: Sequence[int]) -> str: ...
