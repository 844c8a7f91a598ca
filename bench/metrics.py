"""How well each metric agrees with professional translators, segment by segment.

Run `python -m bench.metrics FILE` on a TSV with a header, no quoting, and the columns source, translation, reference
and mqm (error points), such as can be made from https://github.com/google/wmt-mqm-human-evaluation.
"""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sacrebleu import BLEU, CHRF
from tabulate import tabulate

from nmt.backends.hub.files import resolve
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.scoring.sentence_metrics.bertscore import bertscore
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, Triple

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
COLUMNS = ["source", "translation", "reference", "mqm"]


def tau_b(one: ArrayLike, other: ArrayLike) -> float:
    """Returns Kendall's tau-b, the rank correlation that corrects for ties on either side.

    It equals the cosine between the two vectors that hold the sign of the difference of every pair of rows.
    """
    both = np.column_stack([one, other])
    signs = (np.sign(both[:row] - both[row]) for row in range(len(both)))  # blocks of shape (row, 2)
    sums = np.sum([block.T @ block for block in signs], axis=0)
    return float(sums[0, 1] / np.sqrt(sums[0, 0] * sums[1, 1]))


def main(mqm: Path, hub: str = MODEL) -> None:
    """Print Kendall's tau-b over all rows together. BERTScore has its default layer, which is not tuned on them."""
    rows = pd.read_csv(mqm, sep="\t", quoting=csv.QUOTE_NONE, dtype=str, keep_default_na=False)
    if missing := [name for name in COLUMNS if name not in rows]:
        raise NmtError(f"{mqm} has no column {missing[0]}.")
    segments = list(map(Triple, rows["source"], rows["translation"], rows["reference"]))
    merit, settings = -rows["mqm"].astype(float), BertScoreSettings(hub=hub)
    learned = dict(bertscore(settings, segments, "BERTScore"))
    scores = {"BERTScore": [learned[segment] for segment in segments]}
    for name, metric in {"chrF": CHRF(), "chrF++": CHRF(word_order=2), "BLEU": BLEU(effective_order=True)}.items():
        scores[name] = [metric.sentence_score(segment.output, [segment.reference]).score for segment in segments]
    table = [(name, tau_b(numbers, merit)) for name, numbers in scores.items()]
    print(tabulate(table, ["Metric", "Kendall's tau-b"], "github", floatfmt=".3f"))
    print(f"\n{len(segments):,} translations; {hub} at {resolve(settings.model)[:12]}")


if __name__ == "__main__":
    run_command(main)
