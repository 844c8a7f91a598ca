"""The subword vocabulary of our own models, which turns text into token ids and back.

One SentencePiece vocabulary serves all languages of a model. A common word is one token, and a rare one is several:
"the catfish" may be `▁the ▁cat fish`. A character that the vocabulary lacks is spelled in its UTF-8 bytes, each of
which has a token. So no word is ever unknown, and decoding gives back any normalised text exactly.
"""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece

from nmt.base.text import NO_BREAK_SPACES, normalize, squeeze
from nmt.data.preparation.tokenizer import WORD_START, SpecialTokens

RESERVED = 4 + 256  # tokens that every vocabulary has: the four special ones, and one for each byte
VOCAB_FILE = "vocab.model"
# SentencePiece would turn a "▁" in the user's text into a space. So it is encoded as this line separator, which
# normalised text cannot otherwise hold, and is put back after decoding.
TYPED_WORD_START = "\u2028"
TAG_BYTES = range(0x20)  # no normalised text holds these control characters, so their tokens are free to be tags


class Vocabulary:
    """A learned SentencePiece model behind the `Tokenizer` interface, where its methods are described."""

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
        """The ids that no translation may hold: special tokens, and the bytes of ASCII controls and of the space."""
        control_bytes = [*range(0x20), ord(" "), 0x7F]
        return [self.special.pad, self.special.unknown, self.special.start, *map(self._byte_token, control_bytes)]

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """Returns the token ids of each line, after normalising it as the training text was."""
        texts = [self._tidy(normalize(line)).replace(WORD_START, TYPED_WORD_START) for line in lines]
        if self._decomposed:
            texts = [unicodedata.normalize("NFD", text) for text in texts]
        # Line by line, as SentencePiece starts threads each time that it is given a list.
        return [self._processor.encode(text) for text in texts]

    encode_targets = encode  # both languages share the vocabulary

    def unspellable(self, text: str, target: bool = False) -> str:
        return ""  # there is a token for each byte

    def decode(self, ids: Sequence[int]) -> str:
        """Returns the text that these token ids spell."""
        return self._tidy(self._processor.decode(list(ids)).replace(TYPED_WORD_START, WORD_START))

    def tag(self, number: int) -> list[int]:
        """Returns the tokens of a tag, such as the one that tells a model which language to translate into.

        Each `number` from 0 has a tag of its own, made of tokens that no text is encoded into. The first 32 tags are
        one token long, and later ones are longer.
        """
        leading, last = divmod(number, len(TAG_BYTES))
        prefix = self.tag(leading - 1) if leading else []
        return [*prefix, self._byte_token(TAG_BYTES[last])]

    def _byte_token(self, byte: int) -> int:
        return self.pieces.index(f"<0x{byte:02X}>")

    def _tidy(self, text: str) -> str:
        """Collapses whitespace, and turns a no-break space that training never saw into a plain space."""
        return squeeze(text if text.isascii() else text.translate(self._unseen_spaces))

    @cached_property
    def _decomposed(self) -> bool:
        """Whether the vocabulary was learned from text in which accents are separate characters (NFD).

        A stored model's may have been. That model knows no composed accents, so its input is decomposed too.
        """
        text = " ".join(self.pieces)
        return unicodedata.is_normalized("NFD", text) and not unicodedata.is_normalized("NFC", text)

    @cached_property
    def _unseen_spaces(self) -> dict[int, str]:
        """The table for `str.translate` that replaces the no-break spaces which have no token."""
        return {ord(space): " " for space in NO_BREAK_SPACES if space not in self.pieces}
