"""Translating a catalogue's untranslated entries, and writing it."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt.base.files import write_bytes
from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.localization.catalogue import Catalogue
from nmt.localization.messages import translate_messages
from nmt.localization.nested_json import read_json
from nmt.localization.po import read_po
from nmt.localization.xliff import read_xliff
from nmt.markup.spans import splice
from nmt.translation.translator import Translator

READERS = {".po": read_po, ".pot": read_po, ".xlf": read_xliff, ".xliff": read_xliff, ".json": read_json}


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
    edits, filled = list(catalogue.edits), []
    outcomes = translate_messages(translator, (each for entry in catalogue.entries for each in entry.sources), options)
    for entry in catalogue.entries:
        found = [outcomes[each] for each in entry.sources]
        if reasons := [each.reason for each in found if each.text is None]:
            warnings.warn(f"{entry.name}: left untranslated, as {reasons[0]}.", stacklevel=1)
            continue
        edits += entry.fill([each.text or "" for each in found])
        message, worst = min(zip(entry.sources, found, strict=True), key=lambda pair: pair[1].score or 0.0)
        filled.append(Filled(entry.name, message.text, worst.text or "", worst.score or 0.0))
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
