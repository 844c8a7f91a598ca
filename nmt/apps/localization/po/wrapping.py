"""Wraps a PO string exactly as gettext does, so that its tools find nothing to rewrap.

Lines have at most 79 columns, and break where Unicode's annex 14 allows. That gives each character a class, such as
AL for a letter, NU for a digit or OP for an opening bracket, and says between which classes a line may not break.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache

import regex

from nmt.data.corpus.formats.po_syntax import ESCAPES

WIDTH = 77  # between the quotes
# The classes that the rules below tell apart. Any other counts as AL.
_CLASSES = "OP CL CP QU GL NS CJ EX SY IS PR PO NU HL ID H2 H3 EB EM RI IN HY BA BB B2 WJ ZW SP CM ZWJ"
_CLASS = regex.compile("|".join(rf"(?P<{name}>\p{{Line_Break={name}}})" for name in _CLASSES.split()))
# Classes that break as another does.
_ALIKE = {"CJ": "NS", "H2": "ID", "H3": "ID", "EB": "ID", "EM": "CM", "RI": "ID", "ZWJ": "CM"}
# The next two patterns match the classes of two neighbours, such as `AL CP` for `a)`. `..` is any class.
# These pairs stay on one line even with spaces between them.
_NEVER_PARTED = re.compile(r".. (CL|CP|EX|IS|SY|WJ)|O[PW] ..|QU O[PW]|CL NS|B2 B2")
# These pairs stay on one line if no space is between them.
_NOT_PARTED = re.compile(
    r"(QU|GL|WJ|BB) ..|.. (QU|NS|IN|HY|BA)|(?!HY|BA).. GL|(AL|HL|NU) (AL|HL|NU|OP|PR|PO)|(PR|PO) (AL|HL|NU|OP|OW)"
    r"|(CL|CP) (PR|PO)|CP (AL|HL|NU)|(HY|IS|SY) NU|SY HL|PR ID|ID PO"
)
# No line breaks inside a directive, such as `%-5d` or `{0}`.
_PERCENT = re.compile(r"%(?:\d+\$|\([^()]*\))?[-+ #0'I]*[\d*$]*(?:\.[\d*$]*)?[hlLqjzt]*[A-Za-z%@]")
_BRACES = re.compile(r"\{\{|\{[^{}]*\}")
_DIRECTIVES = {
    **{f"{name}-format": _PERCENT for name in ("c", "objc", "python", "php", "perl", "javascript", "ruby", "awk")},
    **{f"{name}-format": _PERCENT for name in ("java-printf", "lua", "tcl", "gcc-internal", "object-pascal")},
    **{f"{name}-format": _BRACES for name in ("java", "csharp", "perl-brace")},
}


def quote(key: str, value: str, newline: str, flags: Collection[str] = ()) -> str:
    """Returns a keyword with its quoted value, such as `msgstr "Datei"`. A longer value starts on the next line."""
    lines = wrap(value, flags)
    if len(lines) > 1 or len(wrap(value, flags, column=len(key) + 1)) > 1:
        lines.insert(0, '""')
    return f"{key} " + newline.join(lines or ['""'])


def wrap(value: str, flags: Collection[str] = (), column: int = 0) -> list[str]:
    """Returns the lines of a value, each escaped and in quotes. The first line starts at `column`."""
    directives = next((pattern for flag, pattern in _DIRECTIVES.items() if flag in flags), None)
    lines = []
    for paragraph in re.findall(r"[^\n]*\n|[^\n]+", value):
        line = ""
        for piece in [paragraph.translate(ESCAPES)] if "no-wrap" in flags else _pieces(paragraph, directives):
            if line and column + _width(piece) > WIDTH:
                lines.append(line)
                line, column = "", 0
            line, column = line + piece, column + _width(piece)
        lines.append(line)
        column = 0
    return [f'"{line}"' for line in lines]


def _pieces(paragraph: str, directives: re.Pattern[str] | None) -> Iterator[str]:
    """Yields the paragraph, escaped, in the smallest pieces after which a line may end."""
    found = directives.finditer(paragraph) if directives else ()
    in_directive = {place for match in found for place in range(match.start() + 1, match.end())}
    piece = ""
    last_class = ""  # of the last character that is no space
    spaced = False  # whether spaces have come since
    for place, character in enumerate(paragraph):
        written = character.translate(ESCAPES)
        own_class = _class_of(written[0])
        if own_class == "SP" or (own_class == "CM" and last_class and not spaced):  # these cling to what is before
            piece += written
            spaced = spaced or own_class == "SP"
            continue
        if character != "\n" and place not in in_directive and _may_break(last_class, own_class, spaced):
            yield piece
            piece = ""
        piece += written
        last_class, spaced = _class_of(written[-1]).replace("CM", "ID"), False
    yield piece


def _may_break(before: str, after: str, spaced: bool) -> bool:
    """Tells whether a line may break between characters of these two classes. ZW is the zero-width space."""
    if not before or after == "ZW":
        return False
    if before == "ZW":
        return True
    pair = f"{before} {after}"
    return not (_NEVER_PARTED.fullmatch(pair) or (not spaced and _NOT_PARTED.fullmatch(pair)))


@cache
def _class_of(character: str) -> str:
    """Returns a character's class for line breaking. `OW` is our own name for a wide opening bracket."""
    match = _CLASS.match(character)
    name = match.lastgroup if match else "AL"
    return "OW" if name == "OP" and unicodedata.east_asian_width(character) in "FWH" else _ALIKE.get(name, name)


def _width(text: str) -> int:
    """Returns the columns that a text takes: none for a combining or control character, and two for a wide one."""
    shown = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf", "Cc"))
    return sum(2 if unicodedata.east_asian_width(character) in ("F", "W") else 1 for character in shown)
