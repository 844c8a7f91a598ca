"""Text in one language, for a model to translate."""

from collections.abc import Iterator
from pathlib import Path

from nmt.base.text import normalize
from nmt.console.errors import NmtError
from nmt.corpus.archives import unpack


def read_text(path: Path, key: str) -> Iterator[str]:
    """The lines of a plain, gzipped or zipped file, normalised. Blank lines stay."""
    if not path.is_file():
        raise NmtError(f"{key} is {path}, which is not a file.")
    return (normalize(line) for document in unpack(path) if not document.is_notice for line in document.lines())
