"""The public `Translator`, which opens a model and assembles the layers that the options ask for.

From the outside in, a line passes:

    MemoryTranslator      if there is a memory: a line that it knows needs no model      memory/layers.py
    ProtectedTranslator   if `protect` is on: hides placeholders, and puts them back     protection/lines.py
    CoreTranslator        text to text                                                   core.py
    MemoryEngine          if there is a memory: adds each sentence's near matches        memory/layers.py
    Engine                encodes, searches and decodes                                  engine.py

A layer that is off is not even imported. Only an engine imports torch.
"""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from more_itertools import chunked

from nmt.base.settings import validate
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.data.preparation.tokenizer import Speller
from nmt.search.settings import OpenMemory, SearchOptions
from nmt.translation.core import CoreTranslator, LineTranslator
from nmt.translation.engine import Engine
from nmt.translation.loading import Folder, find_models, open_engine
from nmt.translation.outputs import Attention, PairScore, Result, Translation
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.models.interface import Network
    from nmt.translation.memory.index import Memory

BATCHES_AHEAD = 8  # how much input is read, and sorted by length, before any output

__all__ = ["Translation", "Translator"]


class Translator:
    """Translates with one model or an ensemble. Make one with `Translator.load`.

    The `options` of translating are the fields of `SearchOptions`.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @classmethod
    def load(cls, *folders: Folder | Sequence[Folder], **options: Any) -> "Translator":
        """Opens one model or ensemble, or several models (one by one, or as a list) as an ensemble.

        A model is one of our folders, a `transformers` folder or `hub:NAME`; the last two may need to be told their
        prefix or languages. The `options` are `method`, `weights` and the other fields of `LoadOptions`.
        """
        paths: list[Folder] = []
        for given in folders:
            paths += [given] if isinstance(given, str | os.PathLike) else given
        return cls(open_engine(*find_models(paths, validate(LoadOptions, options))))

    @property
    def vocab(self) -> Speller:
        return self.engine.vocab

    @property
    def languages(self) -> Languages:
        return self.engine.languages

    @property
    def networks(self) -> list["Network"]:
        return self.engine.in_torch.networks

    def translate(self, lines: Iterable[str], **options: Any) -> list[str]:
        """Returns the best translation of each line."""
        return [translations[0].text for translations in self.search(lines, **options)]

    def search(self, lines: Iterable[str], **options: Any) -> Iterator[list[Translation]]:
        """Yields each line's `n_best` translations with their scores, in order, reading only a few batches ahead."""
        return _with_warnings(self.search_quietly(lines, **options))

    def search_quietly(self, lines: Iterable[str], **options: Any) -> Iterator[Result]:
        """Yields each line's translations together with its notes, for a caller that reports those in its own way."""
        settings = validate(SearchOptions, options)
        layers = self.assemble(settings)
        lines_ahead = 1 if settings.batch_size == 1 else BATCHES_AHEAD * settings.batch_size
        return (result for chunk in chunked(_checked(lines), lines_ahead) for result in layers.translate(chunk))

    def assemble(self, options: SearchOptions) -> LineTranslator:
        """Returns the core translator inside the layers that are on. It reads the glossary and the memory only once."""
        if options.memory is None:
            return _with_protection(self.engine, options)
        from nmt.translation.memory.layers import MemoryEngine, MemoryTranslator

        memory = self.open_memory(options.memory)
        return MemoryTranslator(_with_protection(MemoryEngine(self.engine, memory), options), memory, options.n_best)

    def open_memory(self, memory: Folder | Iterable[Pair] | OpenMemory) -> "Memory":
        """Indexes a corpus, or pairs in the model's direction, to be the option `memory` of any number of calls."""
        from nmt.translation.memory.index import Memory

        if isinstance(memory, OpenMemory):
            return cast(Memory, memory)
        if not isinstance(memory, str | os.PathLike):
            return Memory.of(memory)
        from nmt.translation.memory.reading import open_memory  # its readers are slow to import

        return open_memory(Path(memory), self.languages)

    def score(self, sources: Sequence[str], targets: Sequence[str], batch_size: int = 128) -> list[PairScore]:
        """Returns log P(target | source) for each pair, in all and token by token."""
        sources, targets = list(_checked(sources)), list(_checked(targets))
        if len(sources) != len(targets):
            raise NmtError(f"There are {len(sources)} sources but {len(targets)} targets.")
        return self.engine.in_torch.score(sources, targets, batch_size)

    def attention(self, source: str, target: str | None = None) -> Attention | None:
        """Returns where the model looks while it writes `target`, by default its own translation.

        An ensemble gives the mean of its members that have attention; with none, the result is None.
        """
        engine = self.engine.in_torch
        source, target = _checked([source, self.translate([source])[0] if target is None else target])
        return engine.attention(source, target)


def _with_protection(engine: Engine, options: SearchOptions) -> LineTranslator:
    """Returns the core translator, with as much of protection around it as the options ask for."""
    if options.protect:
        from nmt.translation.protection.lines import ProtectedTranslator

        return ProtectedTranslator(CoreTranslator(engine, options))
    if options.glossary:
        warnings.warn("The glossary is not used, as protect is off.", stacklevel=2)
    if options.split:
        from nmt.translation.protection.lines import sentence_splitter

        return CoreTranslator(engine, options, sentence_splitter(engine))
    return CoreTranslator(engine, options)


def _checked(lines: Iterable[str]) -> Iterator[str]:
    """Refuses at once what is no collection of lines, and refuses a line that is no string when it is read."""

    def checked_line(number: int, line: object) -> str:
        if not isinstance(line, str):
            raise NmtError(f"Line {number} is {line!r:.40}, not a string.")
        return line

    if isinstance(lines, str):
        raise NmtError("Give a list of lines, not one string.")
    if isinstance(lines, bytes) or not isinstance(lines, Iterable):
        raise NmtError(f"Give a list of lines, not {lines!r:.40}.")
    return (checked_line(number, line) for number, line in enumerate(lines, 1))


def _with_warnings(results: Iterable[Result]) -> Iterator[list[Translation]]:
    """Yields each line's translations, and turns its notes into Python warnings."""
    for number, (translations, notes) in enumerate(results, 1):
        for note in notes:
            warnings.warn(f"Line {number} {note.text}.", stacklevel=2)
        yield translations
