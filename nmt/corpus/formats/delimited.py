"""TSV and CSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from nmt.base.files import MAX_LINE_CHARACTERS
from nmt.base.text import BYTE_ORDER_MARK
from nmt.console.errors import NmtError
from nmt.corpus.archives import Document
from nmt.corpus.formats.tables import HEADER_WITHIN, Table, TableRow
from nmt.corpus.labels import names_both
from nmt.corpus.parts import Part, Reading

DELIMITERS = ",;\t|"
_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
QUOTED_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*+\r?")
SAMPLE = 20  # rows by which the delimiter of a table with no header is chosen


class BadRow(NmtError):
    """A row that cannot be split; while trying delimiters, it only means a wrong one."""


def read_tsv(document: Document, reading: Reading) -> list[Part]:
    """A quote is text, unless the whole file is quoted as a spreadsheet saves it."""

    def lines() -> Iterator[TableRow]:
        return (TableRow(number, line.split("\t")) for number, line in enumerate(document.lines(), 1))

    table = Table(document, lines, reading)
    wrapped = reading.settings.header is None and _wraps_cells(table.head(), reading)
    if (wrapped or any('""' in line for line in document.lines())) and _only_quotes_cells(document):
        part = Table(document, partial(_csv_lines, document, "\t"), reading).part()
        return [replace(part, columns=f"{part.columns}, quoted cells")]
    if wrapped:
        raise NmtError(f"{document.label} starts out quoted like CSV, but not all of its quotes are. Mend those.")
    return [table.part()]


def _only_quotes_cells(document: Document) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one."""
    row, inside = "", False
    for line in document.lines():
        row, inside = row + line, inside != bool(line.count('"') % 2)
        if len(row) > MAX_LINE_CHARACTERS or not (inside or QUOTED_ROW.fullmatch(row.removeprefix(BYTE_ORDER_MARK))):
            return False
        row = row if inside else ""
    return not inside


def _wraps_cells(head: list[TableRow], reading: Reading) -> bool:
    """Whether quotes hide the header, or stand around every cell of several rows."""
    cells = [cell.strip() for line in head for cell in line.cells]
    if head[2:] and all(cell.startswith('"') and cell.endswith('"') for cell in cells):
        return True
    first = head[0].cells if head else []
    return not names_both(first, reading) and names_both([cell.strip('"\r ') for cell in first], reading)


def read_csv(document: Document, reading: Reading) -> list[Part]:
    """Take the delimiter that shows a header, or else the only one that splits every row."""
    tables = [Table(document, partial(_csv_lines, document, delimiter), reading) for delimiter in DELIMITERS]
    splitting = []
    for table in tables:
        head: list[TableRow] = []
        with suppress(BadRow):  # the rows before it stay
            head += islice((line for line in table.lines() if not line.blank), HEADER_WITHIN)
        header = table.header(head)
        if header and names_both(header.cells, reading):
            return [table.part()]
        sample = [line for line in head if not line.is_preamble and (not header or line >= header)][:SAMPLE]
        if sample and all(len(line.cells) > 1 for line in sample):
            splitting.append(table)
    if len(splitting) == 1:
        return [splitting[0].part()]
    tables[0].head()  # raises, if broken quoting is the cause
    raise tables[0].unclear()


def _csv_lines(document: Document, delimiter: str) -> Iterator[TableRow]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    # Files joined with `cat` have byte-order marks inside, and one before a quote would hide it.
    lines = (f"{line.removeprefix(BYTE_ORDER_MARK)}\n" for line in document.lines())
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 1  # the line on which the row starts
    try:
        for cells in reader:
            yield TableRow(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quote in this row is still open on line {reader.line_num}" if reader.line_num > number else error
        raise BadRow(
            f"{document.label}, line {number}: not valid CSV ({cause}). "
            "Check its quotes, and that lines end in LF or CRLF."
        ) from None
