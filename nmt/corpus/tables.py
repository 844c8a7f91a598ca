"""TSV and CSV: two columns in order, or any columns under a header that names the languages."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from nmt.base.errors import NmtError
from nmt.base.files import MAX_LINE_CHARACTERS
from nmt.base.text import Languages, Pair
from nmt.corpus.archives import Document
from nmt.corpus.labels import find_sides

HEADER_WITHIN = 20  # rows that are not blank

Row = tuple[int, list[str]]  # its line number and cells


def read_tsv(document: Document, languages: Languages) -> Iterator[Pair]:
    """A quote is text here: only tabs and LF have a meaning."""
    return _read_table(document, languages, [lambda: enumerate((line.split("\t") for line in document.lines()), 1)])


def read_csv(document: Document, languages: Languages) -> Iterator[Pair]:
    def rows(delimiter: str) -> Iterator[Row]:
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        reader = csv.reader(
            (f"{line}\n" for line in document.lines()), delimiter=delimiter, strict=True, skipinitialspace=True
        )
        try:
            yield from ((reader.line_num, cells) for cells in reader)
        except csv.Error as error:
            raise BadRow(
                f"{document.label}, line {reader.line_num}: not valid CSV ({error}). "
                "Check its quotes, and that lines end in LF or CRLF."
            ) from None

    return _read_table(document, languages, [partial(rows, delimiter) for delimiter in ",;\t|"])


class BadRow(NmtError):
    """A row that cannot be split; while trying delimiters, it only means a wrong one."""


def _read_table(
    document: Document, languages: Languages, readings: list[Callable[[], Iterable[Row]]]
) -> Iterator[Pair]:
    """Of several ways to split the rows, take the one that shows a header, or else the only one with two columns."""
    headless = []
    for reading in readings:
        rows = _filled(reading())
        head: list[list[str]] = []
        with suppress(BadRow):
            for _, cells in islice(rows, HEADER_WITHIN):
                source, target = find_sides(tuple(cells), languages, document.label)
                if source is not None and target is not None:
                    return _columns(rows, source, target, len(cells), document)
                head.append(cells)
        codes = {languages.source.lower(), languages.target.lower()}
        if (
            head
            and len(head[0]) > 1
            and codes & {cell.strip().lower() for cell in head[0]}
            and len(head[0][0] + head[0][1]) < 12
        ):
            raise NmtError(
                f"{document.label}: its header has {', '.join(map(str.strip, head[0]))}, "
                f"not {languages.source} and {languages.target}."
            )
        if head and codes <= {cell.strip('" ').lower() for cell in head[0]}:
            raise NmtError(
                f"{document.label} is quoted like CSV, but in TSV a quote is text. Rename it to end in .csv."
            )
        split = [len(cells) >= 2 for cells in head]
        if any(split) and (len(readings) == 1 or all(split)):
            headless.append(reading)
    if len(headless) != 1:
        for _ in islice(readings[0](), HEADER_WITHIN):  # raises, if broken quoting is the cause
            pass
        raise NmtError(
            f"{document.label}: cannot tell its columns. "
            f"Give it a header row that names {languages.source} and {languages.target}; in TSV, with a tab between."
        )
    return _columns(_filled(headless[0]()), 0, 1, 2, document)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return ((line, cells) for line, cells in rows if any(map(str.strip, cells)))


def _columns(rows: Iterator[Row], source: int, target: int, width: int, document: Document) -> Iterator[Pair]:
    for line, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise NmtError(
                f"{document.label}, line {line}: {len(cells)} columns where {width} are expected. "
                "Look for a separator inside a text or lines that end in CR alone, "
                "or add a header row that names the languages."
            )
        cells += [""] * (width - len(cells))
        yield cells[source], cells[target]
