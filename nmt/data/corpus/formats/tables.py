"""Finds which rows and columns of a table hold the pairs, whether it came from TSV, CSV or a workbook.

A table may have one of three layouts:

- A header names the languages, as in `id,en,de`. Titles and notes may stand above it.
- Each row names its own languages, as in `eng,deu,Yes,Ja`.
- There is no header. The columns are then those that `columns` gives, or else the only two.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import NamedTuple

from nmt.base.languages import base_language, parse_tag
from nmt.base.text import BYTE_ORDER_MARK, Row, squeeze
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document
from nmt.data.corpus.language_labels import (
    MAX_LABEL_CHARACTERS,
    find_columns,
    fold,
    header_words,
    is_common,
    is_counter,
    is_own_name,
    names_both,
    rank,
    tag_of,
)
from nmt.data.corpus.reader_interface import Part, Reading

HEADER_WITHIN = 200  # the header is sought among this many rows that are not blank
FORWARD = (0, 1)  # the order of a row that has the source first


class TableRow(NamedTuple):
    """The cells of one row, and the number of the line where it starts."""

    number: int
    cells: list[str]

    def at(self, index: int) -> str:
        """Returns a cell by its index, or "" if the row is shorter."""
        return self.cells[index] if index < len(self.cells) else ""

    @property
    def blank(self) -> bool:
        return not "".join(self.cells).replace(BYTE_ORDER_MARK, "").strip()

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones at its end."""
        return max((index for index, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def is_preamble(self) -> bool:
        """Whether it is a comment or Excel's `sep=;`, which may stand above the pairs."""
        return self.at(0).startswith(("# ", "sep=")) and not any(map(str.strip, self.cells[1:]))


@dataclass(frozen=True)
class Table:
    """A table of a corpus. `lines` reads its rows from the top each time that it is called."""

    document: Document
    lines: Callable[[], Iterable[TableRow]]
    reading: Reading

    def head(self) -> list[TableRow]:
        """Returns the first rows that are not blank, from which the layout is worked out."""
        return list(islice((line for line in self.lines() if not line.blank), HEADER_WITHIN))

    def header(self, head: list[TableRow]) -> TableRow | None:
        """Returns the header: the line that the settings give, or else the first that names both languages."""
        given, positions = self.reading.settings.header, self.positions
        if given is not None:
            return next((line for line in head if given is True or line.number == given), None)
        for line in head:
            # A language menu's "English", translated as "Deutsch", is one pair among others.
            if self._is_menu_entry(line) and _pair_above(line, head, [0, 1]):
                continue
            if names_both([line.at(index) for index in positions] if positions else line.cells, self.reading):
                return line
        return None

    @property
    def positions(self) -> list[int] | None:
        """The indices of the columns, if the settings give them all by position."""
        columns = self.reading.settings.columns or []
        indices = [column - 1 for column in columns if isinstance(column, int)]
        return indices if indices and len(indices) == len(columns) else None

    def part(self) -> Part:
        """Works out the table's layout and returns its pairs, or raises an error if the layout is unclear."""
        head, settings = self.head(), self.reading.settings
        if not settings.columns and settings.header is None and (tagged := self._part_by_tags(head)):
            return tagged
        if self.positions and head and max(self.positions) >= (width := max(len(line.cells) for line in head)):
            raise self._error(f"it has only {width} columns.", "columns")
        header = self.header(head)
        if header is None:
            if settings.header:
                raise self._error(f"line {settings.header:d} is blank or too far down to be its header.", "header")
            return self._part_without_header(head)
        if not self.positions and not names_both(header.cells, self.reading):
            raise self._wrong_header(header)
        below = [line for line in head if line.number > header.number]
        where = f"{self.document.label}, line {header.number}"
        indices = find_columns(header.cells, lambda index: (line.at(index) for line in below), self.reading, where)
        # If most rows repeat the supposed header's languages, they are tags in each row, and it is no header.
        repeats = [line for line in below if all(line.at(index) == header.at(index) for index in indices)]
        if 2 * sum(line.cells != header.cells for line in repeats) >= max(len(below), 1):
            raise self._error("its rows name their languages, but not all in the same two columns.", "columns")
        if settings.header is None and (pair := _pair_above(header, head, indices)):
            raise self._error(
                f"line {header.number} looks like a header, but line {pair.number} above it looks like a pair. "
                "Put a blank row between a title and the header.",
                "header",
            )
        return self._part_of_columns(indices, len(header.cells), header)

    def _is_menu_entry(self, line: TableRow) -> bool:
        """Tells whether a row is each language's own name, as "English" and "Deutsch" are in a language menu."""
        languages = self.reading.languages
        return is_own_name(line.at(0), languages.source) and is_own_name(line.at(1), languages.target)

    def _part_without_header(self, head: list[TableRow]) -> Part:
        """Returns the pairs of a table that has no header."""
        if self.positions:
            return self._part_of_columns(self.positions, None)
        if columns := self.reading.settings.columns:
            raise self._error(f"no row has the names {', '.join(map(str, columns))}.", "columns")
        if not (first := next((line for line in head if len(line.cells) > 1), None)):
            raise self.unclear()
        if self.reading.settings.header is None and self._names_one_language(first):
            raise self._wrong_header(first)
        return self._part_of_columns([0, 1], 2)

    def _names_one_language(self, line: TableRow) -> bool:
        """Tells whether a row is the header of a table for other languages, such as `en,fr` or `English,French`."""
        languages = self.reading.languages
        cells = [fold(cell) for cell in line.cells if not is_counter(cell)]
        if languages.source.lower() in cells or languages.target.lower() in cells:
            return True
        tags = [tag for cell in cells if (tag := tag_of(cell, languages))]
        named = {base_language(tag) for tag in tags if is_common(tag)}
        return len(named) > 1 and bool(named & {base_language(languages.source), base_language(languages.target)})

    def _part_by_tags(self, head: list[TableRow]) -> Part | None:
        """Returns the pairs of a table whose rows each have two language tags and two texts, or None for another table.

        The Tatoeba Challenge and DeepL's glossaries have this layout.
        """
        languages, head = self.reading.languages, list(dropwhile(lambda line: line.width < 3, head))  # past any title
        body = head[1:] if head[1:] and self._is_header_of_tags(head[0]) else head
        width, tags = max((line.width for line in head), default=0), _tag_columns(body)
        if len(tags) != 2 or (len(body) == 1 and width != 4) or width == 2:
            return None

        def order_of(line: TableRow) -> tuple[int, int] | None:
            """Returns which of a row's tags is the source's and which the target's, or None for other languages."""
            for source, target in (FORWARD, FORWARD[::-1]):
                sides = {"source": line.at(tags[source]), "target": line.at(tags[target])}
                if all(rank(tag, side, languages) for side, tag in sides.items()):
                    return source, target
            return None

        # Short texts may spell rare tags, under a header that names the languages.
        surely = all(is_common(line.at(index)) for line in body for index in tags)
        if not any(map(order_of, self.lines() if surely else head[-1:] + head[1:])):
            if surely and width == 4:
                raise NmtError(f"{self.document.label}: its rows name their languages, and none is {languages}.")
            return None
        if width != 4:
            raise self._error("each row names its languages, so it has no header to tell the texts by.", "columns")
        texts = [index for index in range(width) if index not in tags]
        only_forward = self.reading.one_way and FORWARD in map(order_of, self.lines())

        def rows() -> Iterator[tuple[int, Row]]:
            for line in self._checked_rows(width, self.lines()):
                if (order := order_of(line)) and (order == FORWARD or not only_forward):
                    yield line.number, (line.at(texts[order[0]]), line.at(texts[order[1]]))

        columns = f"columns {texts[0] + 1} and {texts[1] + 1}, by the tags in {tags[0] + 1} and {tags[1] + 1}"
        return Part.with_lines(self.document.label, columns, rows, (self.document.path,))

    def _is_header_of_tags(self, line: TableRow) -> bool:
        """Tells whether a row is a header that leaves the languages to the rows below it.

        `source,target,source_lang,target_lang` is one.
        """
        if line.width != 4:
            return False
        texts = [cell for cell in line.cells[:4] if "lang" not in cell.lower()]
        named = any(is_common(tag_of(cell, self.reading.languages) or "") for cell in texts)
        return len(texts) == 2 and not named and not rank(texts[0], "target", self.reading.languages)

    def _part_of_columns(self, indices: list[int], width: int | None, header: TableRow | None = None) -> Part:
        """Returns the part that these columns make: the source's, and then each reference's.

        If `width` is given, a row with more cells is an error.
        """
        names = tuple(squeeze(header.at(index)) for index in indices) if header else ()

        def rows() -> Iterator[tuple[int, Row]]:
            below: Iterable[TableRow]
            if header:
                below = dropwhile(lambda line: line.number <= header.number, self.lines())
            else:
                below = dropwhile(lambda line: line.is_preamble, self.lines())
                if self.reading.settings.header is None and not self.positions:
                    below = map(self._refuse_late_header, below)
            for line in self._checked_rows(width, below):
                row = tuple(map(line.at, indices))
                # Files joined with `cat` repeat their header.
                if not (names and names[0] in row[0] and tuple(map(squeeze, row)) == names):
                    yield line.number, row

        taken = [str(index + 1) for index in indices]
        if names:
            taken = [f"{position} ({name})" for position, name in zip(taken, names, strict=True)]
        columns = f"columns {taken[0]} → {', '.join(taken[1:])}, "
        columns += f"header on line {header.number}" if header else "no header"
        return Part.with_lines(self.document.label, columns, rows, (self.document.path,))

    def _refuse_late_header(self, line: TableRow) -> TableRow:
        """Returns the row, unless it is a header that stood too far down to be found.

        Such a header may give the columns another order than the one that was assumed.
        """
        words = header_words(self.reading.languages)
        labels = [cell for cell in line.cells if len(cell) <= MAX_LABEL_CHARACTERS and words.search(cell)]
        if labels[1:] and names_both(labels, self.reading) and not self._is_menu_entry(line):
            raise NmtError(
                f"{self.document.label}: line {line.number} looks like a header, but more than {HEADER_WITHIN - 1} "
                "rows stand above it. Remove them, or it." + self.reading.advice("header", "false if it is a pair")
            )
        return line

    def _checked_rows(self, width: int | None, lines: Iterable[TableRow]) -> Iterator[TableRow]:
        """Yields the rows that are not blank, and refuses one with text beyond `width` columns."""
        for line in lines:
            if width and any(map(str.strip, line.cells[width:])):
                raise NmtError(
                    f"{self.document.label}, line {line.number}: {len(line.cells)} columns where {width} are expected. "
                    "Look for a separator inside a text, or add a header row that names the languages."
                    + self.reading.advice("columns", "[1, 2] to take just those two")
                )
            if not line.blank:
                yield line

    def unclear(self) -> NmtError:
        """Returns the error for a table whose columns cannot be told apart."""
        languages = self.reading.languages
        return NmtError(
            f"{self.document.label}: cannot tell its columns. "
            f"Give it a header row that names {languages.source} and {languages.target}; in TSV, with a tab between."
        )

    def _wrong_header(self, line: TableRow) -> NmtError:
        languages, names = self.reading.languages, ", ".join(cell.strip()[:40] for cell in line.cells[:20])
        wanted = self.reading.settings.columns or [languages.source, languages.target]
        return self._error(f"its header has {names}, not {' and '.join(map(str, wanted))}.", "columns", "header")

    def _error(self, problem: str, *settings: str) -> NmtError:
        """Returns an error that ends with advice on each of the `settings` that could mend it."""
        values = {
            "columns": "the names or positions of the source and the target",
            "header": "the header's line number, or to false if there is none",
        }
        advice = "".join(self.reading.advice(setting, values[setting]) for setting in settings)
        return NmtError(f"{self.document.label}: {problem}{advice}")


def _tag_columns(lines: list[TableRow]) -> list[int]:
    """Returns the columns that hold only language tags.

    Terms such as `app` and `hub` are tags too, so the test gets stricter until at most two columns are left.
    """
    indices = list(range(len(lines[0].cells) if lines else 0))
    for is_tag in (parse_tag, is_common, str.isupper):
        indices = [index for index in indices if all(is_tag(line.at(index)) for line in lines)]
        if len(indices) <= 2:
            break
    return indices


def _pair_above(header: TableRow, head: list[TableRow], indices: list[int]) -> TableRow | None:
    """Returns a pair that would be lost if `header` were the header.

    That is a row above it with text in both columns, and no blank row between the two.
    """
    below = header
    for line in reversed([line for line in head if line.number < header.number]):
        if line.number + sum(cell.count("\n") for cell in line.cells) < below.number - 1:
            break
        source, target = (line.at(index).strip() for index in indices[:2])
        is_note = line.at(0).startswith("# ") or (
            line.at(0).endswith(":") and not line.at(1).strip().endswith((":", "："))
        )
        if source and target and not is_note:
            return line
        below = line
    return None
