"""Translating whole sets unattended: on an engine that can, with one warning for each kind of trouble."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nmt.base.records import Usage
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.progress import say
from nmt.ensembles.settings import Method
from nmt.models.endpoint import is_endpoint
from nmt.search.settings import DecodeSettings, EngineSettings
from nmt.translation.engines.interface import Meter, model_obstacle, search_obstacle
from nmt.translation.loading import Folder, find_models, open_engine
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
        and not is_endpoint(names[0].name)
        and (obstacle := model_obstacle(names) or search_obstacle(settings.search, settings.length))
    ):
        say(f"{obstacle} Going on with the engine torch.")
        precision = "auto" if options.precision == "int8" else options.precision
        options = options.model_copy(update={"engine": "torch", "precision": precision})
    return Translator(open_engine(names, options))


class NoteTally:
    """For a text that is translated in chunks: `translate` each, then `warn` once."""

    def __init__(self) -> None:
        self._examples: dict[str, str] = {}  # by kind
        self._counts: Counter[str] = Counter()
        self._meter: Meter = {}
        self._lines = 0

    def translate(
        self, translator: Translator, lines: Iterable[str], options: dict[str, Any], first: int = 1
    ) -> Iterator[Translation]:
        """Each line's best translation. `first` is the number of the first line."""
        translator.engine.meter = self._meter
        for number, (found, notes) in enumerate(translator.search_quietly(lines, **options), first):
            for note in notes:
                self._examples.setdefault(note.kind, f"line {number:,} {note.text}")
            self._counts.update({note.kind for note in notes})
            self._lines += 1
            yield found[0]

    def usage(self) -> Usage | None:
        """None unless a server was needed."""
        if not self._meter:
            return None
        read, written = (None if None in side else sum(side) for side in zip(*self._meter.values(), strict=True))
        failed, requests = self._counts["failed"], len(self._meter)
        return Usage(lines=self._lines, failed=failed, requests=requests, tokens_in=read, tokens_out=written)

    def warn(self, label: str) -> None:
        for kind, example in self._examples.items():
            more = f" There are {self._counts[kind]:,} such lines." if self._counts[kind] > 1 else ""
            warnings.warn(f"{label}: {example}.{more}", stacklevel=2)
