"""Signs that a file of output was spoiled after translating, so that its score says nothing of the system.

Bad translations are no such sign. Each test asks for proof that the text would fit the references if it were mended.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages

BLOCK_LINES = 5000  # a line's reference is sought within its block
SAMPLE_LINES = 300  # of a block
FEWEST_SHIFTED = 5
FEWEST_WORDS = 3  # that are cut up; one or two may be a loop
MARGIN = 1.1  # by which a line must be closer than any other to count as a partner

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
    offsets, controls = _partners(rows)
    sampled = min(len(rows), SAMPLE_LINES)
    if shift := _shift(offsets, sampled):
        lines = f"{abs(shift):,} line{'s' * (abs(shift) > 1)} {'late' if shift > 0 else 'early'}"
        return f"seems to be shifted: in all or part of it, translations stand {lines} for their references."
    # Unrelated sentences of one kind pair up a quarter of the time at most. This is nearly four deviations above that.
    chance = sampled / 4 + 1.6 * sampled**0.5
    if len(offsets) - offsets.count(0) >= max(chance, 2 * controls):
        return "seems to be out of order: its lines fit other lines of the references better than their own."
    return None


def _shift(offsets: list[int], sampled: int) -> int:
    """A lost line shifts all that follows. A short stretch that ends may be a slip in the references themselves."""
    counts = Counter(offsets)
    runs = [(offset, len(list(run))) for offset, run in groupby(each for each in offsets if counts[each] > 1)]
    long = [*(run for run in runs if run[1] >= sampled / 10), *runs[-1:]]
    return next((offset for offset, length in long if offset and length >= FEWEST_SHIFTED), 0)


def _partners(rows: Sequence[tuple[str, str]]) -> tuple[list[int], int]:
    """Among all lines of both sides, two are partners if each is clearly the other's closest.

    Returns how far from each sampled reference its partner stands, if that is an output; and how many have another
    reference as their partner. Output that merely resembles the references finds partners no more often than that.
    """
    size, index = len(rows), _Index([*(theirs for _, theirs in rows), *(ours for ours, _ in rows)])
    offsets, controls = [], 0
    for line in np.linspace(0, size - 1, min(size, SAMPLE_LINES)).round().astype(int).tolist():
        likeness = index.likeness(line)
        closest, best = int(likeness.argmax()), likeness.max()
        if any((MARGIN * each >= best).sum() > 1 for each in (likeness, index.likeness(closest))) or not best:
            continue
        controls += closest < size
        # An output that is half right where it stands may just have a near twin's word.
        if closest == size + line or (closest >= size and likeness[size + line] < best / 2):
            offsets.append(closest - size - line)
    return offsets, controls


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
        """Its cosine with each other line."""
        found = np.zeros(len(self.lengths))
        for feature in self.features[line]:
            found[self.owners[self.starts[feature] : self.starts[feature + 1]]] += self.rarity[feature]
        found[line] = 0
        found /= self.lengths * self.lengths[line]
        return found
