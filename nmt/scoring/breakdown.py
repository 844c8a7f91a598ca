"""Looking inside a corpus score: by source length, by sentence, and at what must be copied unchanged."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from nmt.base.text import Languages
from nmt.scoring.metrics import bleu_metric

LENGTH_GROUPS = 5
# Runs of digits, so that 1,000.5 and 1.000,5 agree.
COPIED = {"numbers": re.compile(r"\d+"), "placeholders": re.compile(r"\{[^{}\s]*\}")}


def by_source_length(
    sources: Sequence[str], outputs: Mapping[str, Sequence[str]], references: Sequence[str], languages: Languages
) -> pd.DataFrame:
    """BLEU and length ratio of each system, in groups of about equally many sentences, shortest first."""
    split = bleu_metric(Languages(languages.target, languages.source, languages.pretokenized)).tokenizer
    lengths = pd.Series([len(split(source).split()) for source in sources])
    bleu, rows = bleu_metric(languages), []
    for _, group in lengths.groupby((lengths.rank(method="min") - 1) * LENGTH_GROUPS // len(lengths)):
        words = f"{group.min()}–{group.max()}" if group.nunique() > 1 else str(group.min())
        for name, lines in outputs.items():
            result = bleu.corpus_score([lines[row] for row in group.index], [[references[row] for row in group.index]])
            rows.append({"system": name, "words": words, "bleu": result.score, "ratio": result.ratio})
    return pd.DataFrame(rows)


def sentence_bleu(outputs: Sequence[str], references: Sequence[str], languages: Languages) -> list[float]:
    bleu = bleu_metric(languages, per_sentence=True)
    return [
        bleu.sentence_score(output, [reference]).score for output, reference in zip(outputs, references, strict=True)
    ]


def survival(pattern: re.Pattern[str], sources: Sequence[str], outputs: Sequence[str]) -> tuple[int, int]:
    """How many of the sources' matches stand in their translation too, and how many there are."""
    kept = total = 0
    for source, output in zip(sources, outputs, strict=True):
        wanted = Counter(pattern.findall(source))
        kept += (wanted & Counter(pattern.findall(output))).total()
        total += wanted.total()
    return kept, total
