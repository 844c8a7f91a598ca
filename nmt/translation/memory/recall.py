"""What a memory has for a line, and its near matches for a segment in the form in which the model sees them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from more_itertools import map_reduce

from nmt.base.text import Languages, Pair, normalize
from nmt.search.settings import SearchOptions
from nmt.translation.memory.index import ALMOST, CANDIDATES, Match, Memory, NearMatches, similarity, stems_of
from nmt.translation.memory.renumbering import renumbered
from nmt.translation.outputs import Translation
from nmt.translation.protection.markup.decorations import Decoration, find_decoration, find_lead
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.sentence_ends import sentence_ends
from nmt.translation.protection.markup.spans import mask_spans
from nmt.translation.protection.stand_ins import Draft

MATCHES = 4
LEAST_SIMILARITY = 0.4  # with no match so close, the model works alone
LONGEST = 600  # characters on a side of a match that guides the search
_QUOTES = "\"'„“”‚‘’«»‹›「」"
_SEVERAL = re.compile(r"[.!?>|]\W{0,3}\s\S|[。！？।؟].")  # spares most pairs the search for their sentences


def known_translations(memory: Memory, line: str, protection: Protection, options: SearchOptions) -> list[Translation]:
    """Those of this very line, as they are. One that would break a program is none."""
    if not (texts := memory.translations(line)) or not options.protect:
        return [Translation(text, 0.0, 0.0, match=1.0) for text in texts[: options.n_best]]
    indent = line.removesuffix(line.lstrip(" \t")) * bool(find_lead(line.lstrip(), numbered=True))
    intact = [text for text in texts if protection.check(line, text).intact]
    return [Translation(indent + text, 0.0, 0.0, match=1.0) for text in intact[: options.n_best]]


def with_closeness(memory: Memory, line: str, found: Sequence[Translation]) -> list[Translation]:
    closest = max((min(match.similarity, ALMOST) for match in memory.closest(line)), default=0.0)
    return [replace(each, match=closest) for each in found]


def recall(memory: Memory, segment: str, protection: Protection | None, languages: Languages) -> NearMatches | None:
    """The closest, and then each time the one that is both close and has most of the words that no other had."""
    found: dict[str, Match] = {}
    terms = {target for _, target in protection.terms(segment)} if protection else set()
    for match in memory.closest(segment, CANDIDATES):
        if protection and _SEVERAL.search(match.source) and not _SEVERAL.search(segment):
            pairs = sentences_of((match.source, match.target), protection, languages)
            match = max((Match(*pair, similarity(segment, pair[0])) for pair in pairs), key=lambda m: m.similarity)
        if terms and protection and _breaks_a_term(match, terms, protection):
            continue
        if max(len(match.source), len(match.target)) <= LONGEST:
            found.setdefault(match.source, match)
    if not any(match.similarity >= LEAST_SIMILARITY for match in found.values()):
        return None
    wanted = set(stems_of(segment))
    left = {match: wanted.intersection(stems_of(match.source)) for match in found.values()}
    chosen: list[Match] = []
    share = 1 / (len(wanted) or 1)
    while left and len(chosen) < MATCHES:
        worths = {each: each.similarity + share * bool(chosen) * len(words & wanted) for each, words in left.items()}
        wanted -= left.pop(best := max(worths, key=worths.__getitem__))
        chosen.append(best)
    pairs = [(_unframed(each.source, protection), _unframed(each.target, protection)) for each in chosen]
    alike = (Match(source, target, similarity(segment, source)) for source, target in pairs)
    fitted = (renumbered(each, segment, protection or Protection(), languages) for each in alike)
    matches = [each for each in fitted if each.source and each.target]
    return NearMatches(matches, list(left)) if matches else None


def drafted(match: Match, draft: Draft) -> Match:
    """`draft` is that of the match's source. The target becomes what the model would have had to write for it."""
    target = match.target.removeprefix(draft.before.strip()).removesuffix(draft.after.strip()).strip()
    hidden = [each for each in draft.constraints.items if each.text] if draft.constraints else []
    if spellings := map_reduce(hidden, lambda each: each.text or "", lambda each: each.spellings[0]):
        texts = sorted(spellings, key=len, reverse=True)

        def stand_in(found: re.Match[str]) -> str:
            own = spellings[texts[(found.lastindex or 1) - 1]]
            return own.pop(0) if own[1:] else own[0]

        target = re.sub("|".join(f"({_in_any_quotes(text)})" for text in texts), stand_in, target)
    return Match(draft.source, target, match.similarity)


def sentences_of(pair: Pair, protection: Protection, languages: Languages) -> Sequence[Pair]:
    """Each sentence with its translation, if both sides have as many."""

    def cut(text: str, language: str) -> Iterator[str]:
        ends = sentence_ends(text, protection.outer_spans(text), language, protection.carry_over.own_stops)
        return filter(None, (text[start:end].strip() for start, end in pairwise([0, *ends])))

    sources, targets = list(cut(pair[0], languages.source)), list(cut(pair[1], languages.target))
    return list(zip(sources, targets, strict=True)) if len(sources) == len(targets) else [pair]


def _breaks_a_term(match: Match, terms: set[str], protection: Protection) -> bool:
    """Its own word would be copied, and the glossary's put somewhere beside it."""
    shared = (span.text for span, target in protection.terms(match.source) if target in terms)
    return not all(protection.check(term, match.target).terms.kept for term in shared)


def _in_any_quotes(text: str) -> str:
    """A placeholder is hidden with its quotes, and a translation has its own."""
    if (core := text.strip(_QUOTES)) in (text, ""):
        return re.escape(text)
    return f"(?:[{_QUOTES}] ?)?{re.escape(core)}(?: ?[{_QUOTES}])?"


def _unframed(text: str, protection: Protection | None) -> str:
    text = normalize(text)
    if not (protection and find_decoration(text)):
        return text
    return Decoration.take_off(
        text, mask_spans(text, protection.outer_spans(text)), False, lambda _: False, protection.carry_over.forces
    ).text
