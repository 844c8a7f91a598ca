"""Counts what the training pairs carry over from the source into the translation.

For example, if 40 sources have a `€` and 38 of their translations have it too, the kind `symbol €` gets (38, 40).
The counts are stored with the model, and carry_over.py decides by them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex

from nmt.base.carry_over import CarryOverCounts
from nmt.base.repetition import loops
from nmt.base.text import Languages, Pair
from nmt.translation.protection.markup import carry_over as kinds
from nmt.translation.protection.markup.carry_over import LEAST_CASES, LETTER_LIKE, CarryOver, kinds_of
from nmt.translation.protection.markup.decorations import doubles_apostrophes
from nmt.translation.protection.markup.numbers import count_kept, find_numbers, spellings
from nmt.translation.protection.markup.protection import LETTER, Protection
from nmt.translation.protection.markup.quantities import read_number
from nmt.translation.protection.markup.sentence_ends import has_stop, sentence_ends
from nmt.translation.protection.markup.spans import SPAN_SIGNS

SAMPLE = 20_000  # pairs, at most
LONGEST = 2_000  # characters of a side; a longer pair is left out
RARE_LETTER = 2  # a letter is rare if at most this many sources have it

Case = tuple[str, bool]  # a kind of thing that a source has, and whether the translation carries it over
Thing = tuple[tuple[str, str], bool]  # the same for a literal or a number, which has a narrow and a broad kind

_CLOSING_SIGNS = regex.compile(r"[\p{P}\p{S}]+(?!\S)")  # the `::` of `word::`
_LETTER_LIKE_SIGN = regex.compile(rf"(?<=\p{{L}})[{LETTER_LIKE}]|[{LETTER_LIKE}](?=\p{{L}})")  # the `$` of `a$`
_WORD = regex.compile(r"[\p{L}\p{M}]+")


def count_carry_over(pairs: Iterable[Pair], languages: Languages) -> CarryOverCounts:
    """Counts, in an even sample of the pairs, how often each kind of thing is carried over. Rare kinds are left out."""
    sample = _even_sample(pair for pair in pairs if max(map(len, pair)) <= LONGEST)
    protection = Protection(pretokenized=languages.pretokenized)
    stop_counts = _tally(Counter(_stops(sample)))
    stops = CarryOver(stop_counts).own_stops
    cases, things = Counter(_rare_words(sample)), Counter[Thing]()
    for source, target in sample:
        things.update(_literals(source, target, protection))
        if find_numbers(source):
            things.update(_numbers(source, target, protection))
            cases.update(_number_formats(source, target, protection, languages))
        cases.update(_whole_pair(source, target, protection))
        if (sentences := _count_sentences(source, protection, languages.source, stops)) > 1:
            cases[kinds.SENTENCES, sentences == _count_sentences(target, protection, languages.target, stops)] += 1
    own_stops = {kinds.STOP + stop: stop_counts[kinds.STOP + stop] for stop in stops}
    pairs_with = Counter(kind for pair in sample for kind in _one_sided(*pair))
    for kind in (kinds.SENTENCES, kinds.CAPITALS, kinds.APOSTROPHES):
        pairs_with[kind] = cases[kind, True] + cases[kind, False]
    shares = {
        kinds.PAIRS_WITH + kind: (count, len(sample))
        for kind, count in sorted(pairs_with.items())
        if count >= LEAST_CASES
    }
    return _tally(cases + _by_kind(things)) | own_stops | shares


def _even_sample(pairs: Iterable[Pair]) -> list[Pair]:
    """Takes every pair, or every second, fourth and so on, in one pass and without knowing how many there are."""
    sample: list[Pair] = []
    step = 1
    for index, pair in enumerate(pairs):
        if index % step == 0:
            sample.append(pair)
            if len(sample) > SAMPLE:
                sample, step = sample[::2], 2 * step
    return sample


def _by_kind(things: Counter[Thing]) -> Counter[Case]:
    """Counts literals and numbers under their narrow and their broad kinds.

    No narrow kind may outweigh the others in its broad kind, as a corpus that rewrites every `>` may well keep `€`.
    """
    cases = Counter[Case]()
    for narrow, broad in {both for both, _ in things}:
        carried, lost = things[(narrow, broad), True], things[(narrow, broad), False]
        weight = min(carried + lost, LEAST_CASES)
        weight_carried = round(weight * carried / (carried + lost))
        cases.update({(narrow, True): carried, (narrow, False): lost})
        cases.update({(broad, True): weight_carried, (broad, False): weight - weight_carried})
    return cases


def _tally(found: Counter[Case]) -> CarryOverCounts:
    """Returns for each kind that is common enough how often it was carried over, and how often it was seen."""
    totals = {kind: found[kind, True] + found[kind, False] for kind, _ in found}
    return {kind: (found[kind, True], total) for kind, total in sorted(totals.items()) if total >= LEAST_CASES}


def _literals(source: str, target: str, protection: Protection) -> Iterator[Thing]:
    """Yields the kinds of each literal of the source, and whether the target keeps it."""
    if literals := protection.literals(source):
        prose, lost = protection.prose(source), protection.check(source, target).lost
        yield from ((kinds_of(literal, prose), literal not in lost) for literal in literals)


def _numbers(source: str, target: str, protection: Protection) -> Iterator[Thing]:
    """Yields the kinds of each number of the source, and whether the target keeps it.

    Forcing a number also forbids all other digits, so it counts as kept only if the target adds none.
    """
    words, prose, written = protection.words(source), protection.prose(source), protection.prose(target)
    numbers = find_numbers(words)
    all_kept = count_kept(words, written) == len(numbers)
    adds_none = sum(map(str.isdecimal, written)) <= sum(map(str.isdecimal, prose))
    for number in numbers:
        kept = all_kept or count_kept(number.text, written) == 1
        yield kinds_of(number, prose), kept and adds_none


def _number_formats(source: str, target: str, protection: Protection, languages: Languages) -> Iterator[Case]:
    """Yields, for each quantity that the target language would misread, whether the target converts it."""
    for number in protection.numbers(source):
        misread = number.text not in spellings(number.text, languages)
        if misread and read_number(number, source, languages).is_quantity and count_kept(number.text, target):
            yield kinds.NUMBER_FORMAT, number.text not in target


def _whole_pair(source: str, target: str, protection: Protection) -> Iterator[Case]:
    """Yields the cases that concern a source as a whole: all capitals, no letters, and doubled apostrophes."""
    prose, written = protection.prose(source), protection.prose(target)
    if prose.isupper():
        yield kinds.CAPITALS, written == written.upper()
    if not LETTER.search(source):
        yield kinds.NO_LETTERS, not LETTER.search(target)
    if doubles_apostrophes(prose):
        yield kinds.APOSTROPHES, "'" not in written.replace("''", "")


def _one_sided(source: str, target: str) -> Iterator[str]:
    """Yields what only one side of the pair has, which protection would take for a fault in a model's output."""
    if loops(source, target):
        yield kinds.REPEATS
    yield from (kinds.ADDED + sign for sign in {*SPAN_SIGNS, *LETTER_LIKE} if sign in target and sign not in source)
    yield from (kinds.DROPPED + sign for sign in set(_LETTER_LIKE_SIGN.findall(source)) if sign not in target)


