"""A PO string, wrapped as gettext wraps it: at 79 columns, where Unicode's annex 14 lets a line break."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache

import regex

from nmt.data.corpus.formats.po_syntax import ESCAPES

WIDTH = 77  # between the quotes
_CLASSES = "OP CL CP QU GL NS CJ EX SY IS PR PO NU HL ID H2 H3 EB EM RI IN HY BA BB B2 WJ ZW SP CM ZWJ"
_CLASS = regex.compile("|".join(rf"(?P<{name}>\p{{Line_Break={name}}})" for name in _CLASSES.split()))
_ALIKE = {"CJ": "NS", "H2": "ID", "H3": "ID", "EB": "ID", "EM": "CM", "RI": "ID", "ZWJ": "CM"}
# The classes of two characters that stay on one line: even with spaces between them, and only without.
_NEVER_PARTED = re.compile(r".. (CL|CP|EX|IS|SY|WJ)|O[PW] ..|QU O[PW]|CL NS|B2 B2")
_NOT_PARTED = re.compile(
    r"(QU|GL|WJ|BB) ..|.. (QU|NS|IN|HY|BA)|(?!HY|BA).. GL|(AL|HL|NU) (AL|HL|NU|OP|PR|PO)|(PR|PO) (AL|HL|NU|OP|OW)"
    r"|(CL|CP) (PR|PO)|CP (AL|HL|NU)|(HY|IS|SY) NU|SY HL|PR ID|ID PO"
)
_PERCENT = re.compile(r"%(?:\d+\$|\([^()]*\))?[-+ #0'I]*[\d*$]*(?:\.[\d*$]*)?[hlLqjzt]*[A-Za-z%@]")
_BRACES = re.compile(r"\{\{|\{[^{}]*\}")
_DIRECTIVES = {
    **{f"{name}-format": _PERCENT for name in ("c", "objc", "python", "php", "perl", "javascript", "ruby", "awk")},
    **{f"{name}-format": _PERCENT for name in ("java-printf", "lua", "tcl", "gcc-internal", "object-pascal")},
    **{f"{name}-format": _BRACES for name in ("java", "csharp", "perl-brace")},
}


def quote(key: str, value: str, newline: str, flags: Collection[str] = ()) -> str:
    """A text of several lines starts below its keyword."""
    lines = wrap(value, flags)
    if len(lines) > 1 or len(wrap(value, flags, column=len(key) + 1)) > 1:
        lines.insert(0, '""')
    return f"{key} " + newline.join(lines or ['""'])


def wrap(value: str, flags: Collection[str] = (), column: int = 0) -> list[str]:
    """Each line, escaped and in quotes."""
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
    """Escaped, and cut wherever a line may end."""
    found = directives.finditer(paragraph) if directives else ()
    joined = {place for match in found for place in range(match.start() + 1, match.end())}
    piece, last, spaced = "", "", False
    for place, character in enumerate(paragraph):
        written, kind = character.translate(ESCAPES), _class_of(character.translate(ESCAPES)[0])
        if kind == "SP" or (kind == "CM" and last and not spaced):
            piece, spaced = piece + written, spaced or kind == "SP"
            continue
        pair = f"{last} {kind}"
        parts = last == "ZW" or not (_NEVER_PARTED.fullmatch(pair) or (not spaced and _NOT_PARTED.fullmatch(pair)))
        if parts and last and kind != "ZW" and character != "\n" and place not in joined:
            yield piece
            piece = ""
        piece, last, spaced = piece + written, _class_of(written[-1]).replace("CM", "ID"), False
    yield piece


@cache
def _class_of(character: str) -> str:
    """`OW` stands for a wide opening bracket."""
    name = match.lastgroup if (match := _CLASS.match(character)) else "AL"
    return "OW" if name == "OP" and unicodedata.east_asian_width(character) in "FWH" else _ALIKE.get(name, name)


def _width(text: str) -> int:
    shown = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf", "Cc"))
    return sum(1 + (unicodedata.east_asian_width(each) in ("F", "W")) for each in shown)
