"""Finds the text inside pairs of tags, as `Save` in `<b>Save</b> now`, for when it must be translated by itself."""

import re

from nmt.translation.protection.markup.protection import LETTER, Protection
from nmt.translation.protection.markup.spans import Span, find_pairs

WORD = re.compile(r"[^\W\d_]+")


def inner_texts(segment: str, protection: Protection) -> list[str]:
    """Returns the text inside each outermost pair. A pair around all of the segment's words does not count."""
    spans, words = protection.outer_spans(segment), protection.words(segment)
    texts, covered_until = [], 0
    for opening, closing in sorted(find_pairs(spans).items()):
        start, end = spans[opening].end, spans[closing].start
        if start > covered_until and LETTER.search(words[:start] + words[end:]):
            texts.append(segment[start:end])
            covered_until = end
    return texts


def copied_pairs(segment: str, output: str, protection: Protection) -> list[tuple[Span, str]]:
    """Finds the pairs whose text seems to be untranslated, as it still begins with the same word.

    Returns for each its text's place in the output, and its text in the segment.
    """
    in_source = _simple_pairs(segment, protection)
    if not in_source:
        return []
    in_output = _simple_pairs(output, protection)
    unambiguous = [key for key, texts in in_source.items() if len(texts) == len(in_output.get(key, ())) == 1]
    return [(in_output[key][0], in_source[key][0].text) for key in unambiguous]


def first_word(text: str) -> str:
    """Returns the first run of letters, or "" if there is none."""
    word = WORD.search(text)
    return word[0] if word else ""


def _simple_pairs(text: str, protection: Protection) -> dict[tuple[str, str], list[Span]]:
    """Returns the texts inside the pairs that hold no other span, grouped by closing tag and first word."""
    spans = protection.outer_spans(text)
    texts: dict[tuple[str, str], list[Span]] = {}
    for opening, closing in find_pairs(spans).items():
        inside = text[spans[opening].end : spans[closing].start]
        if closing == opening + 1 and (word := first_word(inside)):
            start, words = spans[closing].start - len(inside.lstrip()), inside.strip()
            texts.setdefault((spans[closing].text, word), []).append(Span(start, start + len(words), words, "tag"))
    return texts
