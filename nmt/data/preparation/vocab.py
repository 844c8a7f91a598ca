"""One SentencePiece vocabulary for all languages. Any text round-trips, once it is normalised."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece

from nmt.base.text import NO_BREAK_SPACES, normalize, squeeze
from nmt.data.preparation.tokenizer import WORD_START, SpecialTokens

RESERVED = 4 + 256  # the control tokens, then a token for each byte
VOCAB_FILE = "vocab.model"
# SentencePiece would turn a typed "▁" into a space. It travels instead as a
# whitespace character, which squeezed text cannot otherwise hold.
TYPED_WORD_START = "\u2028"
TAG_BYTES = range(0x20)  # no normalised text holds these control characters, so their tokens are free to be tags


class Vocabulary:
    """Our own `Tokenizer`."""

    special = SpecialTokens(pad=0, unknown=1, start=2, end=3)

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls((folder / VOCAB_FILE).read_bytes())

    def save(self, folder: Path) -> None:
        (folder / VOCAB_FILE).write_bytes(self.model)

    def __len__(self) -> int:
        return int(self._processor.get_piece_size())

    @cached_property
    def pieces(self) -> list[str]:
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def unprintable(self) -> list[int]:
        """Special tokens, and the bytes of ASCII control and space."""
        special = self.special.pad, self.special.unknown, self.special.start
        return [*special, *(self.pieces.index(f"<0x{byte:02X}>") for byte in (*range(0x21), 0x7F))]

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        texts = [self._tidy(normalize(line)).replace(WORD_START, TYPED_WORD_START) for line in lines]
        if self._decomposed:
            texts = [unicodedata.normalize("NFD", text) for text in texts]
        return list(map(self._processor.encode, texts))  # given a list, it would start threads at each call

    encode_targets = encode

    def unspellable(self, text: str, target: bool = False) -> str:
        return ""  # there is a token for each byte

    def decode(self, ids: Sequence[int]) -> str:
        return self._tidy(self._processor.decode(list(ids)).replace(TYPED_WORD_START, WORD_START))

    def tag(self, number: int) -> list[int]:
        """Tokens that no text is encoded into, and others for each `number` from 0. The first 32 tags have one."""
        higher, last = divmod(number, len(TAG_BYTES))
        return [*(self.tag(higher - 1) if higher else []), self.pieces.index(f"<0x{TAG_BYTES[last]:02X}>")]

    def _tidy(self, text: str) -> str:
        """A no-break space that training never saw is a plain space."""
        return squeeze(text if text.isascii() else text.translate(self._unseen_spaces))

    @cached_property
    def _decomposed(self) -> bool:
        """Whether it was learned from text with separate accents, as a stored one may be. Its model knows no others."""
        text = " ".join(self.pieces)
        return unicodedata.is_normalized("NFD", text) and not unicodedata.is_normalized("NFC", text)

    @cached_property
    def _unseen_spaces(self) -> dict[int, str]:
        return {ord(space): " " for space in NO_BREAK_SPACES if space not in self.pieces}
