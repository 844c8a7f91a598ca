"""Whether a difference in BLEU is more than the luck of the test set: sacreBLEU's paired bootstrap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sacrebleu.significance import PairedTest, Result

from nmt.base.text import Languages
from nmt.scoring.metrics import bleu_metric

LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    bleu: float
    interval: float  # half the width of its 95% interval
    difference: float  # from the baseline's BLEU
    p_value: float

    @property
    def verdict(self) -> str:
        return "within noise" if self.p_value >= LEVEL else "better" if self.difference > 0 else "worse"

    def __str__(self) -> str:
        return f"{self.difference:+.2f}, {self.verdict} (p = {self.p_value:.3f})"


def compare(
    baseline: Sequence[str], systems: Mapping[str, Sequence[str]], references: Sequence[str], languages: Languages
) -> dict[str, Comparison]:
    """Each system against the baseline, over 1,000 resamples of the sentences."""
    test = PairedTest(
        [("", baseline), *systems.items()], {"BLEU": bleu_metric(languages)}, [references], test_type="bs"
    )
    base, *results = (result for result in test()[1]["BLEU"] if isinstance(result, Result))
    # Given two equal scores, sacreBLEU finds no resample that differs by more, and reports its smallest p-value.
    return {
        name: Comparison(
            result.score,
            float(result.ci or 0),
            result.score - base.score,
            1.0 if result.score == base.score else float(result.p_value or 1),
        )
        for name, result in zip(systems, results, strict=True)
    }
