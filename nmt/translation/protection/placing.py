"""Putting stand-ins into a translation that was made without them, for a model that cannot be made to write them.

A model that has never met a placeholder finds its tokens very improbable. Forced to write one, it loses its thread,
and a longer output even scores better, as it spreads the cost over more tokens. The result is babble. The sentence is
then translated without its stand-ins, and each is put in about as far along as it stood in the source.
"""

import re

import regex

from nmt.base.text import squeeze
from nmt.search.constrained.constraints import Constraints

_WORD_START = re.compile(r"(?<!\S)\S")
_CLOSING_PUNCTUATION = regex.compile(r"\s?\p{Terminal_Punctuation}*$")


def without_stand_ins(text: str, constraints: Constraints) -> str:
    """Returns the words of a source, or of an output that meets the constraints, without what they stand for."""
    pieces = [piece if constraint is None else "\0" for piece, constraint in constraints.parts(text)]
    return squeeze(re.sub(r" ?\0+(?=[.,;:!?])", "", "".join(pieces)).replace("\0", " "))


def with_stand_ins(translation: str, source: str, constraints: Constraints) -> str:
    """Puts the source's stand-ins between the translation's words. Their order stays, which meets the constraints."""
    parts = list(constraints.parts(source))
    letters = sum(_count_letters(piece) for piece, constraint in parts if constraint is None)
    end = min(match.start() for match in _CLOSING_PUNCTUATION.finditer(translation))
    gaps = [*(word.start() for word in _WORD_START.finditer(translation, 0, end)), end]
    text, letters_before, written = "", 0, 0
    for piece, constraint in parts:
        if constraint is None:
            letters_before += _count_letters(piece)
            continue
        wanted = end * letters_before / max(letters, 1)
        gap = min((abs(gap - wanted), gap) for gap in gaps)[1]
        text += f"{translation[written:gap]} {piece}"
        text += "" if gap == end else " "
        written = gap
    return squeeze(text + translation[written:])


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))
