"""The filter `words`: a misaligned pair lacks the words that usually translate its own."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages, Row

Matrix = NDArray[np.float32]

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}!-@\[-`{{-~]+")
STEM = 5  # characters, so that a word's forms count together
MOST_STEMS, FEWEST_USES = 1000, 5
MOST_PARTNERS, CLOSE = 3, 0.3  # a further partner has at least this share of the best one's Dice coefficient
LIFT = 1.5  # how much more often than by chance partners meet
BY_CHANCE, SUREST = 3, 0.9  # meetings that are discounted, as partners were chosen for meeting; no word is surer
LIMIT = -2.0  # the log-odds of a translation against a random pairing


class Words:
    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.columns = [_common_stems([pair[side] for pair in sample]) for side in (0, 1)]
        self.directions: list[_Partners] = []
        self.limits = "not applied: too few pairs to learn words from"
        if all(self.columns):
            sources, targets = self._presence(sample)
            self.directions = [_Partners(sources, targets), _Partners(targets, sources)]
            self.limits = f"by its {sum(map(len, self.columns)):,} commonest words, a pair is far likelier to be random"

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        if not self.directions:
            return [False] * len(pairs)
        (sources, targets), (forward, backward) = self._presence(pairs), self.directions
        return ((forward.log_odds(sources, targets) + backward.log_odds(targets, sources)) / 2 < LIMIT).tolist()

    def _presence(self, pairs: Sequence[Row]) -> list[Matrix]:
        """For each side, (pairs, stems) of 0 and 1."""
        matrices = [np.zeros((len(pairs), len(columns)), np.float32) for columns in self.columns]
        for row, pair in enumerate(pairs):
            for matrix, columns, text in zip(matrices, self.columns, pair, strict=False):
                matrix[row, [columns[stem] for stem in _stems(text) & columns.keys()]] = 1
        return matrices


class _Partners:
    """For each of our stems, those of the other side that come with it, and what it means to find or to miss them."""

    def __init__(self, ours: Matrix, theirs: Matrix) -> None:
        uses, meetings = ours.sum(0), ours.T @ theirs  # (our stems, their stems)
        drawn_together = meetings > LIFT * uses[:, None] * theirs.mean(0)  # else "the" would be every word's partner
        dice = 2 * meetings * drawn_together / (uses[:, None] + theirs.sum(0))
        best = np.argsort(-dice, kind="stable")[:, :MOST_PARTNERS]
        close = np.take_along_axis(dice, best, 1) >= CLOSE * dice.max(1, keepdims=True)
        self.partners = np.where(close, best, best[:, :1])  # (our stems, partners)
        met = self._met(theirs)
        at_random = np.minimum(met.mean(0), SUREST)
        translated = np.clip(((met * ours).sum(0) - BY_CHANCE) / (uses + 2), at_random, SUREST)
        self.if_found, self.if_missed = np.log(translated / at_random), np.log((1 - translated) / (1 - at_random))

    def log_odds(self, ours: Matrix, theirs: Matrix) -> Matrix:
        return (ours * np.where(self._met(theirs), self.if_found, self.if_missed)).sum(1)

    def _met(self, theirs: Matrix) -> NDArray[np.bool_]:
        """(pairs, our stems): whether the other side has one of the stem's partners."""
        return np.logical_or.reduce((theirs > 0)[:, self.partners], 2)


def _stems(text: str) -> set[str]:
    return {word[:STEM] for word in _WORD.findall(text.lower())}


def _common_stems(texts: Sequence[str]) -> dict[str, int]:
    counts = Counter(stem for text in texts for stem in sorted(_stems(text))).most_common(MOST_STEMS)
    return {stem: column for column, (stem, count) in enumerate(counts) if count >= FEWEST_USES}
