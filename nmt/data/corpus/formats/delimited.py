"""Reads TSV and CSV.

Two kinds of file are called TSV. A corpus has no quoting: a quote is text, and may well open on one line and close on
another. A spreadsheet puts quotes around the cells that need them. Taking one kind for the other misaligns the pairs,
and the `csv` module cannot tell them apart, so this module does.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from more_itertools import peekable

from nmt.base.files import MAX_LINE_CHARACTERS
from nmt.base.text import BYTE_ORDER_MARK
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.tables import HEADER_WITHIN, Table, TableRow
from nmt.data.corpus.language_labels import names_both
from nmt.data.corpus.reader_interface import Part, Reading

DELIMITERS = ",;\t|"
_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
QUOTED_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*+\r?")
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
FEWEST_QUOTED_COMMAS = 3  # cells; fewer may be speech in quotation marks
MAX_ROW_LINES = 1000
SAMPLE = 20  # rows by which the delimiter of a table with no header is chosen


class BadRow(NmtError):
    """Is raised for a row that cannot be split. While delimiters are being tried, it only shows a wrong one."""


def read_tsv(document: Document, reading: Reading) -> list[Part]:
    """Reads quotes as text, except in a file or a row that is quoted as a spreadsheet saves it."""
    table = Table(document, partial(_tsv_lines, document), reading)
    wrapped = reading.settings.header is None and _wraps_cells(table.head(), reading)
    if (wrapped or _shows_quoting(document)) and _only_quotes_cells(document):
        part = Table(document, partial(_csv_lines, document, "\t"), reading).part()
        return [replace(part, columns=f"{part.columns}, quoted cells")]
    if wrapped:
        raise NmtError(f"{document.label} starts out quoted like CSV, but not all of its quotes are. Mend those.")
    return [table.part()]


def _tsv_lines(document: Document) -> Iterator[TableRow]:
    """Splits each line at its tabs, unless it starts a row that has a line break or a tab inside a quoted cell."""
    lines = peekable(line.removeprefix(BYTE_ORDER_MARK) for line in document.lines())
    plain_widths = [line.count("\t") + 1 for line in lines[:HEADER_WITHIN] if "\t" in line and '"' not in line]
    width = max(plain_widths, default=2)
    number = 1
    for line in lines:
        opens_cell = line.startswith('"') or '\t"' in line
        quoted_row = _quoted_row(line, lines, width) if opens_cell else None
        cells, further_lines = quoted_row or (line.split("\t"), 0)
        yield TableRow(number, cells)
        for _ in range(further_lines):
            next(lines)
        number += 1 + further_lines


def _quoted_row(line: str, below: "peekable[str]", width: int) -> tuple[list[str], int] | None:
    """Returns the cells of the quoted row that starts at `line`, and how many lines it takes from `below`.

    It is one only if it fits a table of `width` columns, and its first and last lines do not fit it as they stand.
    """
    following = (below[index] for index in range(MAX_ROW_LINES))
    reader = csv.reader((f"{text}\n" for text in chain([line], following)), "excel-tab", strict=True)
    try:
        cells = next(reader)
    except (csv.Error, IndexError):  # the quote is text, or is still open where the file ends
        return None
    further_lines = reader.line_num - 1
    last = below[further_lines - 1] if further_lines else line
    as_they_stand = {line.count("\t") + 1, last.count("\t") + 1}
    if 2 <= len(cells) <= width and as_they_stand not in ({width}, {len(cells)}):
        return cells, further_lines
    return None


def _shows_quoting(document: Document) -> bool:
    """Returns whether a quote is doubled, or quotes stand around just the cells with a comma, as Excel puts them."""
    quoted_commas, as_excel = 0, True
    for line in document.lines():
        if '""' in line:
            return True
        if as_excel and line.count('"') % 2 == 0:
            quoted = QUOTED_CELL.findall(line)
            as_excel = all("," in cell for cell in quoted) and "," not in QUOTED_CELL.sub("", line)
            quoted_commas += len(quoted)
    return as_excel and quoted_commas >= FEWEST_QUOTED_COMMAS


def _only_quotes_cells(document: Document) -> bool:
    """Tells whether each quote in the file opens a cell, closes one, or is doubled inside one."""
    row, inside_cell = "", False
    for line in document.lines():
        row += line
        if line.count('"') % 2:  # an odd number of quotes opens a cell that goes on in the next line, or closes one
            inside_cell = not inside_cell
        if len(row) > MAX_LINE_CHARACTERS or not (
            inside_cell or QUOTED_ROW.fullmatch(row.removeprefix(BYTE_ORDER_MARK))
        ):
            return False
        row = row if inside_cell else ""
    return not inside_cell


def _wraps_cells(head: list[TableRow], reading: Reading) -> bool:
    """Tells whether quotes hide the header, or stand around every cell of several rows."""
    cells = [cell.strip() for line in head for cell in line.cells]
    if head[2:] and all(cell.startswith('"') and cell.endswith('"') for cell in cells):
        return True
    first = head[0].cells if head else []
    return not names_both(first, reading) and names_both([cell.strip('"\r ') for cell in first], reading)


def read_csv(document: Document, reading: Reading) -> list[Part]:
    """Reads CSV with the delimiter that shows a header, or else with the only one that splits every row."""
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
    """Yields the rows as the `csv` module splits them, each with the line where it starts."""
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
        raise BadRow(f"{document.label}, line {number}: not valid CSV ({cause}). Check its quotes.") from None
