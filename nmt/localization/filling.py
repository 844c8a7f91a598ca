"""Translating a catalogue's untranslated entries, and writing it."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from nmt.base.files import write_bytes
from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import say, track
from nmt.localization.catalogue import Catalogue, Entry
from nmt.localization.nested_json import read_json
from nmt.localization.po import read_po
from nmt.localization.xliff import read_xliff
from nmt.markup.protection import Protection
from nmt.markup.spans import mask_spans, splice
from nmt.translation.lines import with_edges
from nmt.translation.outputs import Translation
from nmt.translation.translator import Translator

READERS = {".po": read_po, ".pot": read_po, ".xlf": read_xliff, ".xliff": read_xliff, ".json": read_json}
_LAYOUT = re.compile(r"[\r\n\t\f\v]\s*| {3,}")


@dataclass(frozen=True)
class Filled:
    name: str
    source: str
    translation: str
    score: float  # of its least likely line


@dataclass(frozen=True)
class Summary:
    filled: list[Filled]
    kept: int  # entries that had a translation
    failed: int


def check_paths(source: Path, output: Path) -> None:
    if (reader := READERS.get(source.suffix.lower())) is None:
        raise NmtError(f"{source} must end in {', '.join(READERS)}. For plain text, use nmt translate.")
    if READERS.get(output.suffix.lower(), reader) is not reader:
        raise NmtError(f"{output} must have the format of {source}; nmt localize does not convert.")
    if not source.is_file():
        raise NmtError(f"There is no file {source}.")
    if output.is_dir():
        raise NmtError(f"{output} is a folder; name a file.")


def localize(translator: Translator, source: Path, output: Path, **options: Any) -> Summary:
    """`options` are those of `Translator.search`."""
    check_paths(source, output)
    catalogue = _read(source, output, translator.languages)
    stated, target = catalogue.language, translator.languages.target
    if parse_tag(stated) and parse_tag(target) and base_language(stated) != base_language(target):
        warnings.warn(f"{source} says that it is in {stated}, but the model writes {target}.", stacklevel=1)
    say(f"{source}: {len(catalogue.entries):,} entries to translate")
    edits, filled, own = list(catalogue.edits), [], options.pop("patterns", [])
    for patterns, entries in map_reduce(catalogue.entries, lambda entry: entry.patterns).items():
        messages = _Messages(translator, entries, options | {"patterns": [*own, *patterns]})
        for entry in entries:
            if found := messages.translate(entry):
                edits += entry.fill([each.text for each in found])
                text, worst = min(zip(entry.sources, found, strict=True), key=lambda pair: pair[1].score)
                filled.append(Filled(entry.name, text, worst.text, worst.score))
    write_bytes(output.resolve(), catalogue.encode(splice(catalogue.text, edits)))
    return Summary(filled, catalogue.translated, len(catalogue.entries) - len(filled))


def _read(source: Path, output: Path, languages: Languages) -> Catalogue:
    reader: Any = READERS[source.suffix.lower()]
    existing = output if output.is_file() and output.stat().st_size else None
    if reader is read_json:
        return read_json(source, languages, existing)
    try:
        catalogue: Catalogue = reader(source, languages)
    except RecursionError:
        raise NmtError(f"{source} is nested too deeply.") from None
    if existing and (lost := reader(existing, languages).reviewed - catalogue.reviewed):
        raise NmtError(
            f"{output} holds {len(lost):,} translations that {source} lacks, and they would be lost. "
            "Give it as --input too, or choose another --output."
        )
    return catalogue


class _Messages:
    """A message is translated line by line, so that its line breaks, tabs and outer whitespace stay."""

    def __init__(self, translator: Translator, entries: Sequence[Entry], options: dict[str, Any]) -> None:
        self._protection = Protection(options["patterns"])
        texts = (line.strip() for entry in entries for source in entry.sources for line in self._lines(source))
        distinct = list(dict.fromkeys(texts))
        results = track(translator.search_quietly(distinct, **options), "Translating", len(distinct))
        self._found = dict(zip(distinct, results, strict=True))

    def translate(self, entry: Entry) -> list[Translation]:
        """Of each of its sources; none if the entry would be broken."""
        found, notes = [], dict[str, None]()
        for source in entry.sources:
            lines = self._lines(source)
            results = [self._found[line.strip()] for line in lines]
            text = "".join(with_edges(line, best.text) for line, ((best, *_), _) in zip(lines, results, strict=True))
            if not self._protection.check(source, text).intact:
                warnings.warn(f"{entry.name}: left untranslated, as its markup would not be intact.", stacklevel=1)
                return []
            notes |= dict.fromkeys(note.text for _, own in results for note in own)
            found.append(Translation(text, min(best.score for (best, *_), _ in results), 0.0))
        for note in notes:
            warnings.warn(f"{entry.name}: the entry {note}.", stacklevel=1)
        return found

    def _lines(self, message: str) -> list[str]:
        ends = [gap.end() for gap in _LAYOUT.finditer(mask_spans(message, self._protection.outer_spans(message)))]
        return [message[start:end] for start, end in zip([0, *ends], [*ends, len(message)], strict=True)]
