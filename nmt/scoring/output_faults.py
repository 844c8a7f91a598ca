"""Detects a file of translations that was spoiled after translating, so that its score says nothing of the system.

Four faults are found: text that is still in subwords, text that is still tokenised, lines that are shifted, and lines
that are shuffled. Bad translations are no fault. So each check asks for proof that the text would fit the references
once it was mended. "Fen@@ ster" counts only if its reference has "Fenster", and line 8 counts as misplaced only if it
plainly translates the sentence of another line.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages

BLOCK_LINES = 5000  # a line's reference is sought within its block
SAMPLE_LINES = 300  # of each block
FEWEST_SHIFTED_LINES = 5
FEWEST_SHUFFLED_LINES = 7
FEWEST_SPLIT_WORDS = 3  # different ones, as one or two may come from a model that repeats itself
PARTNER_MARGIN = 1.1  # the factor by which two partners are more similar than any rival
CERTAIN_MARGIN = 1.6  # the same, for partners that certainly belong together
CERTAIN_SIMILARITY = 0.3  # the least cosine of such partners
FEWEST_CERTAIN_WORDS = 3  # a shorter reference may be matched by chance

# A word is a run of anything but spaces and ASCII punctuation, or one character of a script that has no spaces.
_WORD = re.compile(rf"[{UNSPACED}]|[^\s!-/:-@\[-`{{-~{UNSPACED}]+")
# For each kind of subword: the pattern of a split word, the marker whose removal mends it, and its name.
_SUBWORDS = (
    (re.compile(r"(?<!\S)(?:\S+@@ )+\w+"), "@@ ", "BPE's @@"),
    (re.compile(r"▁\w+"), "▁", "SentencePiece's ▁"),
)
_DETACHED_PUNCTUATION = re.compile(r"\b\w+ [.,](?!\S)")
_ATTACHED_PUNCTUATION = re.compile(r"\w[.,](?!\S)")

Rows = Sequence[tuple[str, str]]  # each line's output and reference


class _Partner(NamedTuple):
    """The output line that fits a reference best."""

    offset: int  # how many lines after the reference it stands
    certain: bool


def output_fault(outputs: Sequence[str], references: Sequence[Sequence[str]], languages: Languages) -> str | None:
    """Returns what is wrong with an output, as the rest of a sentence that starts with its name, or None.

    `references` has a list of lines for each reference. A line is held against its first reference that is not blank.
    """
    rows = []
    for output, *line_references in zip(outputs, *references, strict=True):
        reference = next(filter(None, line_references), "")
        rows.append((unicodedata.normalize("NFC", output), unicodedata.normalize("NFC", reference)))
    if fault := _splitting_fault(rows, languages):
        return fault
    for start in range(0, len(rows), BLOCK_LINES):
        if fault := _order_fault(rows[start : start + BLOCK_LINES]):
            return fault
    return None


def _splitting_fault(rows: Rows, languages: Languages) -> str | None:
    """Describes an output that is still in subwords or still tokenised."""
    for pattern, marker, name in _SUBWORDS:
        if any(marker in output for output, _ in rows) and _splits_whole_words(rows, pattern, marker):
            return f"seems to be still in subwords: it has {name} where the references have whole words."
    attached = sum(bool(_ATTACHED_PUNCTUATION.search(output)) for output, _ in rows)
    seldom_attached = attached < len(rows) / 5
    if not languages.pretokenized and seldom_attached and _splits_whole_words(rows, _DETACHED_PUNCTUATION, " "):
        return "seems to be tokenised: it has spaces before full stops and commas, and the references have none."
    return None


def _splits_whole_words(rows: Rows, pattern: re.Pattern[str], marker: str) -> bool:
    """Says whether many outputs split a word that their reference has whole, while the references hardly ever do."""
    split_words = [
        {word for word in pattern.findall(output) if word.replace(marker, "") in reference}
        for output, reference in rows
    ]
    split_outputs = sum(bool(words) for words in split_words)
    split_references = sum(bool(pattern.search(reference)) for _, reference in rows)
    enough_lines = split_outputs >= max(len(rows) / 10, 20 * split_references)
    return enough_lines and len(set().union(*split_words)) >= FEWEST_SPLIT_WORDS


def _order_fault(rows: Rows) -> str | None:
    """Describes an output whose lines are shifted or shuffled."""
    sample = np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_LINES)).round().astype(int).tolist()
    partners = list(_find_partners(rows, sample))
    if shift := _common_shift([partner.offset for partner in partners]):
        distance = "1 line" if abs(shift) == 1 else f"{abs(shift):,} lines"
        way = "late" if shift > 0 else "early"
        return f"seems to be shifted: in all or part of it, translations stand {distance} {way} for their references."

    # Among unrelated sentences of one kind, at most an eighth find a certain partner. Four deviations are added.
    by_chance = len(sample) / 8 + 1.3 * len(sample) ** 0.5
    # Where references repeat, there are so few sentences to choose from that a wrong guess may be another line's.
    occurrences = Counter(reference for _, reference in rows)
    sampled_references = (rows[line][1] for line in sample)
    repeated = sum(occurrences[reference] > 1 for reference in sampled_references if reference)
    misplaced = sum(partner.certain for partner in partners if partner.offset)
    if misplaced >= max(FEWEST_SHUFFLED_LINES, by_chance, repeated):
        return "seems to be out of order: its lines fit other lines of the references better than their own."
    return None


def _common_shift(offsets: list[int]) -> int:
    """Returns the offset that a stretch of lines has in common, or 0 if they are in place.

    A lost line shifts all that follow it, so the stretch must reach the end, or cover a tenth of the lines. A short
    one that ends may be a slip in the references themselves.
    """
    occurrences = Counter(offsets)
    recurring = (offset for offset in offsets if occurrences[offset] > 2)
    stretches = [(offset, len(list(lines))) for offset, lines in groupby(recurring)]
    long_stretches = [(offset, length) for offset, length in stretches if length >= len(offsets) / 10]
    for offset, length in long_stretches + stretches[-1:]:
        if offset and length >= FEWEST_SHIFTED_LINES:
            return offset
    return 0


def _find_partners(rows: Rows, sample: list[int]) -> Iterator[_Partner]:
    """Yields the partner of each sampled reference that has one. Two lines are partners if each is the other's best."""
    size = len(rows)
    index = _SimilarityIndex([reference for _, reference in rows] + [output for output, _ in rows])
    for line in sample:
        to_outputs = index.similarities(line)[size:]
        closest, similarity = int(to_outputs.argmax()), to_outputs.max()
        to_references = index.similarities(size + closest)[:size]
        best_rival = np.concatenate([np.delete(to_outputs, closest), np.delete(to_references, line)]).max(initial=0)
        # If the output in its place fits half as well, the two references may just be near twins.
        fits_in_place = closest != line and to_outputs[line] >= similarity / 2
        if similarity > PARTNER_MARGIN * best_rival and not fits_in_place:
            long_enough = len(_WORD.findall(rows[line][1])) >= FEWEST_CERTAIN_WORDS
            certain = long_enough and bool(similarity > max(CERTAIN_SIMILARITY, CERTAIN_MARGIN * best_rival))
            yield _Partner(closest - line, certain)


