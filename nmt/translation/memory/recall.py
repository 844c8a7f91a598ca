"""Chooses the near matches that guide one sentence, and puts them in the form in which the model sees them.

For "Delete 3 old files", a memory may have "Delete 5 files", "Delete 5 folders" and "Show old files". The first is
the closest. The last comes next, although the second is closer, as it adds the word "old". The 5 then becomes a 3,
in the source and in its translation, so that copying hands on the right number.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from nmt.base.text import Languages, Pair, normalize
from nmt.translation.memory.index import CANDIDATES, Match, Memory, NearMatches, similarity, stems_of
from nmt.translation.memory.renumbering import renumbered
from nmt.translation.protection.markup.decorations import Decoration, find_decoration
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.sentence_ends import sentence_ends
from nmt.translation.protection.markup.spans import mask_spans
from nmt.translation.protection.stand_ins import Masker

MATCHES = 4  # the most that guide one sentence
LEAST_SIMILARITY = 0.4  # with no match so close, the model works alone
LONGEST = 600  # characters on a side of a match that guides the search
_QUOTES = "\"'„“”‚‘’«»‹›「」"
# A quick test that spares most pairs the search for their sentences.
_MAY_HAVE_SEVERAL_SENTENCES = re.compile(r"[.!?>|]\W{0,3}\s\S|[。！？।؟].")


def recall(memory: Memory, sentence: str, protection: Protection | None, languages: Languages) -> NearMatches | None:
    """Returns the near matches for a sentence, or None if the memory has nothing close enough."""
    candidates = _candidates(memory, sentence, protection, languages)
    if not any(match.similarity >= LEAST_SIMILARITY for match in candidates):
        return None
    chosen, others = _most_helpful(candidates, sentence)
    matches = []
    for match in chosen:
        source, target = _undecorated(match.source, protection), _undecorated(match.target, protection)
        bare = Match(source, target, similarity(sentence, source))
        fitted = renumbered(bare, sentence, protection or Protection(), languages)
        if fitted.source and fitted.target:
            matches.append(fitted)
    return NearMatches(matches, others) if matches else None


def with_stand_ins(match: Match, masker: Masker) -> Match:
    """Returns a match with its source masked, and with the target that the model would have had to write for that."""
    masked = masker.mask(match.source)
    target = match.target.removeprefix(masked.before.strip()).removesuffix(masked.after.strip()).strip()
    stand_ins: dict[str, list[str]] = {}  # by the text that they hide, in the order of the source
    for constraint in masked.constraints.items if masked.constraints else ():
        if constraint.text:
            stand_ins.setdefault(constraint.text, []).append(constraint.spellings[0])
    if stand_ins:
        texts = sorted(stand_ins, key=len, reverse=True)

        def next_stand_in(found: re.Match[str]) -> str:
            unused = stand_ins[texts[(found.lastindex or 1) - 1]]  # each text has a group of the pattern
            return unused.pop(0) if len(unused) > 1 else unused[0]

        target = re.sub("|".join(f"({_pattern_in_any_quotes(text)})" for text in texts), next_stand_in, target)
    return Match(masked.text, target, match.similarity)


def sentences_of(pair: Pair, protection: Protection, languages: Languages) -> Sequence[Pair]:
    """Returns each sentence of a pair with its translation if both sides have as many, and else the whole pair."""

    def cut(text: str, language: str) -> list[str]:
        ends = sentence_ends(text, protection.outer_spans(text), language, protection.carry_over.own_stops)
        sentences = (text[start:end].strip() for start, end in pairwise([0, *ends]))
        return [sentence for sentence in sentences if sentence]

    sources, targets = cut(pair[0], languages.source), cut(pair[1], languages.target)
    return list(zip(sources, targets, strict=True)) if len(sources) == len(targets) else [pair]


def _candidates(memory: Memory, sentence: str, protection: Protection | None, languages: Languages) -> list[Match]:
    """Returns the closest pairs that could guide the sentence. Of a paragraph, that is its closest sentence."""
    by_source: dict[str, Match] = {}
    wanted_terms = {target for _, target in protection.terms(sentence)} if protection else set()
    is_one_sentence = not _MAY_HAVE_SEVERAL_SENTENCES.search(sentence)
    for match in memory.closest(sentence, CANDIDATES):
        if protection and is_one_sentence and _MAY_HAVE_SEVERAL_SENTENCES.search(match.source):
            pairs = sentences_of((match.source, match.target), protection, languages)
            parts = [Match(source, target, similarity(sentence, source)) for source, target in pairs]
            match = max(parts, key=lambda part: part.similarity)
        if protection and wanted_terms and _contradicts_glossary(match, wanted_terms, protection):
            continue
        if max(len(match.source), len(match.target)) <= LONGEST:
            by_source.setdefault(match.source, match)
    return list(by_source.values())


def _most_helpful(candidates: Sequence[Match], sentence: str) -> tuple[list[Match], list[Match]]:
    """Returns the candidates to copy from, and the others.

    The first is the closest. Each further one has the highest sum of its similarity and of the share of the
    sentence's words that it has and no chosen one had.
    """
    uncovered = set(stems_of(sentence))
    share_of_a_word = 1 / (len(uncovered) or 1)
    left = {match: uncovered.intersection(stems_of(match.source)) for match in candidates}
    chosen: list[Match] = []

    def worth(match: Match) -> float:
        new_words = len(left[match] & uncovered) if chosen else 0
        return match.similarity + share_of_a_word * new_words

    while left and len(chosen) < MATCHES:
        best = max(left, key=worth)
        uncovered.difference_update(left.pop(best))
        chosen.append(best)
    return chosen, list(left)


def _contradicts_glossary(match: Match, wanted_terms: set[str], protection: Protection) -> bool:
    """Tells whether a match has another word for a wanted term. That would be copied, with the glossary's beside it."""
    shared = (span.text for span, target in protection.terms(match.source) if target in wanted_terms)
    return not all(protection.check(term, match.target).terms.kept for term in shared)


def _pattern_in_any_quotes(text: str) -> str:
    """Returns a pattern for a hidden text. A placeholder is hidden with its quotes, and a translation has its own."""
    unquoted = text.strip(_QUOTES)
    if unquoted in (text, ""):
        return re.escape(text)
    return f"(?:[{_QUOTES}] ?)?{re.escape(unquoted)}(?: ?[{_QUOTES}])?"


def _undecorated(text: str, protection: Protection | None) -> str:
    """Returns a side of a match without the bullet, accelerator or ellipsis that protection takes off a sentence."""
    text = normalize(text)
    if not (protection and find_decoration(text)):
        return text
    prose = mask_spans(text, protection.outer_spans(text))
    return Decoration.take_off(text, prose, False, lambda _: False, protection.carry_over.forces).text
