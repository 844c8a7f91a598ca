"""Counts the lines that a multilingual system wrote in another of the experiment's languages than it was asked for.

A language identifier gives each line a *lead*: how much likelier the line is in a rival language than in its own.
py3langid does that for the languages that it knows. For the others, such as a dialect, character n-grams of the
experiment's training text do. Neither is the check that the translator uses during search, so a system cannot pass
merely because it was made to.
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

WRONG_FROM_LEAD = 1.0  # lower than cleaning's limit, as a count should miss about as many lines as it wrongly adds
MISJUDGED = 0.1  # if py3langid blames this share of the references, it does not know their dialect or spelling
SAMPLE_LINES = 5000  # of each language's training text
NGRAM = 4  # characters
TOLERATED = 0.02  # the share of lines by which a system may exceed the references
ONE_SIDED_Z = 1.645  # for p < 0.05

# Takes lines, their language and its rivals, and returns each line's lead, or NaN if it is too short to be judged.
Identifier = Callable[[Sequence[str], str, Sequence[str]], NDArray[np.float32]]


@dataclass(frozen=True)
class WrongLanguageCount:
    """How many lines are in the wrong language, of those that are long enough to be judged."""

    wrong: int = 0
    judged: int = 0

    @classmethod
    def of(cls, leads: NDArray[np.floating]) -> "WrongLanguageCount":
        return cls(int((leads > WRONG_FROM_LEAD).sum()), int(np.isfinite(leads).sum()))

    @property
    def share(self) -> float:
        return self.wrong / self.judged if self.judged else 0.0

    @property
    def percent(self) -> float | None:
        return 100 * self.wrong / self.judged if self.judged else None

    def exceeds(self, references: "WrongLanguageCount") -> bool:
        """Says whether its share is more than `TOLERATED` above the references', by a one-sided binomial test."""
        allowed = min(references.share + TOLERATED, 1.0)
        deviation = math.sqrt(self.judged * allowed * (1 - allowed))
        return self.wrong - 0.5 > self.judged * allowed + ONE_SIDED_Z * deviation  # 0.5 corrects for continuity

    def __str__(self) -> str:
        return f"{self.percent:.1f}% ({self.wrong:,} of {self.judged:,})" if self.judged else ""


class CharacterNgrams:
    """Models a language by the frequencies of character n-grams in its lines, as one class of naive Bayes."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._counts = Counter(chain.from_iterable(_ngrams(prose(line)) for line in lines))
        self.total = self._counts.total()

    def log_likelihood(self, text: str, smoothing: float) -> float:
        """Returns a text's log-likelihood. The sum is divided by `NGRAM`, as each character is in so many n-grams."""
        return sum(math.log(self._counts[ngram] / self.total + smoothing) for ngram in _ngrams(text)) / NGRAM


class LanguageJudge:
    """Tells apart the languages of an experiment. It judges nothing unless some system has several directions."""

    def __init__(self, records: Collection[SystemRecord]) -> None:
        multilingual = any(record.further_languages for record in records)
        directions = [direction for record in records for direction in record.directions] if multilingual else []
        self._languages = {side for direction in directions for side in (direction.source, direction.target)}
        self._training_sets = sorted({sets.CORPUS}.union(*(record.trained_on for record in records)))

    def count(
        self, language: str, references: Sequence[str], outputs: Mapping[str, Sequence[Sequence[str]]]
    ) -> tuple[WrongLanguageCount, dict[str, list[WrongLanguageCount]]]:
        """Counts the lines that are not in `language`: in the references, and in each seed's output of each system."""
        rivals = [rival for rival in self._languages if not same_language(rival, language)]
        if not rivals:
            return WrongLanguageCount(), {name: [WrongLanguageCount()] for name in outputs}
        identifiers = self._choose_identifiers(language, rivals, references)

        def count_in(lines: Sequence[str]) -> WrongLanguageCount:
            leads = [identify(lines, language, rivals) for identify in identifiers]
            return WrongLanguageCount.of(np.fmax.reduce(leads))  # fmax passes over NaN

        return count_in(references), {name: list(map(count_in, runs)) for name, runs in outputs.items()}

    def _choose_identifiers(self, language: str, rivals: Sequence[str], references: Sequence[str]) -> list[Identifier]:
        """Takes py3langid unless it fails on the references, and the training text wherever py3langid falls short."""
        misjudges = WrongLanguageCount.of(rival_leads(references, language, rivals)).share > MISJUDGED
        knows_all = all(map(knows, [language, *rivals]))
        if (knows_all and not misjudges) or language not in self._models:
            return [rival_leads]
        return [self._leads_by_training_text] if misjudges else [rival_leads, self._leads_by_training_text]

    def _leads_by_training_text(
        self, lines: Sequence[str], language: str, rivals: Sequence[str]
    ) -> NDArray[np.float32]:
        """Returns each line's lead on py3langid's scale: divided by the root of its length, and NaN if it is short."""
        own, others = self._models[language], [self._models[rival] for rival in rivals if rival in self._models]
        leads = np.full(len(lines), np.nan, np.float32)
        for row, text in enumerate(map(prose, lines)):
            length = len(text.encode())
            if others and length >= SHORTEST:
                leads[row] = max(_lead(text, own, other) for other in others) / math.sqrt(length)
        return leads

    @cached_property
    def _models(self) -> dict[str, CharacterNgrams]:
        """A model of each language that has training text."""
        samples: dict[str, list[str]] = {}
        for text in map(sets.training_text, self._training_sets):
            for side, language in enumerate((text.languages.source, text.languages.target)):
                lines = chain(samples.get(language, []), (pair[side] for pair in text.pairs("train")))
                # The lines with the lowest hashes are a random sample that does not depend on their order.
                samples[language] = heapq.nsmallest(SAMPLE_LINES, lines, key=lambda line: zlib.crc32(line.encode()))
        models = {language: CharacterNgrams(lines) for language, lines in samples.items()}
        return {language: model for language, model in models.items() if model.total}


def language_fault(runs: Sequence[WrongLanguageCount], references: WrongLanguageCount) -> str | None:
    """Returns the rest of a sentence that starts "The output of NAME", if too much of it is in the wrong language."""
    # The seeds translated the same lines, so they are averaged and not added up.
    mean = WrongLanguageCount(sum(run.wrong for run in runs) // len(runs), sum(run.judged for run in runs) // len(runs))
    if not mean.exceeds(references):
        return None
    return (
        f"is in another of the experiment's languages in {mean.share:.1%} of its lines, "
        f"against {references.share:.1%} of the references."
    )


def _lead(text: str, own: CharacterNgrams, rival: CharacterNgrams) -> float:
    # With the same smoothing for both, an n-gram that neither has seen favours neither, however much text each had.
    smoothing = 0.5 / min(own.total, rival.total)
    return rival.log_likelihood(text, smoothing) - own.log_likelihood(text, smoothing)


def _ngrams(text: str) -> Iterator[str]:
    padded = f" {text.lower()} "
    return (padded[start : start + NGRAM] for start in range(len(padded) - NGRAM + 1))
