"""The filters, which find the noise that a single pair can show: a copy, a bad length, number or language.

What is usual differs from corpus to corpus, so each filter takes its limits from a sample of the corpus. Most have two
limits. Blatant cases are always dropped. Doubtful ones are dropped only if the sample has many blatant ones, as in a
clean corpus they are mostly free translations.

To add a filter, write a class like those here and name it in `FILTERS`, in `FilterName` (`settings.py`) and in
`REASONS` (`dropped.py`).
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from string import punctuation
from typing import Protocol

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray

from nmt.base.languages import UNSPACED, base_language
from nmt.base.text import Languages, Row
from nmt.data.cleaning.language_identification import (
    SHORTEST,
    SURE,
    are_relatives,
    knows,
    likeliest,
    prose,
    recognises,
    rival_leads,
    surely_not,
)
from nmt.data.cleaning.number_matching import can_spell, numbers_in, unmatched_numbers
from nmt.data.cleaning.sampling import take_sample
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.cleaning.word_filter import WordFilter

FEWEST_PAIRS = 20  # to take a limit from
NOISY = 0.003  # the share of blatant cases from which a corpus has that kind of noise


class Filter(Protocol):
    """Finds one kind of noise. It is built from a sample of a corpus and the corpus's languages."""

    limits: str  # when it drops a pair, in words, for the data card

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        """Returns True for each pair that is to be dropped."""


Filters = dict[str, Filter]  # by name, in the order in which they are applied


def fit_filters(settings: CleanSettings, pairs: Iterable[Row], languages: Languages) -> Filters:
    """Builds the filters that `clean.filters` names, with limits from a sample of `pairs`.

    The sample has no duplicates and no blank or over-long pairs, and each filter sees only what the earlier ones keep.
    """
    if not settings.filters:
        return {}
    distinct = dict.fromkeys(take_sample(pairs))
    sample = [pair for pair in distinct if all(pair) and max(map(len, pair)) <= settings.max_characters]
    filters: Filters = {}
    for name, build_filter in FILTERS.items():
        if name in settings.filters:
            filters[name] = build_filter(sample, languages)
            sample = [pair for pair, is_noise in zip(sample, filters[name](sample), strict=True) if not is_noise]
    return filters


def _is_noisy(blatant: ArrayLike) -> bool:
    """Tells whether a sample has enough blatant cases, given as a flag for each pair, for the strict limit to apply."""
    return int(np.count_nonzero(blatant)) > max(1, NOISY * np.size(blatant))


