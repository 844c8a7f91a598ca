"""A file or folder in any format of a corpus, as a memory."""

from collections.abc import Iterator
from pathlib import Path

from nmt import corpus
from nmt.base.files import checksum
from nmt.base.plans import files_below
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.corpus.parts import Reading
from nmt.corpus.readers import documents_in, find_parts
from nmt.corpus.settings import ReadingSettings
from nmt.memory.cache import cached_memory
from nmt.memory.index import Memory


def open_memory(path: Path, languages: Languages) -> Memory:
    names = [file.relative_to(path.parent).as_posix() for file in files_below(path)]  # they tell the languages
    content = names, checksum(path), checksum(Path(corpus.__file__).parent)
    return cached_memory(path, languages, content, lambda: read_memory(path, languages))


def read_memory(path: Path, languages: Languages) -> Iterator[Pair]:
    """Each source with each of its translations."""
    if not path.exists():
        raise NmtError(f"The memory {path} does not exist.")
    found = False
    for part in find_parts(documents_in(path), Reading(languages, ReadingSettings(), None), str(path)):
        for source, *targets in part.rows():
            for target in filter(str.strip, targets if source.strip() else ()):
                found = True
                yield source, target
    if not found:
        raise NmtError(f"The memory {path} has no pair for {languages}: each lacks a side, or awaits review.")
