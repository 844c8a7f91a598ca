"""Extracts the text of TMX and XLIFF segments, turning their inline codes into numbered placeholders.

An inline code stands for formatting of the original document. A lone one becomes `{1}`, and a pair `<2>` and `</2>`. So
`Press <g id="b">OK</g>` is read as `Press <1>OK</1>`, and the same code gets the same number in the translation.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple
from xml.etree.ElementTree import Element

from nmt.base.languages import UNSPACED

LONE, OPENING, CLOSING = "{{{}}}", "<{}>", "</{}>"
# The form of the placeholder for each element that holds the original file's code, or points to it.
FORMS = (
    dict.fromkeys(("ph", "x", "ut", "it"), LONE)
    | dict.fromkeys(("bpt", "bx", "sc"), OPENING)
    | dict.fromkeys(("ept", "ex", "ec"), CLOSING)
)
WRAPPERS = ("g", "pc")  # a pair of codes around text. Other inline elements only annotate theirs.
BREAK_TYPE = re.compile(r"\b(lb|pb|cb|br|tab|break|newline)\b", re.IGNORECASE)
BREAK_CODE = re.compile(r"</?(br|p|li|div|td)\b|\\(n|t|par|line|tab)\b|^\s+$", re.IGNORECASE)
WORD_START = re.compile(rf"[^\W_{UNSPACED}]")
WORD_END = re.compile(rf"{WORD_START.pattern}|[.,:;!?]")
GAP = "\0"  # where a lone code was left out; XML cannot hold this character
TAG = re.compile(r"</?\d+>")

Name = tuple[str, int]  # a code's id or else its content, and how many before it had the same


class Code(NamedTuple):
    """One inline code of a segment."""

    form: str
    name: Name  # the same in a translation, and for both halves of a pair


def texts_of(sides: Sequence[Sequence[Element]]) -> list[str]:
    """Returns the texts of a source and its translations, given the elements of each. One with only codes is blank.

    A code that some of them lack is left out with its other half, or a model would learn to drop and invent codes.
    """
    # The elements of one side are joined by spaces.
    pieces = [[piece for element in side for piece in (" ", *_Segment().pieces(element))][1:] for side in sides]
    plain_texts = ["".join(piece for piece in side if isinstance(piece, str)) for side in pieces]
    codes = [[piece for piece in side if isinstance(piece, Code)] for side in pieces]
    if not any(codes):
        return plain_texts

    # A blank side has no say in which codes are shared.
    codes = [side for side, text in zip(codes, plain_texts, strict=True) if text.strip()] or codes
    shared = set(codes[0]).intersection(*codes)
    unshared = set().union(*codes) - shared
    shared -= {Code(form, code.name) for code in unshared for form in (OPENING, CLOSING)}

    # Codes are numbered in the source's order, skipping the numbers that the text has in placeholders of its own.
    taken = set(re.findall(r"[{<](\d+)[>}]", " ".join(plain_texts)))
    free_numbers = (number for number in count(1) if str(number) not in taken)
    names = dict.fromkeys(code.name for code in codes[0] if code in shared)
    numbers = dict(zip(names, free_numbers, strict=False))
    placeholders = {code: code.form.format(numbers[code.name]) for code in shared}
    return [_join(side, placeholders) if text.strip() else "" for side, text in zip(pieces, plain_texts, strict=True)]


def _join(pieces: Sequence[str | Code], placeholders: dict[Code, str]) -> str:
    """Joins text and placeholders. A lone code that has no placeholder leaves a space, if it stood between words."""

    def spelled(piece: str | Code) -> str:
        if isinstance(piece, str):
            return piece
        return placeholders.get(piece, GAP if piece.form == LONE else "")

    text, *rest = "".join(map(spelled, pieces)).split(GAP)
    for part in rest:
        text += f" {part}" if WORD_END.match(text[-1:]) and WORD_START.match(part) else part
    return text


class _Segment:
    """Takes one segment apart, and matches the closing codes in it to the opening ones."""

    def __init__(self) -> None:
        self._seen = Counter[str]()
        self._opened: dict[str, Name] = {}

    def pieces(self, element: Element) -> Iterator[str | Code]:
        """Yields the texts and the codes inside an element, in order."""
        yield element.text or ""
        for child in element:
            if child.tag in WRAPPERS:
                name = self._name(child)
                yield from (Code(OPENING, name), *self.pieces(child), Code(CLOSING, name))
            elif child.tag == "cp" or (child.tag in FORMS and _is_break(child)):  # cp spells a control character
                yield " "
            elif child.tag in FORMS:
                yield self._code(child)
            else:
                yield from self.pieces(child)
            yield child.tail or ""

    def _code(self, element: Element) -> Code:
        """Returns the code that an element stands for. A closing code that nothing opened counts as a lone one."""
        form, pair = FORMS[element.tag], next(filter(None, map(element.get, ("rid", "startRef", "i", "id"))), "")
        if form == CLOSING:
            return Code(form, self._opened.pop(pair)) if pair in self._opened else Code(LONE, self._name(element))
        name = self._name(element)
        if form == OPENING:
            self._opened[pair] = name
        return Code(form, name)

    def _name(self, element: Element) -> Name:
        label = element.get("id") or element.get("x") or (element.text or "" if element.tag in FORMS else "")
        self._seen[label] += 1
        return label, self._seen[label] - 1


def _is_break(code: Element) -> bool:
    """Tells whether a code stands for a line break or a tab, which is read as a space."""
    kind = " ".join(code.get(name, "") for name in ("type", "ctype", "subType"))
    return bool(
        BREAK_TYPE.search(kind) or BREAK_CODE.search(code.text or code.get("equiv-text") or code.get("equiv", ""))
    )
