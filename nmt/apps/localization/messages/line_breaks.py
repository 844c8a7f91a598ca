"""Translates a text and keeps its layout: its line breaks, indentation, bullets and columns.

The text is cut into *cells* at every line break, tab, bar and wide gap. Cells that look like one sentence wrapped
over several lines are joined, translated whole and wrapped again. Every other cell is translated by itself, and the
gaps between cells stay as they are. So in the following text, `-v` is one cell, and the two after it are joined.

    -v    Print the name of each file
          before it is copied.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from more_itertools import divide, split_when

from nmt.base.languages import UNSPACED_CHARACTER

# Returns a text with NUL for each character that no break may cut, and a form feed for a directive such as Java's `%n`.
Mask = Callable[[str], str]

WRAPPED_WIDTH = 50  # a full line of this length was surely wrapped
COLUMN_INDENT = 8  # a line that is indented further goes on with the last column of the one above
SHORTEST_UNSPACED = 12  # characters, in a script without spaces, that are more than a label
_BULLET = r"(?:[-*+•·–#>]{1,3}|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.) +"  # `- `, `(a) ` or `1. `
# A run of whitespace and bars, with the bullet that may follow it
_SPACE = re.compile(rf"(?:\A\s*+(?:{_BULLET})|[\s|]++(?:(?<=[\r\n\t\f ])(?P<bullet>{_BULLET}))?)")
_ONE_BREAK = re.compile(r"[ \t]*\r?\n[ \t]*")  # a gap with one line break, and so no empty line
_ANY_BREAK = re.compile(r"[\r\n\f\v\x85\u2028\u2029]")
# A stop or a colon at the end of a line, but not that of `e.g.`
_FINAL_STOP = re.compile(r"""(?<!\b\w\.\w)[.!?:…。！？：؟।]["'”’»)\]]*$""")
_LABEL = re.compile(r"[\w-]+(?: [\w-]+)?: |--?\w")  # the start of `File name: x` or of `--help`
# An end at which no sentence stops: a comma, or a short word such as `of` or `with`
_UNFINISHED = re.compile(r"(?:[,、，]| (?:[a-z]{1,3}|with|from|that|this|your|into|than|when))$")
# What a line break may follow: a word between spaces, or East Asian text up to its punctuation
_WORD = re.compile(r"[^ ，。、；！？]*[，。、；！？]+|[^ ]+")


@dataclass(frozen=True)
class Cell:
    """A stretch of text between two line breaks, tabs, bars or runs of spaces."""

    gap: str  # the whitespace and bullet before it
    text: str
    opens_line: bool
    closes_line: bool


def keep_layout(text: str, mask: Mask, translate: Callable[[str], str], same_lines: bool = False) -> str:
    """Translates a text cell by cell, and returns the translation in the same layout.

    A wrapped sentence gets lines of the same width again, or with `same_lines` the same number of lines.
    """
    cells = list(_cells(text, mask(text)))
    written = []
    for run in split_when(cells, lambda before, after: not _may_go_on(before, after)):
        for lines in _wrapped_sentences(run):
            source = _joined(lines)
            translation = translate(source) if source else ""
            if len(lines) > 1:
                if same_lines:
                    new_lines = _spread_over_lines(translation, mask(translation), len(lines))
                else:
                    new_lines = _wrap(translation, mask(translation), width=max(len(line.text) for line in lines))
                translation = lines[1].gap.join(new_lines)
            written += [lines[0].gap, translation]
    return "".join(written)


def _joined(lines: Sequence[Cell]) -> str:
    """Joins the lines of a wrapped sentence with spaces, unless its script has none."""
    whole = lines[0].text
    for line in lines[1:]:
        if whole[-1].isascii() or not UNSPACED_CHARACTER.match(line.text):
            whole += " "
        whole += line.text
    return whole


def _cells(text: str, masked: str) -> Iterator[Cell]:
    """Cuts a text into cells. The first and the last may be empty."""
    gap, place, indented = "", 0, False
    for space in _SPACE.finditer(masked):
        start, end = space.span()
        starts_line = start == 0 or bool(_ANY_BREAK.search(space[0]))
        if space["bullet"] and not starts_line:
            end = space.start("bullet")
        # In running text, two spaces are a typist's habit or slip.
        before = masked[start - 1]
        column = end - start > 2 or (end - start == 2 and (before == ":" or (indented and before not in ".!?")))
        if starts_line or column or end == len(text) or re.search(r"[\t|]", space[0]):
            yield Cell(gap, text[place:start], "\n" in gap or place == len(gap), starts_line or end == len(text))
            gap, place = text[start:end], end
            if starts_line:
                indented = gap.endswith(" ") or text.startswith("-", end)
    yield Cell(gap, text[place:], "\n" in gap or place == len(gap), True)


def _may_go_on(before: Cell, after: Cell) -> bool:
    """Tells whether the layout allows the cell `after` to continue the sentence of the cell `before`."""
    if not (before.text and after.text and _ONE_BREAK.fullmatch(after.gap)) or _FINAL_STOP.search(before.text[-8:]):
        return False
    if after.text.startswith("<") and before.text.endswith(">"):
        return False
    if _LABEL.match(after.text) and (_LABEL.match(before.text) or not _UNFINISHED.search(before.text[-8:])):
        return False
    if after.gap.endswith("\n"):
        return before.opens_line
    heading = before.opens_line and (before.text.startswith("-") or (before.gap[-1:] == " " and " " not in before.text))
    return after.closes_line and not heading


def _wrapped_sentences(run: Sequence[Cell]) -> Iterator[list[Cell]]:
    """Groups lines that end in no stop. They may be one wrapped sentence, or the items of a list.

    The signs of wrapping are a line that is nearly full, a next line in lower case, and a stop at the very end.
    """
    width, stopped = max(len(cell.text) for cell in run), bool(_FINAL_STOP.search(run[-1].text[-8:]))
    capital = run[0].text[:1].isupper()
    wrapped = width >= WRAPPED_WIDTH or any(cell.text[0].islower() for cell in run[1:])

    def goes_on(before: Cell, after: Cell) -> bool:
        """Tells whether the line `after` continues the sentence of the line `before`."""
        first = after.text.split()[0]
        full = len(before.text) + 1 + len(first) > 0.8 * width  # the next word would hardly have fitted
        unfinished = bool(_UNFINISHED.search(before.text[-8:]))
        if not before.opens_line and len(after.gap) > COLUMN_INDENT:
            return True
        if first[0].islower():
            return capital or stopped or (full and (unfinished or width >= WRAPPED_WIDTH / 2))
        if first[0].isupper() and not first[:2].isupper():
            return (stopped and unfinished) or (full and wrapped and (stopped or unfinished))
        words = " " in before.text or len(UNSPACED_CHARACTER.findall(before.text)) >= SHORTEST_UNSPACED
        return words and (stopped or wrapped) and (full or unfinished)

    return split_when(run, lambda before, after: not goes_on(before, after))


def _spread_over_lines(text: str, masked: str, lines: int) -> Iterator[str]:
    """Yields the text in this many lines, with about as many words in each."""
    shares = filter(None, map(list, divide(lines, _WORD.finditer(masked))))
    return (text[words[0].start() : words[-1].end()] for words in shares)


def _wrap(text: str, masked: str, width: int) -> Iterator[str]:
    """Yields the text in lines of at most `width` characters, as far as its words allow."""
    start = end = 0
    for word in _WORD.finditer(masked):
        if word.end() - start > width and end > start:
            yield text[start:end]
            start = word.start()
        end = word.end()
    yield text[start:]
