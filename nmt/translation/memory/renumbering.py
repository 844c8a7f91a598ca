"""A near match with the numbers of the text that it is to guide. Copied as it is, it would hand on its own."""

import re
from collections.abc import Iterator
from dataclasses import replace

from more_itertools import map_reduce

from nmt.base.text import Languages, squeeze
from nmt.translation.memory.index import Match, words_of
from nmt.translation.protection.markup.numbers import localized, spellings
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import Span, replace_spans

Neighbours = set[tuple[str, ...]]


def renumbered(match: Match, text: str, protection: Protection, languages: Languages) -> Match:
    """Each number becomes the text's that stands beside the same words. One that has no sure successor is taken out."""
    if not (old := list(_numbers(match.source, protection))):
        return match
    new = list(_numbers(text, protection))
    present = {number.text for number, _ in new}

    def successor(number: Span, beside: Neighbours) -> str:
        most = max([1, *(len(beside & own) for _, own in new)])
        best = {each.text for each, own in new if len(beside & own) == most}
        return best.pop() if len(best) == 1 else number.text * (number.text in present)

    edits = [(number, successor(number, beside)) for number, beside in old]
    if all(number.text == after for number, after in edits):
        return match
    changes = map_reduce(edits, lambda edit: re.sub(r"\D", "", edit[0].text), lambda edit: (edit[0].text, edit[1]), set)

    def translated(number: Span) -> str:
        if len(own := changes.get(re.sub(r"\D", "", number.text), set())) != 1:
            return ""
        [(before, after)] = own
        return after and (spellings(after, languages)[0] if number.text == before else localized(after, languages))

    target = replace_spans(match.target, [(each, translated(each)) for each in protection.numbers(match.target)])
    return replace(match, source=squeeze(replace_spans(match.source, edits)), target=squeeze(target))


def _numbers(text: str, protection: Protection) -> Iterator[tuple[Span, Neighbours]]:
    for number in protection.numbers(text):
        before, after = words_of(text[: number.start].casefold())[-1:], words_of(text[number.end :].casefold())[:1]
        yield number, {("before", *before), ("after", *after)}
