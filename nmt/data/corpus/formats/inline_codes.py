"""The text of TMX and XLIFF segments, in which inline codes are numbered placeholders: `{1}`, or `<2>` and `</2>`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple
from xml.etree.ElementTree import Element

from nmt.base.languages import UNSPACED

LONE, OPENING, CLOSING = "{{{}}}", "<{}>", "</{}>"
# These hold the original file's code, or point to it.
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
    form: str
    name: Name  # the same in a translation, and for both halves of a pair


def texts_of(sides: Sequence[Sequence[Element]]) -> list[str]:
    """A source and its translations, each from its elements. One with nothing but codes is blank.

    A code that some of them lack is left out with its other half, or a model would learn to drop and invent them.
    """
    pieces = [[piece for element in side for piece in (" ", *_Segment().pieces(element))][1:] for side in sides]
    words = ["".join(piece for piece in side if isinstance(piece, str)) for side in pieces]
    codes = [[piece for piece in side if isinstance(piece, Code)] for side in pieces]
    if not any(codes):
        return words
    filled = [each for each, text in zip(codes, words, strict=True) if text.strip()] or codes
    shared = set(filled[0]).intersection(*filled)
    shared -= {Code(form, code.name) for code in set().union(*filled) - shared for form in (OPENING, CLOSING)}
    taken = set(re.findall(r"[{<](\d+)[>}]", " ".join(words)))
    free = (number for number in count(1) if str(number) not in taken)
    numbers = dict(zip(dict.fromkeys(code.name for code in filled[0] if code in shared), free, strict=False))
    spelled = {code: code.form.format(numbers[code.name]) for code in shared}
    return [_join(side, spelled) if text.strip() else "" for side, text in zip(pieces, words, strict=True)]


def _join(pieces: Sequence[str | Code], spelled: dict[Code, str]) -> str:
    """A lone code that is left out still parts two words."""
    parts = (each if isinstance(each, str) else spelled.get(each, GAP * (each.form == LONE)) for each in pieces)
    text, *rest = "".join(parts).split(GAP)
    for part in rest:
        text += f" {part}" if WORD_END.match(text[-1:]) and WORD_START.match(part) else part
    return text


class _Segment:
    def __init__(self) -> None:
        self._seen = Counter[str]()
        self._opened: dict[str, Name] = {}

    def pieces(self, element: Element) -> Iterator[str | Code]:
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
    kind = " ".join(code.get(name, "") for name in ("type", "ctype", "subType"))
    return bool(
        BREAK_TYPE.search(kind) or BREAK_CODE.search(code.text or code.get("equiv-text") or code.get("equiv", ""))
    )
