"""Translates whole sets for the pipeline's stages, with one warning for each kind of trouble and not for each line."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from more_itertools import unique_everseen

from nmt.base.records import Usage
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.progress import say
from nmt.search.ensembles.settings import Method
from nmt.search.settings import DecodeSettings, EngineSettings
from nmt.translation.engine import Meter
from nmt.translation.loading import Folder, ctranslate2_obstacle, find_models, open_engine
from nmt.translation.outputs import Translation
from nmt.translation.settings import LoadOptions, search_obstacle
from nmt.translation.translator import Translator

LINES_LISTED = 20  # in a warning


def open_for(
    folders: Sequence[Folder],
    direction: Languages,
    settings: DecodeSettings,
    method: Method | None = None,
    weights: Sequence[float] | None = None,
) -> Translator:
    """Opens a system as the `decode` settings say.

    One `engine` is set for all systems, so torch stands in where CTranslate2 cannot run the models or the search.
    """
    asked = settings.model_dump(include=set(EngineSettings.model_fields)) | {"method": method, "weights": weights}
    asked |= {"source_language": direction.source, "target_language": direction.target}
    models, options = find_models(folders, validate(LoadOptions, asked))
    obstacle = None
    if options.engine == "ctranslate2" and models[0].has_weights:
        obstacle = ctranslate2_obstacle(models) or search_obstacle(settings.search, settings.length)
    if obstacle:
        say(f"{obstacle} Going on with the engine torch.")
        precision = "auto" if options.precision == "int8" else options.precision
        options = options.model_copy(update={"engine": "torch", "precision": precision})
    return Translator(open_engine(models, options))


@dataclass
class Trouble:
    """Describes the lines of a text that have one kind of note."""

    text: str  # the first line's note
    lines: list[int] = field(default_factory=list)  # the numbers of the first few, from 1
    count: int = 0

    def add(self, lines: Iterable[int], count: int) -> None:
        self.lines = [*self.lines, *lines][:LINES_LISTED]
        self.count += count

    def in_words(self) -> str:
        listed = ", ".join(map(str, self.lines)) + (" and more" if self.count > len(self.lines) else "")
        others = f" There are {self.count:,} such lines: {listed}." if self.count > 1 else ""
        return f"line {self.lines[0]:,} {self.text}.{others}"


@dataclass
class Translated:
    """Holds translated lines with their notes, time and cost. The parts of a text can be added up."""

    found: list[Translation] = field(default_factory=list)  # each line's best
    lines: int = 0
    seconds: float = 0.0
    troubles: dict[str, Trouble] = field(default_factory=dict)  # by the kind of note
    meter: Meter = field(default_factory=dict)

    @classmethod
    def translate(cls, translator: Translator, lines: Sequence[str], options: dict[str, Any]) -> Self:
        """Translates the lines, and keeps each one's best translation."""
        made, start = cls(lines=len(lines)), time.perf_counter()
        translator.engine.meter = made.meter
        translator.engine.may_share_cores = False  # a stage's outputs must be the same to the last digit
        for number, (found, notes) in enumerate(translator.search_quietly(lines, **options), 1):
            made.found.append(found[0])
            for note in unique_everseen(notes, key=lambda note: note.kind):
                made.troubles.setdefault(note.kind, Trouble(note.text)).add([number], 1)
        made.seconds = time.perf_counter() - start
        return made

    def add(self, later: "Translated") -> None:
        """Appends the lines that follow these."""
        for kind, trouble in later.troubles.items():
            numbers = [self.lines + number for number in trouble.lines]
            self.troubles.setdefault(kind, Trouble(trouble.text)).add(numbers, trouble.count)
        self.found += later.found
        self.lines += later.lines
        self.seconds += later.seconds
        self.meter |= later.meter

    @property
    def speed(self) -> float:
        """Returns the lines translated in a second, by one process."""
        return self.lines / self.seconds if self.lines else 0

    def usage(self) -> Usage | None:
        """Returns what the requests to a language model took, or None if there were none."""
        if not self.meter:
            return None
        read = _total([cost.tokens_in for cost in self.meter.values()])
        written = _total([cost.tokens_out for cost in self.meter.values()])
        failed = self.troubles["failed"].count if "failed" in self.troubles else 0
        return Usage(lines=self.lines, failed=failed, requests=len(self.meter), tokens_in=read, tokens_out=written)

    @property
    def is_worth_repeating(self) -> bool:
        """Tells whether a line has no translation, which a language model's server may yet give in another run."""
        return "failed" in self.troubles and any(cost.will_be_repeated for cost in self.meter.values())

    def notes(self) -> list[str]:
        """Returns a sentence for each kind of note, which names the lines that have it."""
        return [trouble.in_words() for trouble in self.troubles.values()]


def _total(counts: Sequence[int | None]) -> int | None:
    """Returns the sum, or None if the server left out any count."""
    known = [count for count in counts if count is not None]
    return sum(known) if len(known) == len(counts) else None
