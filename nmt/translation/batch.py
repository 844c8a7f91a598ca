"""Translating whole sets unattended: on an engine that can, with one warning for each kind of trouble."""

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
from nmt.translation.engine import Meter, search_obstacle
from nmt.translation.loading import Folder, ctranslate2_obstacle, find_models, open_engine
from nmt.translation.outputs import Translation
from nmt.translation.settings import LoadOptions
from nmt.translation.translator import Translator


def open_for(
    folders: Sequence[Folder],
    direction: Languages,
    settings: DecodeSettings,
    method: Method | None = None,
    weights: Sequence[float] | None = None,
) -> Translator:
    """One `engine` serves all systems, so torch stands in where CTranslate2 cannot run the models or the search."""
    asked = settings.model_dump(include=set(EngineSettings.model_fields)) | {"method": method, "weights": weights}
    asked |= {"source_language": direction.source, "target_language": direction.target}
    names, options = find_models(folders, validate(LoadOptions, asked))
    if (
        options.engine == "ctranslate2"
        and names[0].has_weights
        and (obstacle := ctranslate2_obstacle(names) or search_obstacle(settings.search, settings.length))
    ):
        say(f"{obstacle} Going on with the engine torch.")
        precision = "auto" if options.precision == "int8" else options.precision
        options = options.model_copy(update={"engine": "torch", "precision": precision})
    return Translator(open_engine(names, options))


@dataclass
class Translated:
    """Translated lines, and all that there is to say about them. Parts that were made elsewhere can be added."""

    found: list[Translation] = field(default_factory=list)  # each line's best
    lines: int = 0
    seconds: float = 0.0
    _examples: dict[str, tuple[int, str]] = field(default_factory=dict)  # by kind, the first line and its note
    _counts: Counter[str] = field(default_factory=Counter)
    _meter: Meter = field(default_factory=dict)

    @classmethod
    def translate(cls, translator: Translator, lines: Sequence[str], options: dict[str, Any]) -> Self:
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
        for kind, (number, text) in later._examples.items():
            self._examples.setdefault(kind, (self.lines + number, text))
        self.found += later.found
        self.lines += later.lines
        self.seconds += later.seconds
        self._counts += later._counts
        self._meter |= later._meter

    @property
    def speed(self) -> float:
        """Lines a second, of one process."""
        return self.lines and self.lines / self.seconds

    def usage(self) -> Usage | None:
        """None unless a server was needed."""
        if not self._meter:
            return None
        tokens = ((cost.tokens_in, cost.tokens_out) for cost in self._meter.values())
        read, written = (None if None in side else sum(side) for side in zip(*tokens, strict=True))
        failed, requests = self._counts["failed"], len(self._meter)
        return Usage(lines=self.lines, failed=failed, requests=requests, tokens_in=read, tokens_out=written)

    @property
    def is_worth_repeating(self) -> bool:
        """Tells whether a line has no translation, which a language model's server may yet give in another run."""
        return bool(self._counts["failed"]) and any(cost.will_be_repeated for cost in self._meter.values())

    def warn(self, label: str) -> None:
        for kind, (number, text) in self._examples.items():
            more = f" There are {self._counts[kind]:,} such lines." if self._counts[kind] > 1 else ""
            warnings.warn(f"{label}: line {number:,} {text}.{more}", stacklevel=2)
