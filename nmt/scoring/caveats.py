"""Signs that a file of output was spoiled after translating, so that its score says nothing of the system.

Bad translations are no such sign. Each test asks for proof that the text would fit the references if it were mended.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages

BLOCK_LINES = 5000  # a line's reference is sought within its block
SAMPLE_LINES = 300  # of a block
FEWEST_SHIFTED = 5
FEWEST_SHUFFLED = 7
FEWEST_WORDS = 3  # that are cut up; one or two may be a loop
PLAIN_LIKENESS = 0.3  # of two lines that plainly belong together
PLAIN_MARGIN = 1.6  # by which they are closer than any rival

_WORD = re.compile(rf"[{UNSPACED}]|[^\s!-/:-@\[-`{{-~{UNSPACED}]+")
# What a cut looks like, what to take out to mend it, and what it is called.
_SUBWORDS = (
    (re.compile(r"(?<!\S)(?:\S+@@ )+\w+"), "@@ ", "BPE's @@"),
    (re.compile(r"▁\w+"), "▁", "SentencePiece's ▁"),
)
_LOOSE_STOP = re.compile(r"\b\w+ [.,](?!\S)")
_ATTACHED_STOP = re.compile(r"\w[.,](?!\S)")


def output_fault(outputs: Sequence[str], references: Sequence[Sequence[str]], languages: Languages) -> str | None:
    """The rest of a sentence that starts with the output's name. `references` has a list of lines for each."""
    rows = [
        (unicodedata.normalize("NFC", output), unicodedata.normalize("NFC", next(filter(None, own), "")))
        for output, *own in zip(outputs, *references, strict=True)
    ]
    blocks = (rows[start : start + BLOCK_LINES] for start in range(0, len(rows), BLOCK_LINES))
    return _cut_up(rows, languages) or next(filter(None, map(_misplaced, blocks)), None)


def _cut_up(rows: Sequence[tuple[str, str]], languages: Languages) -> str | None:
    def proven(cut: re.Pattern[str], mark: str) -> bool:
        """Whether many lines have a cut in what their reference has whole, and the references have next to none."""
        proofs = [{each for each in cut.findall(ours) if each.replace(mark, "") in theirs} for ours, theirs in rows]
        enough = max(len(rows) / 10, 20 * sum(bool(cut.search(theirs)) for _, theirs in rows))
        return sum(map(bool, proofs)) >= enough and len(set().union(*proofs)) >= FEWEST_WORDS

    for cut, mark, name in _SUBWORDS:
        if any(mark in ours for ours, _ in rows) and proven(cut, mark):
            return f"seems to be still in subwords: it has {name} where the references have whole words."
    attached = sum(bool(_ATTACHED_STOP.search(ours)) for ours, _ in rows)
    if not languages.pretokenized and attached < len(rows) / 5 and proven(_LOOSE_STOP, " "):
        return "seems to be tokenised: it has spaces before full stops and commas, and the references have none."
    return None


def _misplaced(rows: Sequence[tuple[str, str]]) -> str | None:
    sample = np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_LINES)).round().astype(int).tolist()
    partners = list(_partners(rows, sample))
    if shift := _shift([offset for offset, _ in partners]):
        lines = f"{abs(shift):,} line{'s' * (abs(shift) > 1)} {'late' if shift > 0 else 'early'}"
        return f"seems to be shifted: in all or part of it, translations stand {lines} for their references."
    # Unrelated sentences of one kind find a plain partner an eighth of the time at most; this is four deviations more.
    chance = len(sample) / 8 + 1.3 * len(sample) ** 0.5
    # Where references repeat, there are so few sentences to choose from that a guess may be another line's.
    counts = Counter(theirs for _, theirs in rows)
    repeats = sum(counts[rows[line][1]] > 1 for line in sample if rows[line][1])
    if sum(plain for offset, plain in partners if offset) >= max(FEWEST_SHUFFLED, chance, repeats):
        return "seems to be out of order: its lines fit other lines of the references better than their own."
    return None


def _shift(offsets: list[int]) -> int:
    """A lost line shifts all that follows. A short stretch that ends may be a slip in the references themselves."""
    counts = Counter(offsets)
    runs = [(offset, len(list(run))) for offset, run in groupby(each for each in offsets if counts[each] > 2)]
    long = [*(run for run in runs if run[1] >= len(offsets) / 10), *runs[-1:]]
    return next((offset for offset, length in long if offset and length >= FEWEST_SHIFTED), 0)


def _partners(rows: Sequence[tuple[str, str]], sample: list[int]) -> Iterator[tuple[int, bool]]:
    """A reference and an output are partners if each is the other's closest.

    For each sampled reference that has one: how far off it stands, and whether the two plainly belong together.
    """
    size, index = len(rows), _Index([*(theirs for _, theirs in rows), *(ours for ours, _ in rows)])
    for line in sample:
        forth = index.likeness(line)[size:]
        closest, best = int(forth.argmax()), forth.max()
        rivals = np.concatenate([np.delete(forth, closest), np.delete(index.likeness(size + closest)[:size], line)])
        rival = rivals.max(initial=0)
        # An output that is half right where it stands may just have a near twin's word.
        if best > 1.1 * rival and (closest == line or forth[line] < best / 2):
            short = len(_WORD.findall(rows[line][1])) < 3  # so it may be guessed
            yield closest - line, not short and bool(best > max(PLAIN_LIKENESS, PLAIN_MARGIN * rival))


class _Index:
    """Each line as a vector of unit length over its words and pairs of words, the rarer the heavier."""

    def __init__(self, lines: Sequence[str]) -> None:
        numbers: dict[object, int] = {}
        self.features = [
            list({numbers.setdefault(each, len(numbers)) for each in (*words, *pairwise(words))})
            for words in map(_WORD.findall, map(str.lower, lines))
        ]
        features = np.fromiter(chain.from_iterable(self.features), int)
        counts = np.bincount(features)
        self.starts, self.rarity = np.cumsum([0, *counts.tolist()]), np.log((len(lines) + 1) / counts) ** 2
        owners = np.repeat(np.arange(len(lines)), list(map(len, self.features)))
        self.lengths = np.sqrt(np.bincount(owners, self.rarity[features], len(lines))).clip(1e-9)
        self.owners = owners[features.argsort()]

    def likeness(self, line: int) -> NDArray[np.float64]:
        """Its cosine with each line."""
        found = np.zeros(len(self.lengths))
        for feature in self.features[line]:
            found[self.owners[self.starts[feature] : self.starts[feature + 1]]] += self.rarity[feature]
        found /= self.lengths * self.lengths[line]
        return found
