"""Cutting a line into the segments that a model can translate, and what joins their translations."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import sentencex

from nmt.base.languages import SCRIPTS_WITH_UNSPACED_SENTENCES, UNSPACED_CHARACTER, base_language, script_of
from nmt.base.pieces import BLOCKS
from nmt.base.text import normalize
from nmt.markup.spans import Span, find_pairs, mask_spans
from nmt.preparation.tokenizer import Speller

_BLOCK_TAG = re.compile(rf"</?(?:{BLOCKS})[\s/>]|(?-i:\\n)+$", re.IGNORECASE)
_CLOSING_QUOTE = re.compile(r"&(?:quot|apos);\s*")  # as Moses's tokeniser leaves it, after the stop and a space
_BAR = re.compile(r"(?<!\S)\|(?!\S)")
MAX_SOURCE_TOKENS = 256
PIECE_TOKENS = 64  # of the pieces of a longer one: models are trained on sentences, and do best near their length


def tidy(line: str, spans: Sequence[Span]) -> str:
    """The line normalised, but for the `spans`, which stay as they are."""
    bounds = [0, *(place for span in spans for place in (span.start, span.end)), len(line)]
    parts = (line[start:end] for start, end in pairwise(bounds))
    return "".join(part if odd % 2 else normalize(f"|{part}|")[1:-1] for odd, part in enumerate(parts)).strip()


def sentence_ends(line: str, spans: Sequence[Span], language: str) -> list[int]:
    """Where sentences, HTML blocks and a table's cells end; never inside a span, or emphasis on a part of the line."""
    masked = mask_spans(line, spans, "X")
    sentences = sentencex.segment(base_language(language), masked)
    blocks = [place for span in spans if _BLOCK_TAG.match(span.text) for place in (span.start, span.end)]
    blocks += [place for bar in _BAR.finditer(masked) for place in bar.span()]
    ends = {*blocks, *(end for end in accumulate(map(len, sentences)) if not _CLOSING_QUOTE.fullmatch(line, end))}
    for first, last in find_pairs(spans).items():
        if spans[first].kind == "mark" and (spans[first].start, spans[last].end) != (0, len(line)):
            ends.difference_update(range(spans[first].start + 1, spans[last].end))
    return sorted({*ends, len(line)} - {0})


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
