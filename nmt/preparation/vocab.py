"""One SentencePiece vocabulary for both languages. Any text round-trips, apart from whitespace."""

import io
import random
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece
from pydantic import PositiveInt

from nmt.base.errors import NmtError
from nmt.base.settings import Settings
from nmt.base.text import squeeze

PAD, UNK, BOS, EOS = range(4)
RESERVED = 4 + 256  # the control tokens, then a token for each byte
VOCAB_FILE = "vocab.model"
WORD_START = "▁"
# SentencePiece would turn a typed "▁" into a space. It travels instead as a
# whitespace character, which squeezed text cannot otherwise hold.
TYPED_WORD_START = "\u2028"


class TokenizeSettings(Settings):
    vocab_size: PositiveInt = 4000
    sample: PositiveInt = 500_000


class Vocabulary:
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
        """Every token's text, by id. Two vocabularies are the same if these are."""
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def unprintable(self) -> list[int]:
        """Tokens that no translation may hold: control tokens and the bytes of ASCII control and space."""
        return [PAD, UNK, BOS, *(self.pieces.index(f"<0x{byte:02X}>") for byte in (*range(0x21), 0x7F))]

    @property
    def space(self) -> int:
        """The token that starts a word and holds none of it."""
        return int(self._processor.piece_to_id(WORD_START))

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """Token ids, without start or end token."""
        return list(self._processor.encode([squeeze(line).replace(WORD_START, TYPED_WORD_START) for line in lines]))

    def decode(self, ids: Sequence[int]) -> str:
        return squeeze(self._processor.decode(list(ids)).replace(TYPED_WORD_START, WORD_START))


def learn_vocabulary(lines: Iterable[str], settings: TokenizeSettings, seed: int) -> Vocabulary:
    """Byte-pair encoding of a seeded sample. A small corpus may give fewer tokens than asked for."""
    sample = _reservoir(lines, settings.sample, random.Random(seed))
    characters = {" "}.union(*sample)
    if settings.vocab_size < RESERVED + len(characters):
        raise NmtError(
            f"tokenize.vocab_size is {settings.vocab_size}, "
            f"but this corpus needs at least {RESERVED + len(characters)}: "
            f"{len(characters)} characters and {RESERVED} reserved tokens."
        )
    model = io.BytesIO()  # with no file names involved, none is recorded in the model
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        model_type="bpe",
        vocab_size=settings.vocab_size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        byte_fallback=True,
        normalization_rule_name="identity",
        max_sentence_length=1 << 22,
        pad_id=PAD,
        unk_id=UNK,
        bos_id=BOS,
        eos_id=EOS,
        num_threads=1,
        minloglevel=2,
    )
    return Vocabulary(model.getvalue())


def _reservoir(lines: Iterable[str], size: int, generator: random.Random) -> list[str]:
    """A uniform sample of `size` lines, in one pass."""
    sample: list[str] = []
    for count, line in enumerate(lines):
        if count < size:
            sample.append(line)
        elif (slot := generator.randrange(count + 1)) < size:
            sample[slot] = line
    return sample