class CopyFilter:
    """Drops a pair that has the same words on both sides, as it was never translated.

    A name, a single word and code may rightly stay as they are. So may any sentence in a task with one language on both
    sides, such as correcting or simplifying text.
    """

    WORD = regex.compile(rf"[[{UNSPACED}]&&\p{{L}}]{{1,2}}|[[\p{{L}}\p{{M}}\-]--[{UNSPACED}]]{{2,}}", regex.V1)
    FEWEST_BYTES = 10  # a copy with fewer is kept
    LONGEST_NAME, LONGEST_TERM = 3, 5  # words
    ONE_LANGUAGE = 0.4  # the share of all words that the two sides have in common, from which they are one language

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.languages = languages
        self.related_languages = are_relatives(languages.source, languages.target)
        self.one_language = self._is_one_language(sample)
        if self.one_language:
            self.limits = "not applied, as both sides are in one language"
        elif self.related_languages:
            self.limits = "both sides have the same words, and these surely belong to only one of the two languages"
        else:
            self.limits = "both sides have the same words, unless they are a single word or a short name"

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        if self.one_language:
            return [False] * len(pairs)
        return [self._has_same_words(*pair) and self._needs_translating(pair[0]) for pair in pairs]

    def _is_one_language(self, sample: Sequence[Row]) -> bool:
        """Tells whether both sides of the corpus are in one language.

        The languages' names decide, if the identifier knows them. Otherwise the words of the pairs that are no copies
        do.
        """
        source, target = self.languages.source, self.languages.target
        if base_language(source) == base_language(target):
            return True
        if knows(source) and knows(target):
            return False
        changed = [pair for pair in sample if not self._has_same_words(*pair)]
        sources, targets = (
            Counter(word for pair in changed for word in self.WORD.findall(prose(pair[side]).casefold()))
            for side in (0, 1)
        )
        return (sources & targets).total() > self.ONE_LANGUAGE * min(sources.total(), targets.total())

    def _has_same_words(self, source: str, target: str) -> bool:
        """Tells whether two sides have the same words in the same order.

        In a short text case counts, as a borrowed term may be translated by its capitals and hyphens alone.
        """
        probe = self.WORD.search(source, len(source) // 2)  # spares most pairs the full comparison
        if probe and probe[0].casefold() not in target.casefold():
            return False
        source_words, target_words = self.WORD.findall(source), self.WORD.findall(target)
        if len(source_words) > self.LONGEST_TERM:
            return list(map(str.casefold, source_words)) == list(map(str.casefold, target_words))
        return source_words == target_words

    def _needs_translating(self, text: str) -> bool:
        """Tells whether a copied text should have been changed."""
        if self.related_languages:
            both = self.languages.source, self.languages.target
            return any(surely_not([text], language, both)[0] for language in both)
        words = self.WORD.findall(prose(text))
        is_name = len(words) <= self.LONGEST_NAME and not any(map(str.islower, words[1:]))
        return not is_name and len("".join(words).encode()) >= self.FEWEST_BYTES


class LengthRatioFilter:
    """Drops a pair whose sides differ too much in length.

    First the lengths are scaled so that the sides of a usual pair are equally long. Then, as in Gale and Church (1993),
    the difference that is allowed grows with the square root of the length: 40 bytes against 20 may be a free
    translation, but 400 against 200 is not.
    """

    STRICT, LENIENT = 3.5, 6.0  # standard deviations
    LEAST_SPREAD, LEAST_FACTOR = 0.6, 1.3  # however alike the corpus's pairs are
    SHORTEST = 30  # bytes of the longer side

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.usual_ratio = 1.0  # of a target's bytes to its source's
        self.largest_gap = np.inf  # the difference of the lengths, divided by the square root of their sum
        self.limits = "not applied: too few pairs to take a limit from"
        sizes = sizes_of(sample)
        sizes = sizes[sizes.max(1, initial=0) >= self.SHORTEST]
        if len(sizes) < FEWEST_PAIRS:
            return
        self.usual_ratio = float(np.median(sizes[:, 1] / sizes[:, 0]))
        shorter, longer = self._scaled(sizes)
        gaps = (longer - shorter) / np.sqrt(longer + shorter)
        # The median gap is 0.674 standard deviations, and unlike the mean it is hardly moved by noise.
        deviation = max(float(np.median(gaps)) / 0.674, self.LEAST_SPREAD)
        self.largest_gap = deviation * (self.STRICT if _is_noisy(gaps > self.LENIENT * deviation) else self.LENIENT)
        self.limits = (
            f"a target usually has {self.usual_ratio:.2f} times the bytes of its source. Allowing for that, a pair of "
            f"100 bytes in all is dropped if its sides differ by more than {self.largest_gap * np.sqrt(100):.0f} "
            "bytes. This limit grows with the square root of the length"
        )

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        shorter, longer = self._scaled(sizes_of(pairs))
        too_far_apart = longer - shorter > self.largest_gap * np.sqrt(longer + shorter)
        return (too_far_apart & (longer > self.LEAST_FACTOR * shorter) & (longer >= self.SHORTEST)).tolist()

    def _scaled(self, sizes: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns the shorter and the longer sides, as (2, pairs), in a unit that makes a usual pair's sides equal."""
        return np.sort(sizes * [self.usual_ratio**0.5, self.usual_ratio**-0.5]).T


def sizes_of(pairs: Sequence[Row]) -> NDArray[np.float64]:
    """Returns the lengths as (pairs, 2). They are in bytes, so a Chinese character weighs three Latin letters."""
    return np.array([len(text.encode()) for pair in pairs for text in pair[:2]], float).reshape(-1, 2)


class NumberFilter:
    """Drops a pair whose sides have different numbers.

    It is blatant if each side has a number that the other lacks, as in "3 rooms" and "4 Zimmer". A number that only one
    side has is *one-sided*, and may just be spelled out on the other. So it counts only where we know the other
    language's words for numbers, and the corpus usually keeps its numbers.
    """

    # These are often said in other words: a, both, a dozen, a fortnight, a quarter, a day, half.
    IDIOMS = frozenset((1, 2, 12, 14, 15, 24, 30, 50, 100))
    HABIT = 0.25  # a corpus that leaves more of a side's numbers unmatched has ways of its own to write them
    NEARLY_ALL = 0.9  # of the pairs: then the numbers are converted, and not noise

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.languages = languages
        unmatched = [unmatched_numbers(pair, languages) for pair in sample]
        blatant = [all(numbers) for numbers in unmatched]
        self.converted = sum(blatant) > max(FEWEST_PAIRS, self.NEARLY_ALL * len(sample))
        self.largest_ignored = 0 if _is_noisy(blatant) else 100  # of the one-sided numbers
        self.checked_sides = []  # those whose numbers the other side must have: 0 for the source, 1 for the target
        for side, other_language in enumerate((languages.target, languages.source)):
            one_sided = [
                self._is_one_sided(numbers, side)
                for pair, numbers in zip(sample, unmatched, strict=True)
                if numbers_in(pair[side])
            ]
            # The words for numbers are those of the standard language, so the other side must be written in that.
            other_texts = [pair[1 - side] for pair in sample]
            knows_words = can_spell(other_language) and recognises(other_texts, other_language)
            if knows_words and sum(one_sided) <= max(1, self.HABIT * len(one_sided)):
                self.checked_sides.append(side)
        self.limits = self._describe_limits()

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        if self.converted:
            return [False] * len(pairs)
        return [self._disagree(unmatched_numbers(pair, self.languages)) for pair in pairs]

    def _disagree(self, unmatched: Sequence[list[int]]) -> bool:
        if not any(unmatched):
            return False
        return all(unmatched) or any(self._is_one_sided(unmatched, side) for side in self.checked_sides)

    def _is_one_sided(self, unmatched: Sequence[list[int]], side: int) -> bool:
        """Tells whether only this side has unmatched numbers, and one of them is too large to be ignored."""
        if unmatched[1 - side]:
            return False
        return any(number > self.largest_ignored and number not in self.IDIOMS for number in unmatched[side])

    def _describe_limits(self) -> str:
        if self.converted:
            return "not applied, as the numbers differ in nearly every pair"
        blatant = "each side has a number that the other lacks"
        if not self.checked_sides:
            return blatant
        sides = " or ".join(("the source", "the target")[side] for side in self.checked_sides)
        size = f" over {self.largest_ignored}" if self.largest_ignored else ""
        return f"{blatant}, or a number{size} is only in {sides}"


class LanguageFilter:
    """Drops a pair with a side in another language, even once the names that both sides share are taken out.

    The measure is how far the likeliest other language leads the expected one in the language identifier's scores.
    """

    STRICT, LENIENT = 2.0, 3.5  # the lowest limits of that lead, for a noisy corpus and for a clean one
    SPREADS = 3.0  # the limit is at least this many standard deviations above the usual lead in good text
    SHORTEST, SHORTEST_UNNAMED = 20, 10  # bytes that a side needs to be judged, with and without its names
    LONGEST_NAME = 8  # words

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.sides: dict[int, tuple[str, float]] = {}  # the language and the limit of each side that is judged
        notes = []
        for side, language in enumerate((languages.source, languages.target)):
            texts = [pair[side] for pair in sample]
            if not knows(language):
                notes.append(f"not applied to {language}, which the identifier does not know")
            elif not recognises(texts, language):
                long = [text for text in texts if len(text.encode()) >= SHORTEST]
                looks = f"looks more like {likeliest(long)}" if long else "has only short texts"
                notes.append(f"not applied to {language}, as that side {looks}")
            else:
                self.sides[side] = language, self.LENIENT
        blatant = self(sample)  # by the lenient limits that were just set
        lowest_limit = self.STRICT if _is_noisy(blatant) else self.LENIENT
        for side, (language, _) in self.sides.items():
            leads = rival_leads([pair[side] for pair in sample], language)
            median, one_deviation_up = np.quantile(leads[leads < SURE], [0.5, 0.84])
            deviation = min(one_deviation_up - median, 1.0)
            limit = max(lowest_limit, float(median + self.SPREADS * deviation))
            self.sides[side] = language, limit
            notes.append(
                f"the language identifier finds the {language} side far likelier to be another language "
                f"(its score for that is over {limit:.1f}, where 0 is a tie)"
            )
        self.limits = "; ".join(notes)

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        wrong = np.zeros(len(pairs), bool)
        for side, (language, limit) in self.sides.items():
            # Taking out the names is slow, so it is done only for the sides that look somewhat wrong with them.
            leads = rival_leads([pair[side] for pair in pairs], language, None, self.SHORTEST)
            suspects = np.flatnonzero(leads > limit / 2)
            unnamed = [self._without_names(pairs[row][side], pairs[row][1 - side]) for row in suspects.tolist()]
            wrong[suspects] |= rival_leads(unnamed, language, None, self.SHORTEST_UNNAMED) > limit
        return wrong.tolist()

    def _without_names(self, text: str, other: str) -> str:
        """Returns a text without the names that it shares with the `other` side.

        A name is a few shared words in a row, of which at most half are in lower case.
        """
        kept: list[str] = []
        for shared, group in groupby(text.split(), lambda word: word.strip(punctuation) in other):
            run = list(group)
            is_name = shared and 2 * sum(map(str.islower, run)) <= len(run) <= self.LONGEST_NAME
            if not is_name:
                kept += run
        return " ".join(kept)


FILTERS: dict[str, Callable[[Sequence[Row], Languages], Filter]] = {
    "copies": CopyFilter,
    "ratio": LengthRatioFilter,
    "numbers": NumberFilter,
    "language": LanguageFilter,
    "words": WordFilter,
}
