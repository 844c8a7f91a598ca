"""Translates whole sets for the pipeline's stages, with one warning for each kind of trouble and not for each line."""

import time
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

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
class Translated:
    """Holds translated lines with their notes, time and cost. Parts that other processes made can be added."""

    found: list[Translation] = field(default_factory=list)  # each line's best
    lines: int = 0
    seconds: float = 0.0
    _examples: dict[str, tuple[int, str]] = field(default_factory=dict)  # by kind, the first line and its note
    _counts: Counter[str] = field(default_factory=Counter)  # by kind, the lines that have such a note
    _meter: Meter = field(default_factory=dict)

    @classmethod
    def translate(cls, translator: Translator, lines: Sequence[str], options: dict[str, Any]) -> Self:
        """Translates the lines, and keeps each one's best translation."""
        made, start = cls(lines=len(lines)), time.perf_counter()
        translator.engine.meter = made._meter
        for number, (found, notes) in enumerate(translator.search_quietly(lines, **options), 1):
            made.found.append(found[0])
            for note in notes:
                made._examples.setdefault(note.kind, (number, note.text))
            made._counts.update({note.kind for note in notes})
        made.seconds = time.perf_counter() - start
        return made

    def add(self, later: "Translated") -> None:
        """Appends the lines that follow these."""
        for kind, (number, text) in later._examples.items():
            self._examples.setdefault(kind, (self.lines + number, text))
        self.found += later.found
        self.lines += later.lines
        self.seconds += later.seconds
        self._counts += later._counts
        self._meter |= later._meter

    def notes(self) -> dict[str, tuple[int, str, int]]:
        """Returns for each kind of note its first line's number, that line's note, and how many lines have one."""
        return {kind: (number, text, self._counts[kind]) for kind, (number, text) in self._examples.items()}

    def restore_notes(self, notes: dict[str, tuple[int, str, int]]) -> None:
        """Takes back what `notes` returned for the same lines in an earlier run."""
        for kind, (number, text, count) in notes.items():
            self._examples[kind], self._counts[kind] = (number, text), count

    @property
    def speed(self) -> float:
        """Returns the lines translated in a second, by one process."""
        return self.lines / self.seconds if self.lines else 0

    def usage(self) -> Usage | None:
        """Returns what the requests to a language model took, or None if there were none."""
        if not self._meter:
            return None
        read = _total([cost.tokens_in for cost in self._meter.values()])
        written = _total([cost.tokens_out for cost in self._meter.values()])
        failed, requests = self._counts["failed"], len(self._meter)
        return Usage(lines=self.lines, failed=failed, requests=requests, tokens_in=read, tokens_out=written)

    @property
    def is_worth_repeating(self) -> bool:
        """Tells whether a line has no translation, which a language model's server may yet give in another run."""
        return bool(self._counts["failed"]) and any(cost.will_be_repeated for cost in self._meter.values())

    def warn(self, label: str) -> None:
        """Gives one warning for each kind of note, with the first line that has it."""
        for kind, (number, text) in self._examples.items():
            more = f" There are {self._counts[kind]:,} such lines." if self._counts[kind] > 1 else ""
            warnings.warn(f"{label}: line {number:,} {text}.{more}", stacklevel=2)


def _total(counts: Sequence[int | None]) -> int | None:
    """Returns the sum, or None if the server left out any count."""
    known = [count for count in counts if count is not None]
    return sum(known) if len(known) == len(counts) else None
