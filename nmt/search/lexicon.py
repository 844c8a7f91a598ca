"""The text that each token writes, and the tokens that write a given text. Masks and constraints are built from it.

Most tokens write whole characters. A vocabulary may also have a *byte token* for each byte, such as `<0xC3>`, with
which it spells the characters that it lacks: "ß" is `<0xC3> <0x9F>` in UTF-8.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from nmt.base.languages import UNSPACED_CHARACTER
from nmt.data.preparation.tokenizer import WORD_START

LONGEST_CHARACTER = 4  # in bytes
_CONTINUATION_BYTES = range(0x80, 0xC0)  # in UTF-8, the bytes of a character after its first
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of Persian and of Indic scripts
_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufffd]")


class Lexicon:
    """Sorts a vocabulary's tokens by what they write. `unprintable` are those that no output's text may hold."""

    def __init__(self, pieces: Sequence[str], unprintable: Collection[int]) -> None:
        self.size = len(pieces)
        self.bytes: dict[int, int] = {}  # each token that is part of a character, with its byte
        self.texts: dict[int, str] = {}  # each other token that an output may hold, with its text
        self.tokens: dict[str, list[int]] = defaultdict(list)  # the reverse of `texts`
        unprintable = set(unprintable)
        for token, piece in enumerate(pieces):
            byte = _BYTE_PIECE.fullmatch(piece)
            text = chr(int(byte[1], 16)) if byte else piece.replace(WORD_START, " ")
            if byte and not text.isascii():
                self.bytes[token] = ord(text)
            elif token not in unprintable and not _UNPRINTABLE.search(text):
                self.texts[token] = text
                self.tokens[text].append(token)

        self.leading_bytes = self._bytes_after(b"")  # the byte tokens that may begin a character
        # The other byte tokens are among the banned ones, and are allowed only where `next_bytes` names them.
        self.banned = sorted(set(range(self.size)).difference(self.texts, self.leading_bytes))
        self.blank = [token for token, text in self.texts.items() if not text.strip()]
        # The tokens that go on with a word. In a script without spaces, any token may begin a new one.
        self.inside_words = set(self.bytes) | {
            token for token, text in self.texts.items() if text[:1].isalpha() and not UNSPACED_CHARACTER.match(text)
        }
        self._sorted_texts = sorted(self.tokens)
        self._holding: dict[str, list[int]] = {}

    def tokens_holding(self, character: str) -> list[int]:
        """Returns the tokens whose text holds `character`."""
        if character not in self._holding:
            self._holding[character] = [token for token, text in self.texts.items() if character in text]
        return self._holding[character]

    def tokens_starting(self, text: str) -> Iterator[int]:
        """Yields the tokens with which one can start to write `text`. For "ab", they write "a", "ab" or "abc"."""
        for end in range(1, len(text)):
            yield from self.tokens.get(text[:end], ())
        # In sorted order, all texts that begin with `text` stand together.
        first = bisect_left(self._sorted_texts, text)
        last = bisect_left(self._sorted_texts, f"{text}\U0010ffff")
        for longer in self._sorted_texts[first:last]:
            yield from self.tokens[longer]

    def fewest_tokens(self, text: str) -> list[int]:
        """Returns how many tokens it takes to write `text[start:]`, for each start from 0 to `len(text)`."""
        fewest = [0] * (len(text) + 1)
        for start in reversed(range(len(text))):
            token_ends = (end for end in range(start + 1, len(text) + 1) if text[start:end] in self.tokens)
            fewest[start] = 1 + min((fewest[end] for end in token_ends), default=len(text))
        return fewest

    def next_bytes(self, last_tokens: Sequence[int]) -> list[int]:
        """Returns the byte tokens that may follow if `last_tokens` stop inside a character, and otherwise none."""
        begun = b""
        for token in reversed(last_tokens):
            if token not in self.bytes:
                break
            begun = bytes([self.bytes[token]]) + begun
            if begun[0] not in _CONTINUATION_BYTES:
                return self._bytes_after(begun)
        return []

    def _bytes_after(self, begun: bytes) -> list[int]:
        return [token for token, byte in self.bytes.items() if _can_become_printable(begun + bytes([byte]))]


@cache
def _can_become_printable(begun: bytes) -> bool:
    """Says whether these bytes are, or can become, one character that is fit to print."""
    try:
        text = begun.decode()
    except UnicodeDecodeError as error:
        unfinished = error.start == 0 and error.reason == "unexpected end of data"
        return unfinished and any(_can_become_printable(begun + bytes([byte])) for byte in _CONTINUATION_BYTES)
    if len(text) > 1 or text == "\ufffd":
        return False
    is_control_or_space = unicodedata.category(text) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    return text in _JOINERS or not is_control_or_space
