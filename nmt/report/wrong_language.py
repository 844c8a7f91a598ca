"""Output that is in another of the experiment's languages than the one that was asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nmt.cleaning.identification import doubts
from nmt.report.inputs import Experiment

MARGIN = 1.0  # of `doubts`; narrower than cleaning's, as a count should miss as little as it invents


@dataclass(frozen=True)
class Strayed:
    wrong: int = 0
    judged: int = 0  # the lines that are long enough; none in a language that the identifier does not know

    @classmethod
    def count(cls, lines: Sequence[str], language: str, rivals: Collection[str]) -> Self:
        found = doubts(lines, language, rivals) if rivals else np.empty(0)
        return cls(int((found > MARGIN).sum()), int(np.isfinite(found).sum()))

    @property
    def percent(self) -> float | None:
        return 100 * self.wrong / self.judged if self.judged else None

    def __str__(self) -> str:
        return f"{self.percent:.1f}% ({self.wrong:,} of {self.judged:,})" if self.judged else ""


def rival_languages(experiment: Experiment) -> set[str]:
    """Those of its sets and systems; none if it has just one pair, written one way."""
    records = [system.record for system in experiment.systems.values()]
    several = any(record.further_languages for record in records)
    return {side for record in records for each in record.directions for side in (each.source, each.target) if several}
