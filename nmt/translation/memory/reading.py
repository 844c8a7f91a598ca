"""Reads a file or folder in any format of a corpus as a memory, and checks that it is in the right languages."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from more_itertools import spy

from nmt.base.checksums import code_checksum
from nmt.base.files import checksum
from nmt.base.plans import files_below
from nmt.base.text import Languages, Pair, in_words
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.cleaning.language_identification import SHORTEST, likeliest, prose, surely_not
from nmt.data.corpus.documents import is_hidden
from nmt.data.corpus.glossary import NO_LANGUAGE
from nmt.data.corpus.reader_interface import Reading
from nmt.data.corpus.readers import documents_in, find_parts
from nmt.data.corpus.settings import ReadingSettings
from nmt.translation.memory.cache import cached_memory
from nmt.translation.memory.index import Memory

SAMPLE = 1000  # pairs, to tell their languages by


def open_memory(path: Path, languages: Languages) -> Memory:
    """Returns the memory of a file or folder. It is indexed on first use, and again when it has changed."""

    def pairs() -> Iterator[Pair]:
        say(f"Indexing the memory {path}")
        return checked_memory(path, languages)

    return cached_memory(path, languages, content_of(path), pairs)


def content_of(path: Path) -> object:
    """Returns a value that changes whenever the pairs may have. The files' names count, as they tell the languages."""
    _must_exist(path)
    files = [file for file in files_below(path) if not is_hidden(file.relative_to(path))]
    names = [(file.relative_to(path) if path.is_dir() else Path(file.name)).as_posix() for file in files]
    return names, checksum(*files), code_checksum("nmt/data/corpus", "nmt/translation/memory/reading.py")


def read_memory(path: Path, languages: Languages) -> Iterator[Pair]:
    """Yields each source with each of its translations. It stops with an error if there is no pair at all."""
    _must_exist(path)
    found = False
    for part in find_parts(documents_in(path), Reading(languages, ReadingSettings(), None), str(path)):
        for source, *targets in part.rows():
            for target in targets:
                if source.strip() and target.strip():
                    found = True
                    yield source, target
    if not found:
        raise NmtError(f"The memory {path} has no pair for {languages}: each lacks a side, or awaits review.")


def checked_memory(path: Path, languages: Languages) -> Iterator[Pair]:
    """Returns the pairs, after checking their languages on a sample.

    A file that names no languages may be in other ones, or have its columns the other way round.
    """
    sample, pairs = spy(read_memory(path, languages), SAMPLE)
    sides = zip(*sample, strict=True)
    for name, language, texts in zip(("first", "second"), (languages.source, languages.target), sides, strict=True):
        sentences = [text for text in texts if len(prose(text).encode(errors="replace")) >= SHORTEST]
        is_mostly_wrong = sum(surely_not(sentences, language)) > max(2, len(sentences) / 2)
        if is_mostly_wrong and not names_languages(path, languages):
            raise NmtError(
                f"The {name} side of the memory {path} seems to be in {likeliest(sentences)}, but {languages} is "
                "wanted. Name its columns by language."
            )
    return pairs


def names_languages(path: Path, languages: Languages) -> bool:
    """Tells whether the file says what its languages are. A table without a header gives its pairs for any."""
    unknown = replace(languages, source=NO_LANGUAGE), replace(languages, target=NO_LANGUAGE)
    return not any(_has_pairs(path, direction) for direction in unknown)


def directions_in(path: Path, directions: Sequence[Languages]) -> list[Languages]:
    """Returns the directions that the file has pairs for. If it names no languages, it counts for the first."""
    first = directions[0]
    if len(directions) > 1 and (found := [direction for direction in directions if _has_pairs(path, direction)]):
        return [direction for direction in found if direction == first or names_languages(path, direction)]
    next(read_memory(path, first))  # if there is no pair, this says why
    return [first]


def memories_for(path: Path | None, directions: Sequence[Languages]) -> Sequence[Path | None]:
    """Returns for each direction the file, or None if it has no pairs for it, as languages must not be mixed."""
    if path is None or len(directions) < 2:
        return [path] * len(directions)
    found = [direction for direction in directions_in(path, directions) if names_languages(path, direction)]
    if not found:
        raise NmtError(f"{path} does not say which of {in_words(directions)} it is for. Name its columns by language.")
    return [path if direction in found else None for direction in directions]


def _must_exist(path: Path) -> None:
    if not path.exists():
        raise NmtError(f"The memory {path} does not exist.")


def _has_pairs(path: Path, languages: Languages) -> bool:
    with suppress(NmtError), warnings.catch_warnings(action="ignore"):
        return bool(next(read_memory(path, languages)))
    return False
