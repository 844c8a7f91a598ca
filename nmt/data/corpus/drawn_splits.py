"""Dividing the rows of the training files: those drawn for val and test, the sample to train on, and the spare ones.

All of it goes by a hash of the source. So a source's translations stay together, the order of the rows does not
matter, and a smaller draw is a part of a larger one.
"""

from collections.abc import Collection, Iterable

import numpy as np

from nmt.base.files import stable_hash
from nmt.base.layout import SPARE
from nmt.base.text import Row
from nmt.data.corpus.labels import fold
from nmt.data.corpus.settings import CorpusSettings

HOMES = ("train", "val", "test", SPARE)
USUAL_SHARE, LARGEST_SHARE, WANTED_PAIRS = 0.05, 0.1, 100  # for `held_out: auto`


def divide(rows: Iterable[Row], drawn: Collection[str], settings: CorpusSettings) -> list[str]:
    """Returns the name of the split that each row goes to. `drawn` names the splits that have no files."""
    hashes = np.fromiter((stable_hash(fold(row[0])) for row in rows), np.int64)
    homes = np.zeros(len(hashes), np.uint8)
    share = held_out_share(settings, len(hashes))
    # The test split takes the lowest hashes, and val the highest.
    for split, rank in (("test", hashes / 2**63), ("val", 1 - hashes / 2**63)):
        if split in drawn:
            sources = np.unique(rank[rank < share])[: settings.max_held_out]
            homes[np.isin(rank, sources)] = HOMES.index(split)
    if settings.pairs:
        training = np.flatnonzero(homes == HOMES.index("train"))
        shuffled = training[np.argsort(hashes[training] % 2**32, kind="stable")]  # the low bits chose no split
        homes[shuffled[settings.pairs :]] = HOMES.index(SPARE)
    return [HOMES[home] for home in homes.tolist()]


def held_out_share(settings: CorpusSettings, pairs: int) -> float:
    """Returns the share that a drawn split takes. `auto` gives a small corpus a larger one, to have some to score."""
    if settings.held_out != "auto":
        return settings.held_out
    return min(max(USUAL_SHARE, WANTED_PAIRS / max(pairs, 1)), LARGEST_SHARE)
