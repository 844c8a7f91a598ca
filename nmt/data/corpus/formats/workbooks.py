"""Reads Excel workbooks, in which each visible sheet is a table."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document, check_expansion
from nmt.data.corpus.formats.tables import Table, TableRow
from nmt.data.corpus.reader_interface import Part, Reading


def read_xlsx(document: Document, reading: Reading) -> list[Part]:
    """Returns a part for each visible sheet. If some sheets have a header, the others are skipped as notes."""
    tables = []
    for sheet in _load(document).worksheets:
        named = replace(document, label=f"{document.label}:{sheet.title}", path=document.path / sheet.title)
        if sheet.sheet_state == "visible":
            tables.append(Table(named, partial(_lines, sheet, named.label), reading))
        else:
            warnings.warn(f"Skipping {named.label}: the sheet is hidden", stacklevel=1)
    filled = [table for table in tables if table.head()]
    wanted = [table for table in filled if table.header(table.head())] or filled
    for table in filled:
        if table not in wanted:
            warnings.warn(
                f"Skipping {table.document.label}: unlike other sheets, it has no header that names both languages",
                stacklevel=1,
            )
    if not wanted:
        raise NmtError(f"{document.label} has no visible sheet with text.")
    return [table.part() for table in wanted]


def _load(document: Document) -> Any:
    """Opens a workbook for reading the values of its cells."""
    import openpyxl  # slow to import

    with document.open() as stream:
        content = stream.read()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_expansion(document.label, len(content), (partial(archive.open, name) for name in archive.namelist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    except NmtError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise _damaged(document.label, error) from None


def _lines(sheet: Any, label: str) -> Iterator[TableRow]:
    """Yields the rows of a sheet that hold any text."""
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # some programs state a size that cuts the sheet short
    try:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            # A row reaches to its last formatted cell, which may be thousands of columns past its text.
            if texts := {cell.column: text for cell in cells if cell is not EMPTY_CELL and (text := _text(cell))}:
                yield TableRow(number, [texts.get(column, "") for column in range(1, max(texts) + 1)])
    except Exception as error:
        raise _damaged(label, error) from None


def _text(cell: Any) -> str:
    """Returns a cell's value as text. An error value is blank."""
    from openpyxl.utils.escape import unescape

    if cell.value is None or cell.data_type == "e":  # such as #REF!
        return ""
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    if isinstance(cell.value, datetime):
        return str(cell.value).removesuffix(" 00:00:00")
    return str(unescape(str(cell.value)).encode("utf-16", "surrogatepass").decode("utf-16"))  # _x000D_ is a CR


def _damaged(label: str, error: Exception) -> NmtError:
    return NmtError(f"{label} cannot be read as a workbook ({error}). Save it as .xlsx, with no password.")
