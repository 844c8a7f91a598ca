"""A message's layout. A sentence that is wrapped over lines is translated whole, and every other break stays."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from more_itertools import divide, split_when

from nmt.base.languages import UNSPACED_CHARACTER

Mask = Callable[[str], str]  # gives NUL for each character that no break may cut, and a form feed for a coded newline

WRAPPED_WIDTH = 50  # a full line of this length was surely wrapped
COLUMN_INDENT = 8  # a line that is indented further goes on with the last column of the one above
SHORTEST_UNSPACED = 12  # characters, in a script without spaces, that are more than a label
_BULLET = r"(?:[-*+•·–#>]{1,3}|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.) +"
_SPACE = re.compile(rf"(?:\A\s*+(?:{_BULLET})|[\s|]++(?:(?<=[\r\n\t\f ])(?P<bullet>{_BULLET}))?)")
_ONE_BREAK = re.compile(r"[ \t]*\r?\n[ \t]*")
_ENDS = re.compile(r"""(?<!\b\w\.\w)[.!?:…。！？：؟।]["'”’»)\]]*$""")
_LABEL = re.compile(r"[\w-]+(?: [\w-]+)?: |--?\w")
_UNFINISHED = re.compile(r"(?:[,、，]| (?:[a-z]{1,3}|with|from|that|this|your|into|than|when))$")
_WORD = re.compile(r"[^ ，。、；！？]*[，。、；！？]+|[^ ]+")


@dataclass(frozen=True)
class Cell:
    """Text between two breaks, tabs, bars or runs of spaces."""

    gap: str  # before it
    text: str
    opens_line: bool
    closes_line: bool


def keep_layout(text: str, mask: Mask, translate: Callable[[str], str], same_lines: bool = False) -> str:
    """A wrapped sentence gets lines of the same width again, or with `same_lines` as many lines."""
    cells = list(_cells(text, mask(text)))
    written = []
    for run in split_when(cells, lambda before, after: not _may_go_on(before, after)):
        for lines in _sentences(run):
            whole = lines[0].text
            for line in lines[1:]:
                whole += " " * (not UNSPACED_CHARACTER.match(line.text) or whole[-1].isascii()) + line.text
            new = translate(whole) if whole else ""
            if len(lines) > 1:
                masked, width = mask(new), max(len(line.text) for line in lines)
                new = lines[1].gap.join(_spread(new, masked, len(lines)) if same_lines else _wrap(new, masked, width))
            written += [lines[0].gap, new]
    return "".join(written)


def _cells(text: str, masked: str) -> Iterator[Cell]:
    """The first and the last may be empty."""
    gap, place, indented = "", 0, False
    for space in _SPACE.finditer(masked):
        start, end = space.span()
        broken = start == 0 or bool(re.search(r"[\r\n\f\v\x85\u2028\u2029]", space[0]))
        if space["bullet"] and not broken:
            end = space.start("bullet")
        # In running text, two spaces are a typist's habit or slip.
        before = masked[start - 1]
        column = end - start > 2 or (end - start == 2 and (before == ":" or (indented and before not in ".!?")))
        if broken or column or end == len(text) or re.search(r"[\t|]", space[0]):
            yield Cell(gap, text[place:start], "\n" in gap or place == len(gap), broken or end == len(text))
            gap, place = text[start:end], end
            indented = gap.endswith(" ") or text.startswith("-", end) if broken else indented
    yield Cell(gap, text[place:], "\n" in gap or place == len(gap), True)


def _may_go_on(before: Cell, after: Cell) -> bool:
    if not (before.text and after.text and _ONE_BREAK.fullmatch(after.gap)) or _ENDS.search(before.text[-8:]):
        return False
    if after.text.startswith("<") and before.text.endswith(">"):
        return False
    if _LABEL.match(after.text) and (_LABEL.match(before.text) or not _UNFINISHED.search(before.text[-8:])):
        return False
    if after.gap.endswith("\n"):
        return before.opens_line
    heading = before.opens_line and (before.text.startswith("-") or (before.gap[-1:] == " " and " " not in before.text))
    return after.closes_line and not heading


def _sentences(run: Sequence[Cell]) -> Iterator[list[Cell]]:
    """Lines that end in no stop may be one wrapped sentence, or items of a list."""
    width, stopped = max(len(cell.text) for cell in run), bool(_ENDS.search(run[-1].text[-8:]))
    capital = run[0].text[:1].isupper()
    wrapped = width >= WRAPPED_WIDTH or any(cell.text[0].islower() for cell in run[1:])

    def goes_on(before: Cell, after: Cell) -> bool:
        first = after.text.split()[0]
        full = len(before.text) + 1 + len(first) > 0.8 * width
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


def _spread(text: str, masked: str, lines: int) -> Iterator[str]:
    shares = filter(None, map(list, divide(lines, _WORD.finditer(masked))))
    return (text[words[0].start() : words[-1].end()] for words in shares)


def _wrap(text: str, masked: str, width: int) -> Iterator[str]:
    start = end = 0
    for word in _WORD.finditer(masked):
        if word.end() - start > width and end > start:
            yield text[start:end]
            start = word.start()
        end = word.end()
    yield text[start:]