class _SimilarityIndex:
    """An inverted index for the cosines between lines. Their features are words and bigrams, weighted by their IDF."""

    def __init__(self, lines: Sequence[str]) -> None:
        ids: dict[object, int] = {}
        self.features: list[list[int]] = []  # of each line
        for line in lines:
            words = _WORD.findall(line.lower())
            self.features.append(list({ids.setdefault(feature, len(ids)) for feature in (*words, *pairwise(words))}))

        # These two have an entry for each feature of each line.
        features = np.fromiter(chain.from_iterable(self.features), int)
        line_numbers = np.repeat(np.arange(len(lines)), list(map(len, self.features)))

        frequencies = np.bincount(features)
        self.squared_idf = np.log((len(lines) + 1) / frequencies) ** 2
        self.norms = np.sqrt(np.bincount(line_numbers, self.squared_idf[features], len(lines))).clip(1e-9)
        # The lines that have feature f are postings[starts[f] : starts[f + 1]].
        self.postings = line_numbers[features.argsort()]
        self.starts = np.cumsum([0, *frequencies.tolist()])

    def similarities(self, line: int) -> NDArray[np.float64]:
        """Returns the cosine of one line with every line."""
        cosines = np.zeros(len(self.norms))
        for feature in self.features[line]:
            cosines[self.postings[self.starts[feature] : self.starts[feature + 1]]] += self.squared_idf[feature]
        cosines /= self.norms * self.norms[line]
        return cosines