def _count_sentences(text: str, protection: Protection, language: str, stops: Sequence[str]) -> int:
    ends = sentence_ends(text, protection.outer_spans(text), language, stops)
    return sum(bool(LETTER.search(text, start, end)) for start, end in pairwise([0, *ends]))


def _stops(sample: Sequence[Pair]) -> Iterator[Case]:
    """Yields, for each run of signs that closes a word, whether it acts as a full stop there.

    It does if it ends the source, and the translation ends in a known full stop.
    """
    for source, target in sample:
        for signs in _CLOSING_SIGNS.finditer(source):
            if not has_stop(signs[0]):
                yield kinds.STOP + signs[0], signs.end() == len(source) and has_stop(target[-1:])


def _rare_words(sample: Sequence[Pair]) -> Iterator[Case]:
    """Yields, for each word with a rare letter that is not in lower case, whether the target copies it.

    These stand in for words with a letter that the model has never met, which the training pairs cannot hold.
    """
    sources_with = Counter(character for source, _ in sample for character in set(source))
    rare = {letter for letter, count in sources_with.items() if count <= RARE_LETTER and letter.isalpha()}
    for source, target in sample:
        if not (rare.isdisjoint(source) or source.isascii()):
            words = (word for word in _WORD.findall(source) if not (rare.isdisjoint(word) or word.islower()))
            yield from ((kinds.UNREADABLE, word in target) for word in words)
