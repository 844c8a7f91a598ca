"""Fits a table of systems to an article's page, with no LaTeX package but booktabs.

Widths are estimated in em, and generously. A name or a title that is too long is wrapped. Columns that are too many go
on in a further block below, and so do rows. The longer the whole table is, the smaller is its type.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from more_itertools import chunked

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either would be read as an option of the \\ before it
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
COLUMN_GAP = 0.8
NARROWEST_NAMES = 8.0  # longer names are wrapped to this before a column is moved to another block
WIDEST_TITLE = 6.0
WIDEST_IN_LEGEND = 20.0  # a longer word there may break
MOST_LINES = 36  # of names in one block
LEGEND_LINE = 85  # characters
BREAK = r"\allowbreak{}"
_COMMAND = re.compile(r"\\[a-zA-Z]+|\\.")
_INVISIBLE = re.compile(r"\\textbf|\\allowbreak|(?<!\\)[{}$^]|\\,")
_CHARACTER = re.compile(r"\$[^$]*\$|\\[a-zA-Z]+\{\}|\{.\}|\\.|.")  # with a formula or an escape as one


class Size(NamedTuple):
    """A size of type, and what an article's page holds of it at 10, 11 and 12 points alike."""

    command: str
    legend: str  # the size under the table
    line_width: float
    lines: int  # beside a caption


SIZES = (
    Size(r"\small", r"\footnotesize", 35, 34),
    Size(r"\footnotesize", r"\scriptsize", 38.5, 40),
    Size(r"\scriptsize", r"\scriptsize", 42, 50),
)


@dataclass(frozen=True)
class Column:
    """One column of a table, with all its text in LaTeX."""

    title: str
    cells: Mapping[str, str]  # by system
    heading: str = ""  # stands over its title, and over its neighbours with the same heading
    scores: bool = True  # False if it describes the systems; it is then repeated in every block

    @property
    def width(self) -> float:
        titles = (min(_width(word), WIDEST_TITLE) for word in f"{self.title} {self.heading}".split())
        return max([*titles, *map(_width, self.cells.values())])


def escape(text: str) -> str:
    return text.translate(ESCAPES)


def fits_one_block(systems: Sequence[str], columns: Sequence[Column]) -> bool:
    return len(_split_columns(systems, columns, SIZES[0])) <= 1


def typeset(
    systems: Sequence[str], parts: Sequence[Sequence[Column]], legend: Sequence[str], signatures: Mapping[str, str]
) -> str:
    """Returns a file for \\input: each part's columns as one or more blocks, and the legend under the last block."""
    notes = [_breakable(sentence, WIDEST_IN_LEGEND) for sentence in legend]
    for label, signature in signatures.items():
        notes.append(rf"\par {_breakable(escape(label), WIDEST_IN_LEGEND)}: {_code(signature)}")
    legend_lines = len(" ".join(legend)) // LEGEND_LINE + 1 + len(signatures)

    def blocks_in(size: Size) -> list[tuple[list[str], int]]:
        groups = [columns for part in parts for columns in _split_columns(systems, part, size)]
        return [block for columns in groups for block in _blocks(systems, columns, size)]

    # Smaller type is taken if it saves a block, or if the table would not fit the page otherwise.
    by_size = {size: blocks_in(size) for size in SIZES}
    fitting = [size for size in SIZES if sum(lines for _, lines in by_size[size]) + legend_lines <= size.lines]
    size = min(fitting, key=lambda size: len(by_size[size]), default=SIZES[-1])

    # Each block is a box of its own, so that outside a float a page may end between two.
    start = rf"\centering{size.command}\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}"
    boxes = [[start, *rows] for rows, _ in by_size[size]] or [[]]
    boxes[-1] += [rf"\par\smallskip\raggedright{size.legend}", *notes]
    comments = [r"Needs \usepackage{booktabs}.", *(f"{label}: {signature}" for label, signature in signatures.items())]
    pages = ["\n".join([r"\noindent\begin{minipage}{\linewidth}", *box, r"\end{minipage}%"]) for box in boxes]
    return "".join(f"% {comment}\n" for comment in comments) + "\n\\par\\medskip\n".join(pages) + "\n"


