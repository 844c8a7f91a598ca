"""Reads text in one language, for a model to translate."""

from collections.abc import Iterator
from pathlib import Path

from nmt.base.text import normalize
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import unpack
from nmt.data.corpus.formats.sgml import without_sgml


def read_text(path: Path, key: str) -> Iterator[str]:
    """Returns the normalised lines of a plain, gzipped or zipped file. Blank lines stay."""
    if not path.is_file():
        raise NmtError(f"{key} is {path}, which is not a file.")
    documents = [document for document in unpack(path) if not document.is_notice]
    return (normalize(line) for document in documents for line in without_sgml(document.lines(), document.label))
