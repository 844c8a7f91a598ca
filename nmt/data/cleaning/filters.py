"""The kinds of noise that a pair can show by itself. Each filter takes its limits from a sample of the corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, groupby
from string import punctuation
from typing import Protocol

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray

from nmt.base.languages import UNSPACED, base_language
from nmt.base.text import Languages, Row
from nmt.data.cleaning.identification import (
    SHORTEST,
    SURE,
    are_relatives,
    doubts,
    knows,
    likeliest,
    prose,
    recognises,
    surely_not,
)
from nmt.data.cleaning.number_matching import can_spell, numbers_in, unmatched

ENOUGH = 20  # pairs to take a limit from
NOISY = 0.003  # the share of blatant cases from which a corpus has that kind of noise


class Filter(Protocol):
    limits: str  # in words, for the data card

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        """Whether each pair must go."""


def _is_noisy(blatant: ArrayLike) -> bool:
    """Where blatant cases are common, doubtful ones are mostly noise too. Elsewhere they are free translations."""
    return int(np.count_nonzero(blatant)) > max(1, NOISY * np.size(blatant))


class Copies:
    """The same words on both sides. A name, a single word and code may rightly stay as they are.

    So may any sentence in a task with one language on both sides, such as correcting or simplifying text.
    """

    WORD = regex.compile(rf"[[{UNSPACED}]&&\p{{L}}]{{1,2}}|[[\p{{L}}\p{{M}}\-]--[{UNSPACED}]]{{2,}}", regex.V1)
    FEWEST_BYTES, LONGEST_NAME, LONGEST_TERM = 10, 3, 5
    ONE_LANGUAGE = 0.4  # the share of all words that the two sides have in common, from which they are one language

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.languages, self.close = languages, are_relatives(languages.source, languages.target)
        self.limits = "the same words on both sides, " + (
            "if surely in only one of these close languages" if self.close else "unless a word or a short name"
        )
        self.one_language = self._is_one_language(sample)
        if self.one_language:
            self.limits = "not applied, as both sides are in one language"

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        if self.one_language:
            return [False] * len(pairs)
        return [self._same(*pair) and self._needs_translating(pair[0]) for pair in pairs]

    def _is_one_language(self, sample: Sequence[Row]) -> bool:
        """Tells by the languages' names, or else by the words of the pairs that are no copies."""
        source, target = self.languages.source, self.languages.target
        if base_language(source) == base_language(target):
            return True
        if knows(source) and knows(target):
            return False
        changed = [pair for pair in sample if not self._same(*pair)]
        sources, targets = (
            Counter(word for pair in changed for word in self.WORD.findall(prose(pair[side]).casefold()))
            for side in (0, 1)
        )
        return (sources & targets).total() > self.ONE_LANGUAGE * min(sources.total(), targets.total())

    def _same(self, source: str, target: str) -> bool:
        """A borrowed term is translated by its capitals and hyphens alone, so those count in a short text."""
        probe = self.WORD.search(source, len(source) // 2)  # spares most pairs the full comparison
        if probe and probe[0].casefold() not in target.casefold():
            return False
        ours, theirs = self.WORD.findall(source), self.WORD.findall(target)
        if len(ours) > self.LONGEST_TERM:
            return list(map(str.casefold, ours)) == list(map(str.casefold, theirs))
        return ours == theirs

    def _needs_translating(self, text: str) -> bool:
        if self.close:
            both = self.languages.source, self.languages.target
            return any(surely_not([text], language, both)[0] for language in both)
        words = self.WORD.findall(prose(text))
        is_name = len(words) <= self.LONGEST_NAME and not any(map(str.islower, words[1:]))
        return not is_name and len("".join(words).encode()) >= self.FEWEST_BYTES


class Ratio:
    """Lengths too far apart. As in Gale and Church (1993), the gap allowed grows with the root of the length."""

    STRICT, LENIENT = 3.5, 6.0  # standard deviations
    LEAST_SPREAD, LEAST_FACTOR = 0.6, 1.3  # however alike the corpus's pairs are
    SHORTEST = 30  # bytes of the longer side

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.usual, self.gap = 1.0, np.inf
        self.limits = "not applied: too few pairs to take a limit from"
        sizes = sizes_of(sample)
        if len(sizes := sizes[sizes.max(1, initial=0) >= self.SHORTEST]) >= ENOUGH:
            self.usual = float(np.median(sizes[:, 1] / sizes[:, 0]))
            shorter, longer = self._evened(sizes)
            gaps = (longer - shorter) / np.sqrt(longer + shorter)
            spread = max(float(np.median(gaps)) / 0.674, self.LEAST_SPREAD)  # noise hardly moves the median
            self.gap = spread * (self.STRICT if _is_noisy(gaps > self.LENIENT * spread) else self.LENIENT)
            self.limits = (
                f"a target has {self.usual:.2f} times its source's bytes; after that, the sides may differ by "
                f"{self.gap:.1f} times the root of their sum"
            )

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        shorter, longer = self._evened(sizes_of(pairs))
        far = (longer - shorter > self.gap * np.sqrt(longer + shorter)) & (longer > self.LEAST_FACTOR * shorter)
        return (far & (longer >= self.SHORTEST)).tolist()

    def _evened(self, sizes: NDArray[np.float64]) -> NDArray[np.float64]:
        """(2, pairs): the shorter side and the longer, in a unit that makes a usual pair's sides equal."""
        return np.sort(sizes * [self.usual**0.5, self.usual**-0.5]).T


def sizes_of(pairs: Sequence[Row]) -> NDArray[np.float64]:
    """(pairs, 2) lengths in bytes, by which a Chinese character weighs as much as three Latin letters."""
    return np.array([len(text.encode()) for pair in pairs for text in pair[:2]], float).reshape(-1, 2)


class Numbers:
    """Each side has a number that the other lacks; or one side has, where we could tell it written in words."""

    IDIOMS = frozenset((1, 2, 12, 14, 15, 24, 30, 50, 100))  # a, both, a dozen, a fortnight, a quarter, a day, half
    HABIT = 0.25  # a corpus that leaves more of a side's numbers unmatched has ways of its own to write them
    NEARLY_ALL = 0.9  # of the pairs: then the numbers are converted, and not noise

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.languages = languages
        found = [(pair, unmatched(pair, languages)) for pair in sample]
        disagree = [all(each) for _, each in found]
        self.converted = sum(disagree) > max(ENOUGH, self.NEARLY_ALL * len(sample))
        self.least = 0 if _is_noisy(disagree) else 100  # of a number on one side alone
        self.expected = []  # for each side, whether the other must have its numbers
        for side, other in enumerate((languages.target, languages.source)):
            lone = [self._is_lone(numbers, side) for pair, numbers in found if numbers_in(pair[side])]
            # The words for numbers are those of the standard language, so the other side must be written in that.
            spelled = can_spell(other) and recognises([pair[1 - side] for pair in sample], other)
            self.expected.append(spelled and sum(lone) <= max(1, self.HABIT * len(lone)))
        sides = " or ".join(compress(("the source", "the target"), self.expected))
        self.limits = "each side has one that the other lacks" + (f", or {sides} alone has" if sides else "")
        self.limits += f" one over {self.least}" if sides and self.least else ""
        self.limits = "not applied, as nearly every pair has other numbers" if self.converted else self.limits

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        if self.converted:
            return [False] * len(pairs)
        sides = list(compress((0, 1), self.expected))
        found = (unmatched(pair, self.languages) for pair in pairs)
        return [any(each) and (all(each) or any(self._is_lone(each, side) for side in sides)) for each in found]

    def _is_lone(self, numbers: Sequence[list[int]], side: int) -> bool:
        return not numbers[1 - side] and any(each > self.least and each not in self.IDIOMS for each in numbers[side])


class Language:
    """A side is in another language, also without the names that both sides share."""

    STRICT, LENIENT = 2.0, 3.5  # the least limits of `doubts`
    SPREADS = 3.0  # above the usual doubt of good text, where that is more
    SHORTEST, SHORTEST_UNNAMED = 20, 10  # bytes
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
        least = self.STRICT if _is_noisy(self(sample)) else self.LENIENT
        for side, (language, _) in self.sides.items():
            found = doubts([pair[side] for pair in sample], language)
            middle, high = np.quantile(found[found < SURE], [0.5, 0.84])
            self.sides[side] = language, (limit := max(least, float(middle + self.SPREADS * min(high - middle, 1.0))))
            notes.append(f"another language leads {language} by {limit:.1f}")
        self.limits = "; ".join(notes)

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        wrong = np.zeros(len(pairs), bool)
        for side, (language, limit) in self.sides.items():
            suspects = np.flatnonzero(doubts([pair[side] for pair in pairs], language, None, self.SHORTEST) > limit / 2)
            unnamed = [self._without_names(pairs[row][side], pairs[row][1 - side]) for row in suspects.tolist()]
            wrong[suspects] |= doubts(unnamed, language, None, self.SHORTEST_UNNAMED) > limit
        return wrong.tolist()

    def _without_names(self, text: str, other: str) -> str:
        """A name is a few words in a row that `other` has too, with at most half of them in lower case."""
        kept: list[str] = []
        for shared, group in groupby(text.split(), lambda word: word.strip(punctuation) in other):
            run = list(group)
            if not (shared and 2 * sum(map(str.islower, run)) <= len(run) <= self.LONGEST_NAME):
                kept += run
        return " ".join(kept)


class Loops:
    """One side says the same over and over, and the other does not."""

    STUTTER = regex.compile(r"(\p{L}.{0,30}?)\1{3}")
    SPAN, MORE = 8, 0.3
    limits = "one side repeats itself far more than the other"

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        return [self._loops(*pair) for pair in pairs]

    def _loops(self, source: str, target: str) -> bool:
        stutters = sum(bool(self.STUTTER.search(f"{text} ")) for text in (source, target))
        return stutters == 1 or (not stutters and abs(self._repeated(source) - self._repeated(target)) > self.MORE)

    def _repeated(self, text: str) -> float:
        """The share of its spans of characters that came before."""
        spans = [text[start : start + self.SPAN] for start in range(len(text) - self.SPAN + 1)]
        return 1 - len(set(spans)) / len(spans) if spans else 0.0


class CutOff:
    limits = "the search reached its limit of length"

    def __init__(self, pairs: Iterable[Row]) -> None:
        self.pairs = set(pairs)

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        return [pair in self.pairs for pair in pairs]
