"""Draws the val and test splits from a corpus that has no files for them, and the sample for `corpus.pairs`.

A hash of each source serves as its random number. With a share of 5%, the sources whose hashes are in the lowest 5% of
the range go to test, and those in the highest 5% to val. So all translations of one source stay together, the order of
the rows does not matter, and a smaller draw is a part of a larger one.
"""

from collections.abc import Collection, Iterable

import numpy as np

from nmt.base.files import stable_hash
from nmt.base.layout import SPARE
from nmt.base.text import Row
from nmt.data.corpus.language_labels import fold
from nmt.data.corpus.settings import CorpusSettings

DESTINATIONS = ("train", "val", "test", SPARE)
USUAL_SHARE, LARGEST_SHARE, WANTED_PAIRS = 0.05, 0.1, 100  # for `held_out: auto`


def divide(rows: Iterable[Row], drawn: Collection[str], settings: CorpusSettings) -> list[str]:
    """Returns the name of the split that each row goes to. `drawn` names the splits that have no files."""
    hashes = np.fromiter((stable_hash(fold(row[0])) for row in rows), np.int64)
    destinations = np.zeros(len(hashes), np.uint8)
    share = held_out_share(settings, len(hashes))
    # The test split takes the lowest hashes, and val the highest.
    for split, rank in (("test", hashes / 2**63), ("val", 1 - hashes / 2**63)):
        if split in drawn:
            sources = np.unique(rank[rank < share])[: settings.max_held_out]
            destinations[np.isin(rank, sources)] = DESTINATIONS.index(split)
    if settings.pairs:
        training = np.flatnonzero(destinations == DESTINATIONS.index("train"))
        # The high bits of the hash chose the split, so the low bits are still random.
        shuffled = training[np.argsort(hashes[training] % 2**32, kind="stable")]
        destinations[shuffled[settings.pairs :]] = DESTINATIONS.index(SPARE)
    return [DESTINATIONS[destination] for destination in destinations.tolist()]


def held_out_share(settings: CorpusSettings, pairs: int) -> float:
    """Returns the share of the corpus that a drawn split takes.

    With `auto`, a small corpus gives a larger share, so that there are enough pairs to score.
    """
    if settings.held_out != "auto":
        return settings.held_out
    return min(max(USUAL_SHARE, WANTED_PAIRS / max(pairs, 1)), LARGEST_SHARE)
