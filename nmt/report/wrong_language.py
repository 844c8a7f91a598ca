"""Counting the output that is in another of the experiment's languages than the one that was asked for.

Two judges give each line a lead: how much likelier it is in a rival language than in its own. py3langid judges the
languages that it knows, and the experiment's own training text judges the others. Neither is the check that the
translator searches with, so a system cannot pass merely because it was made to.
"""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from nmt.base import sets
from nmt.base.languages import same_language
from nmt.base.records import SystemRecord
from nmt.data.cleaning.language_identification import SHORTEST, knows, prose, rival_leads

MARGIN = 1.0  # of a lead; narrower than cleaning's, as a count should miss as little as it invents
MISJUDGED = 0.1  # if py3langid blames this share of the references, it does not know their dialect or spelling
SAMPLE_LINES = 5000  # of each language's training text
NGRAM = 4  # characters
TOLERATED = 0.02  # the share of lines by which a system may exceed the references
ONE_SIDED_Z = 1.645  # for p < 0.05

# From lines, their language and its rivals to the lead of each line.
Judge = Callable[[Sequence[str], str, Sequence[str]], NDArray[np.float32]]


@dataclass(frozen=True)
class Strayed:
    """How many lines are in the wrong language, of those that are long enough to be judged."""

    wrong: int = 0
    judged: int = 0

    @classmethod
    def of(cls, leads: NDArray[np.floating]) -> "Strayed":
        return cls(int((leads > MARGIN).sum()), int(np.isfinite(leads).sum()))

    @property
    def share(self) -> float:
        return self.wrong / self.judged if self.judged else 0.0

    @property
    def percent(self) -> float | None:
        return 100 * self.wrong / self.judged if self.judged else None

    def exceeds(self, references: "Strayed") -> bool:
        """Whether it exceeds the references' share by more than `TOLERATED`, allowing for the luck of the lines."""
        allowed = min(references.share + TOLERATED, 1.0)
        deviation = math.sqrt(self.judged * allowed * (1 - allowed))
        return self.wrong - 0.5 > self.judged * allowed + ONE_SIDED_Z * deviation  # 0.5 corrects for continuity

    def __str__(self) -> str:
        return f"{self.percent:.1f}% ({self.wrong:,} of {self.judged:,})" if self.judged else ""


class NgramModel:
    """A language as the frequencies of the character n-grams in some of its lines: one class of naive Bayes."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._counts = Counter(chain.from_iterable(_ngrams(prose(line)) for line in lines))
        self.total = self._counts.total()

    def log_likelihood(self, text: str, floor: float) -> float:
        """The sum over the text's n-grams, each with `floor` added to its frequency, divided by their overlap."""
        return sum(math.log(self._counts[ngram] / self.total + floor) for ngram in _ngrams(text)) / NGRAM


class LanguageJudge:
    """Tells apart the languages of an experiment. It judges nothing if all systems have just one pair each."""

    def __init__(self, records: Collection[SystemRecord]) -> None:
        several = any(record.further_languages for record in records)
        directions = [direction for record in records for direction in record.directions] if several else []
        self._languages = {side for direction in directions for side in (direction.source, direction.target)}
        self._trained_on = sorted({sets.CORPUS}.union(*(record.trained_on for record in records)))

    def count(
        self, language: str, references: Sequence[str], outputs: Mapping[str, Sequence[Sequence[str]]]
    ) -> tuple[Strayed, dict[str, list[Strayed]]]:
        """The count of the references, and by system that of each seed's lines, all by the same judges."""
        rivals = [rival for rival in self._languages if not same_language(rival, language)]
        if not rivals:
            return Strayed(), {name: [Strayed()] for name in outputs}
        misjudged = Strayed.of(rival_leads(references, language, rivals)).share > MISJUDGED
        judges: list[Judge] = [rival_leads]
        if (misjudged or not all(map(knows, [language, *rivals]))) and language in self._models:
            judges = [self._leads_by_corpus] if misjudged else [rival_leads, self._leads_by_corpus]

        def strayed(lines: Sequence[str]) -> Strayed:
            return Strayed.of(np.fmax.reduce([judge(lines, language, rivals) for judge in judges]))

        return strayed(references), {name: list(map(strayed, runs)) for name, runs in outputs.items()}

    def _leads_by_corpus(self, lines: Sequence[str], language: str, rivals: Sequence[str]) -> NDArray[np.float32]:
        """As `rival_leads`: each lead is divided by the root of the length, and is NaN for a short line."""
        own, others = self._models[language], [self._models[rival] for rival in rivals if rival in self._models]
        leads = np.full(len(lines), np.nan, np.float32)
        for row, text in enumerate(map(prose, lines)):
            if others and (length := len(text.encode())) >= SHORTEST:
                leads[row] = max(_lead(text, own, other) for other in others) / math.sqrt(length)
        return leads

    @cached_property
    def _models(self) -> dict[str, NgramModel]:
        """One for each language that has training text."""
        samples: dict[str, list[str]] = {}
        for text in map(sets.training_text, self._trained_on):
            for side, language in enumerate((text.languages.source, text.languages.target)):
                lines = chain(samples.get(language, []), (pair[side] for pair in text.pairs("train")))
                samples[language] = heapq.nsmallest(SAMPLE_LINES, lines, key=lambda line: zlib.crc32(line.encode()))
        models = {language: NgramModel(lines) for language, lines in samples.items()}
        return {language: model for language, model in models.items() if model.total}


def language_fault(runs: Sequence[Strayed], references: Strayed) -> str | None:
    """Why a system gets no verdict, if it writes the wrong language. It completes "The output of NAME …"."""
    # The seeds translated the same lines, so they are averaged and not added up.
    mean = Strayed(sum(run.wrong for run in runs) // len(runs), sum(run.judged for run in runs) // len(runs))
    if not mean.exceeds(references):
        return None
    return (
        f"is in another of the experiment's languages in {mean.share:.1%} of its lines, "
        f"against {references.share:.1%} of the references."
    )


def _lead(text: str, own: NgramModel, other: NgramModel) -> float:
    # With one floor for both, an n-gram that neither has seen favours neither, however much text each had.
    floor = 0.5 / min(own.total, other.total)
    return other.log_likelihood(text, floor) - own.log_likelihood(text, floor)


def _ngrams(text: str) -> Iterator[str]:
    padded = f" {text.lower()} "
    return (padded[start : start + NGRAM] for start in range(len(padded) - NGRAM + 1))
