"""Reads the files of translations and references that `nmt bleu` and `nmt verdict` score."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from more_itertools import rstrip

from nmt.base.files import aligned, read_lines
from nmt.base.text import BYTE_ORDER_MARK, Row, normalize
from nmt.console.progress import say
from nmt.data.corpus.formats.sgml import without_sgml

NOT_LANGUAGES = ("txt", "sgm", "sgml", "xml")


def read_rows(paths: Sequence[Path]) -> Iterator[Row]:
    """Returns a row for each sentence, with its text in each file, normalised as the report's texts are.

    Each file is read once, as it may be a pipe. `aligned` pairs two streams of lines, so the files are joined one at a
    time, with a line feed between them, which no line can hold. Blank rows at the end are dropped.
    """
    first, *others = paths
    joined = _sentences(first)
    for path in others:
        joined = map("\n".join, aligned(joined, _sentences(path), first, path))
    return rstrip((tuple(row.split("\n")) for row in joined), lambda row: not any(row))


def language_in(path: Path) -> str:
    """Returns the language in a file's name: `de` for test.de, test.de.2, test.de.txt and test.de.sgm."""
    endings = [ending[1:] for ending in reversed(path.suffixes)]
    return next((ending for ending in endings if not ending.isdigit() and ending.lower() not in NOT_LANGUAGES), "")


def _sentences(path: Path) -> Iterator[str]:
    """Yields a file's normalised sentences.

    It names any invisible characters that this removed, as sacreBLEU's own command would have scored them.
    """
    removed: set[str] = set()
    for line in without_sgml(read_lines(path), str(path)):
        sentence = normalize(line)
        if not line.isprintable():
            removed |= set(line) - set(sentence) - {BYTE_ORDER_MARK}
        yield sentence
    if names := sorted(unicodedata.name(mark).lower() for mark in removed if unicodedata.category(mark) == "Cf"):
        say(f"{path} has invisible characters, which are not scored: {', '.join(names)}.")
