"""Looking inside a corpus score, by the length of the source and by how close its match was."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import pandas as pd
from more_itertools import map_reduce

from nmt.base.languages import UNSPACED_LANGUAGES, base_language
from nmt.base.text import Languages
from nmt.scoring.scores import Counts

LENGTH_GROUPS = 5
BANDS = (85, 70, 50, 30, 0)  # in percent


def by_source_length(sources: Sequence[str], counts: Mapping[str, Counts], languages: Languages) -> pd.DataFrame:
    """BLEU and length ratio of each system, in groups of about equally many sentences, shortest first.

    Words are what lies between spaces. A script that has none is measured in characters.
    """
    unspaced = base_language(languages.source) in UNSPACED_LANGUAGES and not languages.pretokenized
    lengths = pd.Series([len("".join(words) if unspaced else words) for words in map(str.split, sources)])
    rows = []
    for _, group in lengths.groupby((lengths.rank(method="min") - 1) * LENGTH_GROUPS // len(lengths)):
        label = {
            "length": f"{group.min()}–{group.max()}" if group.nunique() > 1 else str(group.min()),
            "unit": "Characters" if unspaced else "Words",
            "sentences": len(group),
        }
        for name, each in counts.items():
            scores = each[group.index].scores
            rows.append({"system": name, **label, "bleu": scores.bleu, "ratio": scores.length_ratio})
    return pd.DataFrame(rows)


def by_closeness(similarities: Sequence[float]) -> dict[str, list[int]]:
    """The rows in each band of similarity to a memory's closest source, the closest first. Empty bands are left out."""
    bands = map_reduce(range(len(similarities)), lambda row: max(b for b in BANDS if b <= 100 * similarities[row]))
    return {f"{low}–{high - 1}%": bands[low] for high, low in pairwise([100, *BANDS]) if low in bands}
