"""Cutting a line into the segments that a model can translate, and what joins their translations."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nmt.base.languages import SCRIPTS_WITH_UNSPACED_SENTENCES, UNSPACED_CHARACTER, script_of
from nmt.base.text import normalize
from nmt.data.preparation.tokenizer import Speller
from nmt.translation.protection.markup.spans import Span

MAX_SOURCE_TOKENS = 256
PIECE_TOKENS = 64  # of the pieces of a longer one: models are trained on sentences, and do best near their length


def tidy(line: str, spans: Sequence[Span]) -> str:
    """The line normalised, but for the `spans`, which stay as they are."""
    bounds = [0, *(place for span in spans for place in (span.start, span.end)), len(line)]
    parts = (line[start:end] for start, end in pairwise(bounds))
    return "".join(part if odd % 2 else normalize(f"|{part}|")[1:-1] for odd, part in enumerate(parts)).strip()


def piece_ends(text: str, vocab: Speller) -> Iterator[int]:
    """Text past the limit is cut after a sentence, else between words, else between characters; never at a NUL."""

    def quality(place: int) -> tuple[bool, bool, int]:
        before, new_word = text[place - 1], text[place] == " "
        return before in "。！？" or (new_word and before in ".!?"), new_word, place

    def count(part: str) -> int:
        return len(vocab.encode([re.sub("\0+", "{x}", part)])[0])

    tokens, start = count(text), 0
    while tokens > MAX_SOURCE_TOKENS and start < len(text):
        end = min(len(text), start + 2 * PIECE_TOKENS * len(text) // tokens)
        while count(text[start:end]) > PIECE_TOKENS:
            end = start + (end - start) * 3 // 4
        if end < len(text):
            end = max(range(start + 1, end + 1), key=quality)
        while text[end - 1 : end + 1] == "\0\0":
            end += 1
        yield (start := end)
    if start < len(text):
        yield len(text)


def joiner(before: str, after: str, language: str) -> str:
    """What goes between the translations of two segments that follow each other."""
    spaced = before[-1].isspace() or after[0].isspace()
    if before.rstrip().endswith((">", "|")) or after.lstrip().startswith(("<", "|")):
        return " " * spaced
    if script_of(language) in SCRIPTS_WITH_UNSPACED_SENTENCES:
        return ""
    return " " * (spaced or bool(UNSPACED_CHARACTER.search(before[-2:] + after[0])))
