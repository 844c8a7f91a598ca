"""Splits a set's sentences into groups, to show where a corpus score comes from."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import pandas as pd
from more_itertools import map_reduce

from nmt.base.languages import UNSPACED_LANGUAGES, base_language
from nmt.base.text import Languages
from nmt.scoring.scores import Counts

LENGTH_GROUPS = 5
SIMILARITY_BANDS = (85, 70, 50, 30, 0)  # the lower end of each, in percent


def by_source_length(sources: Sequence[str], counts: Mapping[str, Counts], languages: Languages) -> pd.DataFrame:
    """Returns each system's BLEU and length ratio on groups of about equally many sentences, the shortest first.

    A source's length is its number of words, or of characters if its script has no spaces.
    """
    unspaced = base_language(languages.source) in UNSPACED_LANGUAGES and not languages.pretokenized
    lengths = pd.Series([len("".join(words) if unspaced else words) for words in map(str.split, sources)])
    shorter_sentences = lengths.rank(method="min") - 1  # so that sentences of equal length share a group
    rows = []
    for _, group in lengths.groupby(shorter_sentences * LENGTH_GROUPS // len(lengths)):
        label = {
            "length": f"{group.min()}–{group.max()}" if group.nunique() > 1 else str(group.min()),
            "unit": "Characters" if unspaced else "Words",
            "sentences": len(group),
        }
        for system, system_counts in counts.items():
            scores = system_counts[group.index].scores
            rows.append({"system": system, **label, "bleu": scores.bleu, "ratio": scores.length_ratio})
    return pd.DataFrame(rows)


def by_closeness(similarities: Sequence[float]) -> dict[str, list[int]]:
    """Groups rows by how similar each source is to its best match in a translation memory, the most similar first.

    The keys are labels such as "70–84%". Empty bands are left out.
    """

    def band_of(row: int) -> int:
        return max(low for low in SIMILARITY_BANDS if low <= 100 * similarities[row])

    rows = map_reduce(range(len(similarities)), band_of)
    return {f"{low}–{high - 1}%": rows[low] for high, low in pairwise([100, *SIMILARITY_BANDS]) if low in rows}
