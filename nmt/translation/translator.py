"""Text in, text out, with one model or an ensemble. Only an engine imports torch."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from more_itertools import chunked

from nmt.base.settings import validate
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.data.preparation.tokenizer import Speller
from nmt.search.settings import OpenMemory, SearchOptions
from nmt.translation.engine import Engine, carry_over_of
from nmt.translation.loading import Folder, find_models, open_engine
from nmt.translation.memory.index import Memory
from nmt.translation.memory.recall import known_translations, with_closeness
from nmt.translation.outputs import Attention, Note, PairScore, Translation
from nmt.translation.protection.lines import LineTranslator, SourceLine
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.models.interface import Network

BATCHES_AHEAD = 8  # how much input is read, and sorted by length, before any output
CUT_OFF = Note("cut off", "was cut off at the length limit (max_length)")

Searcher = Callable[[Iterable[str]], Iterator[tuple[list[Translation], list[Note]]]]

__all__ = ["Translation", "Translator"]


class Translator:
    """Made by `Translator.load`. The `options` of translating are the fields of `SearchOptions`."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @classmethod
    def load(cls, *folders: Folder | Sequence[Folder], **options: Any) -> "Translator":
        """Open one model or ensemble, or several models (one by one, or as a list) as an ensemble.

        A model is one of our folders, a `transformers` folder or `hub:NAME`; the last two may need to be told their
        prefix or languages. The `options` are `method`, `weights` and the other fields of `LoadOptions`.
        """
        paths = [path for each in folders for path in ([each] if isinstance(each, str | os.PathLike) else each)]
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
        """The best translation of each line."""
        return [translations[0].text for translations in self.search(lines, **options)]

    def search(self, lines: Iterable[str], **options: Any) -> Iterator[list[Translation]]:
        """Each line's `n_best` translations with their scores, in order, reading only a few batches ahead."""
        return _warn(self.search_quietly(lines, **options))

    def search_quietly(self, lines: Iterable[str], **options: Any) -> Iterator[tuple[list[Translation], list[Note]]]:
        """As `search`, but each line comes with its warnings, for a caller that has a better name for it."""
        return self.searcher(**options)(lines)

    def searcher(self, **options: Any) -> Searcher:
        """`search_quietly` for many calls, which then read the glossary and the memory only once."""
        settings: SearchOptions = validate(SearchOptions, options)
        memory = None if settings.memory is None else self.open_memory(settings.memory)
        settings = settings.model_copy(update={"memory": memory})
        protection, translate = self._protection(settings), LineTranslator(self.engine, settings)

        def stream(texts: Iterable[str]) -> Iterator[tuple[list[Translation], list[Note]]]:
            for chunk in chunked(texts, 1 if settings.batch_size == 1 else BATCHES_AHEAD * settings.batch_size):
                known = [known_translations(memory, text, protection, settings) if memory else [] for text in chunk]
                batch = [SourceLine(text, protection) for text in chunk]
                made = iter(translate([line for line, own in zip(batch, known, strict=True) if not own]))
                for text, line, own in zip(chunk, batch, known, strict=True):
                    found = own or (next(made) if memory is None else with_closeness(memory, text, next(made)))
                    yield found, [*dict.fromkeys(line.notes), *[CUT_OFF] * found[0].cut_off]

        return lambda lines: stream(_texts(lines))

    def open_memory(self, memory: Folder | Iterable[Pair] | OpenMemory) -> Memory:
        """A corpus, or pairs in the model's direction, ready to be the option `memory` of any number of calls."""
        if not isinstance(memory, str | os.PathLike):
            return cast(Memory, memory) if isinstance(memory, OpenMemory) else Memory.of(memory)
        from nmt.translation.memory.reading import open_memory  # its readers are slow to import

        return open_memory(Path(memory), self.languages)

    def score(self, sources: Sequence[str], targets: Sequence[str], batch_size: int = 128) -> list[PairScore]:
        """log P(target | source) for each pair, in all and token by token."""
        sources, targets = list(_texts(sources)), list(_texts(targets))
        if len(sources) != len(targets):
            raise NmtError(f"There are {len(sources)} sources but {len(targets)} targets.")
        return self.engine.in_torch.score(sources, targets, batch_size)

    def attention(self, source: str, target: str | None = None) -> Attention | None:
        """Where the model looks while it writes `target`, by default its own translation.

        An ensemble gives the mean of its members that have attention; with none, the result is None.
        """
        engine = self.engine.in_torch
        source, target = _texts([source, self.translate([source])[0] if target is None else target])
        return engine.attention(source, target)

    def _protection(self, options: SearchOptions) -> Protection:
        carry_over = carry_over_of(self.engine)
        if not (glossary := options.glossary):
            return Protection(options.patterns, pretokenized=self.languages.pretokenized, carry_over=carry_over)
        if not options.protect:
            warnings.warn("The glossary is not used, as protect is off.", stacklevel=2)
            return Protection()
        if not isinstance(glossary, list):
            from nmt.data.corpus.glossary import glossary_for_model  # its readers are slow to import

            glossary = glossary_for_model(Path(glossary), self.languages)
        return Protection(options.patterns, glossary, self.languages.pretokenized, self.languages, carry_over)


def _texts(lines: Iterable[str]) -> Iterator[str]:
    def checked(number: int, line: object) -> str:
        if not isinstance(line, str):
            raise NmtError(f"Line {number} is {line!r:.40}, not a string.")
        return line

    if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
        raise NmtError(f"Give a list of lines, not {'one string' if isinstance(lines, str) else f'{lines!r:.40}'}.")
    return (checked(number, line) for number, line in enumerate(lines, 1))


def _warn(results: Iterable[tuple[list[Translation], list[Note]]]) -> Iterator[list[Translation]]:
    for number, (found, notes) in enumerate(results, 1):
        for note in notes:
            warnings.warn(f"Line {number} {note.text}.", stacklevel=2)
        yield found
