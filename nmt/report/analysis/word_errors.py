"""Finds the words that an output drops and adds, and its accuracy on words that were rare or common in training.

Against the reference `the cat saw the dog`, the output `the cat saw a dog run` drops one `the`, and adds `a` and `run`.
Its recall is 4 of the reference's 5 words, and its precision 4 of its own 6. The order of the words does not count.

With several references, a word is added only if none has it, and it is dropped if the closest reference has it.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

BAND_STARTS = (0, 1, 5, 10, 100, 1000)  # each band of frequency runs from one of these up to the next
BAND_LABELS = (
    "0",
    *(f"{start}–{end - 1}" for start, end in pairwise(BAND_STARTS[1:])),
    f"{BAND_STARTS[-1]:,}+",
)

WordsOf = Callable[[str], set[str]]  # returns the `occurrences` of a line's words
RowsByWord = dict[str, list[int]]  # a row is listed once for each time that it has the error


@dataclass
class WordErrors:
    """The words of one output and of its references, and where they differ."""

    expected: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    dropped: RowsByWord = field(default_factory=lambda: defaultdict(list))
    added: RowsByWord = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def find(cls, outputs: Mapping[int, str], references: Mapping[int, Sequence[str]], words_of: WordsOf) -> Self:
        """Compares each row's output with that row's references."""
        errors = cls()
        expected_words: list[str] = []
        written_words: list[str] = []
        for row, output in outputs.items():
            written, choices = words_of(output), [words_of(reference) for reference in references[row]]
            expected = _closest(written, choices)
            expected_words += expected
            written_words += written
            for occurrence in expected - written:
                errors.dropped[occurrence.rstrip()].append(row)
            for occurrence in written.difference(*choices):
                errors.added[occurrence.rstrip()].append(row)
        errors.expected.update(map(str.rstrip, expected_words))
        errors.written.update(map(str.rstrip, written_words))
        return errors


def _closest(written: set[str], references: Sequence[set[str]]) -> set[str]:
    """Returns the reference against which an output has the highest F-measure."""
    if len(references) == 1:
        return references[0]
    return max(references, key=lambda words: len(words & written) / max(1, len(words) + len(written)))


@dataclass
class Accuracy:
    """Counts the words of one band of frequency, over all of a system's seeds. The measures are in percent."""

    expected: int = 0
    dropped: int = 0
    written: int = 0
    added: int = 0

    @property
    def recall(self) -> float:
        return 100 * (self.expected - self.dropped) / max(1, self.expected)

    @property
    def precision(self) -> float:
        return 100 * (self.written - self.added) / max(1, self.written)

    @property
    def f_measure(self) -> float:
        both = self.recall + self.precision
        return 2 * self.recall * self.precision / both if both else 0.0


def bands_of(frequencies: Mapping[str, int], words: Iterable[str]) -> dict[str, int]:
    """Returns the index of each word's band of frequency."""
    return {word: bisect_right(BAND_STARTS, frequencies.get(word, 0)) - 1 for word in words}


def accuracy_by_band(runs: Iterable[WordErrors], bands: Mapping[str, int]) -> list[Accuracy]:
    """Returns a system's accuracy in each band."""
    accuracies = [Accuracy() for _ in BAND_STARTS]
    for errors in runs:
        for word, count in errors.expected.items():
            accuracies[bands[word]].expected += count
        for word, count in errors.written.items():
            accuracies[bands[word]].written += count
        for word, rows in errors.dropped.items():
            accuracies[bands[word]].dropped += len(rows)
        for word, rows in errors.added.items():
            accuracies[bands[word]].added += len(rows)
    return accuracies


def rows_by_band(errors: WordErrors, bands: Mapping[str, int]) -> list[list[int]]:
    """Returns, for each band, the rows in which a word of it was dropped or added, once for each such word."""
    found: list[list[int]] = [[] for _ in BAND_STARTS]
    for word, rows in (*errors.dropped.items(), *errors.added.items()):
        found[bands[word]] += rows
    return found


def most_frequent(errors: RowsByWord, most: int) -> list[str]:
    """Returns the words that have the most errors. Ties are in alphabetical order, so that reports are repeatable."""
    return sorted(errors, key=lambda word: (-len(errors[word]), word))[:most]
