"""Fits a table of systems to an article's page, with no LaTeX package but booktabs.

Widths are estimated in em, and generously. A name or a title that is too long is wrapped. Columns that are too many go
on in a further block below, and so do rows. The longer the whole table is, the smaller is its type.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from more_itertools import chunked

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either would be read as an option of the \\ before it
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
LINE_WIDTH = 35.0  # an article's line holds at least this much of \small type, at 10, 11 or 12 points
COLUMN_GAP = 0.8
NARROWEST_NAMES = 8.0  # longer names are wrapped to this before a column is moved to another block
WIDEST_TITLE = 5.5
LONGEST_PIECE = 5  # letters of a long word that stay together
LONG_WORD = 14  # letters
MOST_LINES = 36  # of names in one block
SIZES = {r"\small": 32, r"\footnotesize": 38}  # the most lines that are set in each; more get \scriptsize
LEGEND_LINE = 85  # characters
_COMMAND = re.compile(r"\\[a-zA-Z]+|\\.")
_INVISIBLE = re.compile(r"\\textbf|\\allowbreak|(?<!\\)[{}$^]|\\,")


@dataclass(frozen=True)
class Column:
    """One column of a table, with all its text in LaTeX."""

    title: str
    cells: Mapping[str, str]  # by system
    heading: str = ""  # stands over its title, and over its neighbours with the same heading
    scores: bool = True  # False if it describes the systems; it is then repeated in every block

    @property
    def width(self) -> float:
        titles = (min(_width(text), WIDEST_TITLE) for text in (self.title, self.heading))
        return max(*titles, *map(_width, self.cells.values()))


def escape(text: str) -> str:
    """Returns a user's text as LaTeX, with places at which a line may break inside a long word."""

    def escape_word(word: str) -> str:
        pieces = re.findall(rf".{{1,{LONGEST_PIECE}}}", word) if len(word) > LONG_WORD else [word]
        return r"\allowbreak{}".join(piece.translate(ESCAPES) for piece in pieces)

    return " ".join(map(escape_word, text.split(" ")))


def fits_one_block(systems: Sequence[str], columns: Sequence[Column]) -> bool:
    return len(_split_columns(systems, columns)) <= 1


def typeset(
    systems: Sequence[str], parts: Sequence[Sequence[Column]], legend: Sequence[str], signatures: Mapping[str, str]
) -> str:
    """Returns a file for \\input: each part's columns as one or more blocks, and the legend under the last block."""
    blocks = [
        block for part in parts for columns in _split_columns(systems, part) for block in _blocks(systems, columns)
    ]
    signature_lines = [f"{escape(label)}: {_code(signature)}" for label, signature in signatures.items()]
    lines = sum(height for _, height in blocks) + len(" ".join(legend)) // LEGEND_LINE + len(signatures)
    size = next((size for size, most in SIZES.items() if lines <= most), r"\scriptsize")
    legend_size = r"\scriptsize" if size != r"\small" else r"\footnotesize"

    # Each block is a box of its own, so that outside a float a page may end between two.
    boxes = [[rf"\centering{size}\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}", *rows] for rows, _ in blocks] or [[]]
    boxes[-1] += [rf"\par\smallskip\raggedright{legend_size}", *legend, *(rf"\par {line}" for line in signature_lines)]
    comments = [r"Needs \usepackage{booktabs}.", *(f"{label}: {signature}" for label, signature in signatures.items())]
    pages = ["\n".join([r"\noindent\begin{minipage}{\linewidth}", *box, r"\end{minipage}%"]) for box in boxes]
    return "".join(f"% {comment}\n" for comment in comments) + "\n\\par\\medskip\n".join(pages) + "\n"


def _split_columns(systems: Sequence[str], columns: Sequence[Column]) -> list[list[Column]]:
    """Divides the columns of scores among as few blocks as fit the line."""
    repeated = [column for column in columns if not column.scores]
    names = min(NARROWEST_NAMES, max(_width(escape(name)) for name in ["System", *systems]))
    blocks: list[list[Column]] = []
    for column in columns:
        if not column.scores:
            continue
        if not blocks or _room_for_names([*blocks[-1], column]) < names:
            blocks.append(list(repeated))
        blocks[-1].append(column)
    return blocks


def _room_for_names(columns: Sequence[Column]) -> float:
    return LINE_WIDTH - sum(column.width + COLUMN_GAP for column in columns)


def _blocks(systems: Sequence[str], columns: Sequence[Column]) -> Iterator[tuple[list[str], int]]:
    """Yields the tabulars for the systems that have a score in these columns, each with its height in lines."""
    scored = [name for name in systems if any(name in column.cells for column in columns if column.scores)]
    room = _room_for_names(columns)
    heights = {name: int(_width(escape(name)) // room) + 1 for name in scored}
    head = list(_head(columns))
    head_height = max(int((_width(column.heading) + _width(column.title)) // column.width) for column in columns) + 1
    rows_in_block = MOST_LINES * len(scored) // sum(heights.values())
    for names in chunked(scored, max(1, rows_in_block)):
        body = [
            _row([_wrapped(escape(name), room, "t", "raggedright"), *(c.cells.get(name, "--") for c in columns)])
            for name in names
        ]
        start = rf"\begin{{tabular}}{{@{{}}l{'r' * len(columns)}@{{}}}}"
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
    """Returns a text that may break, in a box of this width, or without its break points if it fits as it is."""
    if _width(text) <= room:
        return text.replace(r"\allowbreak{}", "")
    return rf"\parbox[{position}]{{{room:.1f}em}}{{\{alignment}\strut {_breakable(text, room)}\strut}}"


def _breakable(text: str, room: float) -> str:
    """Lets a line break after any letter of the words that are wider than the room, and have no break points yet."""
    words = []
    for word in text.split(" "):
        if _width(word) > room and r"\allowbreak" not in word:
            word = r"\allowbreak{}".join(re.findall(r"\$[^$]*\$|\\[a-zA-Z]+\{\}|\{.\}|\\.|.", word))
        words.append(word)
    return " ".join(words)


def _width(latex: str) -> float:
    """Returns at least the width, in em, that a piece of LaTeX takes."""

    def width_of(character: str) -> float:
        if character in " .,:-()ijl":
            return 0.39
        if character in "mwMW" or not character.isascii():
            return 1.05
        return 0.56 if character.isdigit() or character.islower() else 0.8

    visible = _COMMAND.sub("W", _INVISIBLE.sub("", latex))  # a symbol counts as the widest letter
    return sum(map(width_of, visible))


def _code(signature: str) -> str:
    fields = [field.translate(ESCAPES) for field in signature.split("|")]
    return r"\texttt{" + r"|\allowbreak{}".join(fields) + "}"


def _row(cells: list[str]) -> str:
    return rf"{' & '.join(cells)} \\"
