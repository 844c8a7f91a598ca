"""The filter `words`, which finds misaligned pairs: they lack the words that usually translate their own.

From a sample of the corpus, each common word gets up to three *partners*: the words of the other side that come with it
most. If `dog` meets `Hund` in 90% of its pairs, and `Hund` is in 5% of all pairs, then finding `Hund` opposite `dog`
adds log(0.9 / 0.05) to the log-odds that a pair is a translation, and missing it adds log(0.1 / 0.95).
"""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from nmt.base.languages import UNSPACED
from nmt.base.text import Languages, Row

STEM = 5  # characters, so that a word's forms count together
_LETTER = rf"[^\s{UNSPACED}!-@\[-`{{-~]"  # of a script with spaces; ASCII digits and signs are none
# Captures the first letters of a word and skips the rest. In a script without spaces, each character is a stem.
_STEMS = re.compile(rf"({_LETTER}{{1,{STEM}}}|[{UNSPACED}])(?:(?<![{UNSPACED}]){_LETTER}*)?")
MOST_STEMS, FEWEST_USES = 1500, 5
MOST_PARTNERS, CLOSE = 3, 0.3  # a further partner has at least this share of the best one's Dice coefficient
LIFT = 1.5  # how much more often than by chance partners meet
BY_CHANCE = 3  # meetings that are not counted, as partners were chosen for having met
SUREST = 0.9  # the highest probability that a word is given of meeting a partner


class WordFilter:
    """Drops a pair that is likelier misaligned than not, given how common misaligned pairs are in this corpus."""

    RAREST = 0.001  # the share of misaligned pairs that is assumed where the sample shows none
    CAUTION = 2 / 3  # the log-odds understate the evidence by about this factor
    HIGHEST_LIMIT = -1.0  # a pair with next to no evidence stays, however noisy the corpus is

    def __init__(self, sample: Sequence[Row], languages: Languages) -> None:
        self.columns = [_common_stems([pair[side] for pair in sample]) for side in (0, 1)]
        self.limit: float | None = None
        self.limits = "not applied: too few pairs to learn words from"
        if all(self.columns):
            sources, targets = self._occurrences(sample)
            self.forward, self.backward = _Partners(sources, targets), _Partners(targets, sources)
            share = self._misaligned_share(sample)
            prior = min(max(share, self.RAREST), 0.5)
            self.limit = min(self.CAUTION * math.log(prior / (1 - prior)), self.HIGHEST_LIMIT)
            self.limits = (
                f"by the {sum(map(len, self.columns)):,} commonest words, a pair looks at least "
                f"{math.exp(-self.limit):.0f} times more like two unrelated sentences than like a translation. "
                f"About {share:.1%} of the pairs seem to be misaligned"
            )

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        if self.limit is None:
            return [False] * len(pairs)
        return (self.log_odds(pairs) < self.limit).tolist()

    def _misaligned_share(self, sample: Sequence[Row]) -> float:
        """Estimates the share of misaligned pairs, from those that score as low as the lower half of random pairings.

        Half of the misaligned pairs do so, and next to no translation does, unless the words tell nothing.
        """
        others = random.Random(0).sample(sample, len(sample))
        at_random = self.log_odds([(pair[0], other[1]) for pair, other in zip(sample, others, strict=True)])
        low = min(float(np.median(at_random)), 2 * self.HIGHEST_LIMIT)
        if not (random_share := np.mean(at_random <= low)):
            return 0.0
        return min(float(np.mean(self.log_odds(sample) <= low) / random_share), 1.0)

    def log_odds(self, pairs: Sequence[Row]) -> NDArray[np.float64]:
        """Returns, for each pair, the log-odds that it is a translation and not a random pairing."""
        if not all(self.columns):
            return np.zeros(len(pairs))
        sources, targets = self._occurrences(pairs)
        return (self.forward.log_odds(sources, targets) + self.backward.log_odds(targets, sources)) / 2

    def _occurrences(self, pairs: Sequence[Row]) -> list["_Occurrences"]:
        return [_Occurrences.of([pair[side] for pair in pairs], self.columns[side]) for side in (0, 1)]


@dataclass(frozen=True)
class _Occurrences:
    """Records which of the common stems are in which text, both as a table and as a list of its true cells."""

    table: NDArray[np.bool_]  # (texts, stems)
    texts: NDArray[np.intp]  # (occurrences,)
    stems: NDArray[np.intp]  # (occurrences,)

    @classmethod
    def of(cls, texts: Sequence[str], columns: dict[str, int]) -> "_Occurrences":
        found = [set(map(columns.get, _stems(text))) - {None} for text in texts]
        stems = np.fromiter(chain.from_iterable(found), np.intp)
        rows = np.repeat(np.arange(len(texts)), np.fromiter(map(len, found), np.intp))
        table = np.zeros((len(texts), len(columns)), bool)
        table[rows, stems] = True
        return cls(table, rows, stems)


class _Partners:
    """Holds each stem's partners on the opposite side, and the log-odds of finding or missing them."""

    def __init__(self, given: _Occurrences, opposite: _Occurrences) -> None:
        uses, opposite_uses = given.table.sum(0), opposite.table.sum(0)
        # (given stems, opposite stems): the number of pairs that have both
        meetings = np.array([opposite.table[has_stem].sum(0) for has_stem in given.table.T])
        # Without this condition, "the" would be every word's partner.
        above_chance = meetings > LIFT * np.outer(uses, opposite_uses) / len(opposite.table)
        dice = 2 * meetings * above_chance / (uses[:, None] + opposite_uses)
        best = np.argsort(-dice, kind="stable")[:, :MOST_PARTNERS]
        close = np.take_along_axis(dice, best, 1) >= CLOSE * dice.max(1, keepdims=True)
        self.partners = np.where(close, best, best[:, :1])  # (given stems, partners)
        met = np.ascontiguousarray(opposite.table.T)[self.partners].any(1)  # (given stems, pairs)
        # The probability of finding a partner: in any sentence, and in the translation of one that has the stem.
        at_random = np.minimum(met.mean(1), SUREST)
        translated = np.clip(((met & given.table.T).sum(1) - BY_CHANCE) / (uses + 2), at_random, SUREST)
        self.if_found, self.if_missed = np.log(translated / at_random), np.log((1 - translated) / (1 - at_random))

    def log_odds(self, given: _Occurrences, opposite: _Occurrences) -> NDArray[np.float64]:
        """Returns (pairs,): the evidence of all stems of the given side, added up for each pair."""
        found = opposite.table[given.texts[:, None], self.partners[given.stems]].any(1)  # (occurrences,)
        evidence = np.where(found, self.if_found[given.stems], self.if_missed[given.stems])
        return np.bincount(given.texts, evidence, minlength=len(given.table)).astype(np.float64)


def _stems(text: str) -> list[str]:
    return _STEMS.findall(text.lower())


def _common_stems(texts: Sequence[str]) -> dict[str, int]:
    """Returns the stems that are common enough to learn from, each with its column in `_Occurrences.table`."""
    counts = Counter(stem for text in texts for stem in dict.fromkeys(_stems(text))).most_common(MOST_STEMS)
    return {stem: column for column, (stem, count) in enumerate(counts) if count >= FEWEST_USES}
