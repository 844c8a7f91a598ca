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


class Tokenizer(Protocol):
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

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """The token ids of sources, without any special token."""

    def encode_targets(self, lines: Sequence[str]) -> list[list[int]]:
        """The same for translations."""

    def unspellable(self, text: str, target: bool = False) -> str:
        """The characters of a source, or of a `target`, that encoding would lose; each once."""

    def save(self, folder: Path) -> None: ...

    def decode(self, ids: Sequence[int]) -> str: ...
