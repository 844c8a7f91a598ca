"""Finds where the sentences of a line end, in any script. The library sentencex knows the abbreviations."""

import re
from collections.abc import Sequence
from itertools import accumulate

import regex
import sentencex

from nmt.base.languages import base_language
from nmt.base.sentence_splitting import BLOCKS
from nmt.translation.protection.markup.spans import Span, find_pairs, mask_spans

# A tag that ends a sentence, such as `</p>`, or a `\n` that is written with a backslash
_BLOCK_TAG = re.compile(rf"</?(?:{BLOCKS})[\s/>]|(?-i:\\n)+$", re.IGNORECASE)
_CLOSING_QUOTE = re.compile(r"&(?:quot|apos);\s*")  # the end of `Yes . &quot;`, as Moses's tokeniser writes it
_BAR = re.compile(r"(?<!\S)\|(?!\S)")  # between the cells of a table: `Name | Size`
_SHAD = r"[\p{Terminal_Punctuation}&&\p{Tibetan}]"  # Tibetan's full stop
# A full stop outside ASCII, such as `。`. Unicode's list lacks two that are added here: Tibetan's shad, which may
# come twice with a space between, and the two word spaces that are typed for the Ethiopic full stop.
_FULL_STOP = regex.compile(rf"(?V1)[\p{{Sentence_Break=STerm}}--\p{{ASCII}}]|{_SHAD}+(?: {_SHAD}+)*|\u1361\u1361")
_ASCII_STOP = re.compile("[.!?]")


def has_stop(text: str) -> bool:
    """Tells whether the text holds a sign that ends sentences in its script."""
    return bool(_ASCII_STOP.search(text) or _FULL_STOP.search(text))


def sentence_ends(line: str, spans: Sequence[Span], language: str, own_stops: Sequence[str] = ()) -> list[int]:
    """Returns the offsets at which the line's sentences, HTML blocks and table cells end, in order.

    No end lies inside a span, or inside emphasis that covers only a part of the line. `own_stops` are further signs
    with which a corpus ends its sentences, such as `::`.
    """
    masked = _FULL_STOP.sub(lambda stop: _as_known_stop(stop[0]), mask_spans(line, spans, "X"))
    for stop in own_stops:
        masked = re.sub(rf"{re.escape(stop)}(?!\S)", _as_known_stop(stop), masked)
    sentences = sentencex.segment(base_language(language), masked)
    blocks = [place for span in spans if _BLOCK_TAG.match(span.text) for place in (span.start, span.end)]
    blocks += [place for bar in _BAR.finditer(masked) for place in bar.span()]
    ends = {*blocks, *(end for end in accumulate(map(len, sentences)) if not _CLOSING_QUOTE.fullmatch(line, end))}
    for first, last in find_pairs(spans).items():
        if spans[first].kind == "mark" and (spans[first].start, spans[last].end) != (0, len(line)):
            ends.difference_update(range(spans[first].start + 1, spans[last].end))
    return sorted({*ends, len(line)} - {0})


def _as_known_stop(stop: str) -> str:
    """Returns a text of the same length at which sentencex ends a sentence, whatever follows."""
    return "。" * len(stop)
