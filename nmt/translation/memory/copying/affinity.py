"""Aligns words without a model, by which source words and which parts of translations occur in the same pairs."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from nmt.translation.memory.index import Match, stems_of

SMOOTHING = 0.5  # so that one pair proves less than several


class Affinity:
    """Measures how surely a part of a translation belongs to a source word, from 0 to nearly 1.

    If "delete" is in three of the pairs and "löschen" in just those three, they have an affinity of 3 / 3.5.
    """

    def __init__(self, pairs: Sequence[Match], target_parts: Sequence[Collection[Hashable]]) -> None:
        """`target_parts` has the tokens, or the stems, of each pair's translation."""
        self._sources = [set(stems_of(pair.source)) for pair in pairs]
        self._targets = [set(parts) for parts in target_parts]

    def __call__(self, stems: Collection[str], parts: Sequence[Hashable]) -> NDArray[np.float64]:
        """Returns each part's highest affinity with any of the source `stems`, as (parts,).

        An affinity is the cosine between the pairs that have the part and the pairs that have the stem.
        """
        if not (stems and parts):
            return np.zeros(len(parts))
        has_stem = np.array([[stem in source for source in self._sources] for stem in stems], float)  # (stems, pairs)
        has_part = np.array([[part in target for target in self._targets] for part in parts], float)  # (parts, pairs)
        sizes = np.outer(has_stem.sum(1) + SMOOTHING, has_part.sum(1) + SMOOTHING)  # (stems, parts)
        return (has_stem @ has_part.T / np.sqrt(sizes)).max(0)
