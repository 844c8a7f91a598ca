"""The text that each token writes, and which tokens write a given text."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from nmt.base.languages import UNSPACED_CHARACTER
from nmt.data.preparation.tokenizer import WORD_START

LONGEST_CHARACTER = 4  # in bytes
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufffd]")


class Lexicon:
    def __init__(self, pieces: Sequence[str], unprintable: Collection[int]) -> None:
        self.size = len(pieces)
        self.bytes: dict[int, int] = {}  # the tokens that are part of a character
        self.texts: dict[int, str] = {}  # all others that an output may hold
        self.tokens: dict[str, list[int]] = defaultdict(list)
        unprintable = set(unprintable)
        for token, piece in enumerate(pieces):
            byte = _BYTE.fullmatch(piece)
            text = chr(int(byte[1], 16)) if byte else piece.replace(WORD_START, " ")
            if byte and not text.isascii():
                self.bytes[token] = ord(text)
            elif token not in unprintable and not _UNPRINTABLE.search(text):
                self.texts[token] = text
                self.tokens[text].append(token)
        self.leading_bytes = [token for token, byte in self.bytes.items() if _can_finish(bytes([byte]))]
        # Further bytes are allowed only where `continuations` names them.
        self.banned = sorted(set(range(self.size)).difference(self.texts, self.leading_bytes))
        self.blank = [token for token, text in self.texts.items() if not text.strip()]
        spaced = (token for token, text in self.texts.items() if not UNSPACED_CHARACTER.match(text))
        self.inside_words = {*self.bytes, *(token for token in spaced if self.texts[token][:1].isalpha())}
        self._sorted = sorted(self.tokens)
        self._holding: dict[str, list[int]] = {}

    def holding(self, character: str) -> list[int]:
        if character not in self._holding:
            self._holding[character] = [token for token, text in self.texts.items() if character in text]
        return self._holding[character]

    def along(self, text: str) -> Iterator[int]:
        """The tokens that write the start of `text`, or all of it and perhaps more."""
        for end in range(1, len(text)):
            yield from self.tokens.get(text[:end], ())
        first, last = bisect_left(self._sorted, text), bisect_left(self._sorted, f"{text}\U0010ffff")
        for longer in self._sorted[first:last]:
            yield from self.tokens[longer]

    def fewest_tokens(self, text: str) -> list[int]:
        """How many it takes to write `text[start:]`, for each start."""
        fewest = [0] * (len(text) + 1)
        for start in reversed(range(len(text))):
            ends = (end for end in range(start + 1, len(text) + 1) if text[start:end] in self.tokens)
            fewest[start] = 1 + min((fewest[end] for end in ends), default=len(text))
        return fewest

    def continuations(self, last_tokens: Sequence[int]) -> list[int] | None:
        """The bytes that may follow, if `last_tokens` stop inside a character."""
        begun = b""
        for token in reversed(last_tokens):
            if token not in self.bytes:
                return None
            begun = bytes([self.bytes[token]]) + begun
            if begun[0] >= 0xC0:
                following = [token for token, byte in self.bytes.items() if _can_finish(begun + bytes([byte]))]
                return following or None
        return None


@cache
def _can_finish(begun: bytes) -> bool:
    """Whether these bytes are, or can become, one character that is fit to print."""
    try:
        text = begun.decode()
    except UnicodeDecodeError as error:
        unfinished = error.start == 0 and error.reason == "unexpected end of data"
        return unfinished and any(_can_finish(begun + bytes([byte])) for byte in range(0x80, 0xC0))
    if len(text) > 1 or text == "\ufffd":
        return False
    return text in "\u200c\u200d" or unicodedata.category(text) not in ("Cc", "Cf", "Zs", "Zl", "Zp")
