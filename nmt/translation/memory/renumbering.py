"""Gives a near match the numbers of the sentence that it is to guide. Copied as it is, it would hand on its own.

For "Wait 30 seconds", the match "Wait 10 seconds" → "10 Sekunden warten" gets a 30 on both sides. A number is
replaced by the sentence's number that has the same neighbouring words. One with no sure replacement is taken out.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nmt.base.text import Languages, squeeze
from nmt.translation.memory.index import Match, words_of
from nmt.translation.protection.markup.numbers import localized, spellings
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import Span, replace_spans

Neighbours = set[tuple[str, ...]]  # such as {("before", "wait"), ("after", "seconds")}


def renumbered(match: Match, sentence: str, protection: Protection, languages: Languages) -> Match:
    """Returns the match with the sentence's numbers in its source and in its translation."""
    old = list(_numbers_with_neighbours(match.source, protection))
    if not old:
        return match
    new = list(_numbers_with_neighbours(sentence, protection))
    source_edits = [(number, _replacement(number, neighbours, new)) for number, neighbours in old]
    if all(number.text == replacement for number, replacement in source_edits):
        return match

    # The translation may write a number in another format, so it is recognised by its digits.
    changes: dict[str, set[tuple[str, str]]] = {}
    for number, replacement in source_edits:
        changes.setdefault(_digits(number), set()).add((number.text, replacement))

    def in_translation(number: Span) -> str:
        own_changes = changes.get(_digits(number), set())
        if len(own_changes) != 1:
            return ""
        [(before, after)] = own_changes
        if not after:
            return ""
        return spellings(after, languages)[0] if number.text == before else localized(after, languages)

    target_edits = [(number, in_translation(number)) for number in protection.numbers(match.target)]
    source, target = replace_spans(match.source, source_edits), replace_spans(match.target, target_edits)
    return replace(match, source=squeeze(source), target=squeeze(target))


def _replacement(number: Span, neighbours: Neighbours, new: Sequence[tuple[Span, Neighbours]]) -> str:
    """Returns the one new number that shares the most neighbours with an old one; else the old if it stays; else ""."""
    most_shared = max([1, *(len(neighbours & own) for _, own in new)])
    best = {candidate.text for candidate, own in new if len(neighbours & own) == most_shared}
    if len(best) == 1:
        return best.pop()
    return number.text if any(candidate.text == number.text for candidate, _ in new) else ""


def _numbers_with_neighbours(text: str, protection: Protection) -> Iterator[tuple[Span, Neighbours]]:
    for number in protection.numbers(text):
        before, after = words_of(text[: number.start].casefold())[-1:], words_of(text[number.end :].casefold())[:1]
        yield number, {("before", *before), ("after", *after)}


def _digits(number: Span) -> str:
    return re.sub(r"\D", "", number.text)