def _split_columns(systems: Sequence[str], columns: Sequence[Column], size: Size) -> list[list[Column]]:
    """Divides the columns of scores among as few blocks as fit the line."""
    repeated = [column for column in columns if not column.scores]
    names = min(NARROWEST_NAMES, max(_width(escape(name)) for name in ["System", *systems]))
    blocks: list[list[Column]] = []
    for column in columns:
        if not column.scores:
            continue
        if not blocks or _room_for_names([*blocks[-1], column], size) < names:
            blocks.append(list(repeated))
        blocks[-1].append(column)
    return blocks


def _room_for_names(columns: Sequence[Column], size: Size) -> float:
    return size.line_width - sum(column.width + COLUMN_GAP for column in columns)


def _blocks(systems: Sequence[str], columns: Sequence[Column], size: Size) -> Iterator[tuple[list[str], int]]:
    """Yields the tabulars for the systems that have a score in these columns, each with its height in lines."""
    scored = [name for name in systems if any(name in column.cells for column in columns if column.scores)]
    room = _room_for_names(columns, size)
    heights = {name: int(_width(escape(name)) // room) + 1 for name in scored}
    head = list(_head(columns))
    head_height = max(int((_width(column.heading) + _width(column.title)) // column.width) for column in columns) + 1
    start = rf"\begin{{tabular}}{{@{{}}l{'r' * len(columns)}@{{}}}}"
    for names in chunked(scored, max(1, MOST_LINES * len(scored) // sum(heights.values()))):
        body = []
        for name in names:
            cells = [column.cells.get(name, "--") for column in columns]
            body.append(_row([_wrapped(escape(name), room, "t", "raggedright"), *cells]))
        rows = [start, r"\toprule", *head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
        yield rows, sum(heights[name] for name in names) + head_height + 1


def _head(columns: Sequence[Column]) -> Iterator[str]:
    """Yields the row of headings with a rule under each, if there are any, and then the row of titles."""
    cells, rules, first = [""], [], 2
    for heading, group in groupby(columns, lambda column: column.heading):
        widths = [column.width for column in group]
        room = sum(widths) + COLUMN_GAP * (len(widths) - 1)
        cells.append(rf"\multicolumn{{{len(widths)}}}{{c}}{{{_wrapped(heading, room, 'b', 'centering')}}}")
        if heading:
            rules.append(rf"\cmidrule(lr){{{first}-{first + len(widths) - 1}}}")
        first += len(widths)
    if rules:
        yield _row(cells)
        yield " ".join(rules)
    yield _row(["System", *(_wrapped(column.title, column.width, "b", "raggedleft") for column in columns)])


def _wrapped(text: str, room: float, position: str, alignment: str) -> str:
    """Returns a text as it is if it fits the room, and otherwise in a box of that width."""
    if _width(text) <= room:
        return text
    return rf"\parbox[{position}]{{{room:.1f}em}}{{\{alignment}\strut {_breakable(text, room)}\strut}}"


def _breakable(text: str, room: float) -> str:
    """Lets a word that is wider than the room break after - and _, and between any letters if that is not enough."""

    def breakable_word(word: str) -> str:
        if _width(word) <= room:
            return word
        pieces = re.split(r"(?<=[-_])(?=[A-Za-z\d])", word)
        return BREAK.join(piece if _width(piece) <= room else BREAK.join(_CHARACTER.findall(piece)) for piece in pieces)

    return " ".join(map(breakable_word, text.split(" ")))


def _width(latex: str) -> float:
    """Returns at least the width, in em, that a piece of LaTeX takes."""

    def width_of(character: str) -> float:
        if character in " .,:-()fijlrst":
            return 0.4
        if character in "mwMW" or not character.isascii():
            return 1.05
        return 0.56 if character.isdigit() or character.islower() else 0.8

    visible = _COMMAND.sub("W", _INVISIBLE.sub("", latex))  # a symbol counts as the widest letter
    return sum(map(width_of, visible))


def _code(signature: str) -> str:
    fields = [escape(field) for field in signature.split("|")]
    return r"\texttt{" + f"|{BREAK}".join(fields) + "}"


def _row(cells: list[str]) -> str:
    return rf"{' & '.join(cells)} \\"
