"""What TMX and XLIFF share: XML streamed unit by unit, and inline codes. Nothing is fetched and no entity expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from nmt.base.languages import UNSPACED
from nmt.console.errors import NmtError
from nmt.corpus.archives import Document

MAX_DEPTH = 100
MAX_UNIT_CHARACTERS = 2_000_000
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

# These hold the original file's formatting, or point to it. Other inline elements hold text.
PAIRED_CODES = ("bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em", "sub")
LONE_CODES = ("ph", "x", "ut")
BREAK_TYPE = re.compile(r"\b(lb|pb|cb|br|tab|break|newline)\b", re.IGNORECASE)
BREAK_CODE = re.compile(r"</?(br|p|li|div|td)\b|\\(n|t|par|line|tab)\b|^\s+$", re.IGNORECASE)
WORD_START = re.compile(rf"[^\W_{UNSPACED}]")
WORD_END = re.compile(rf"{WORD_START.pattern}|[.,:;!?]")
GAP = "\0"  # where a lone code stood; XML cannot hold this character


class Unit(NamedTuple):
    element: Element
    context: dict[str, str]  # its attributes and those of the elements around it; the innermost wins


class _Units(TreeBuilder):
    """Builds the tree without namespaces, handing over each unit as it closes and then forgetting it."""

    def __init__(self, label: str, tags: tuple[str, ...]) -> None:
        super().__init__()
        self.label, self.tags = label, tags
        self.open: list[Element] = []
        self.closed: list[Unit] = []

    def start(self, tag: str, attrs: dict[str, str]) -> Element:
        if len(self.open) >= MAX_DEPTH:
            raise NmtError(f"{self.label}: elements are nested deeper than the limit of {MAX_DEPTH}.")
        self.open.append(super().start(tag.rpartition("}")[2], attrs))
        return self.open[-1]

    def data(self, data: str) -> None:
        if not self.in_attachment:
            super().data(data)

    def end(self, tag: str) -> Element:
        element = super().end(self.open[-1].tag)
        if element.tag in self.tags and len(self.open) > 1:
            self.closed.append(Unit(element, {name: value for each in self.open for name, value in each.items()}))
            del self.open[-2][:]
        self.open.pop()
        return element

    @property
    def in_attachment(self) -> bool:
        """XLIFF may carry the whole original document."""
        return bool(self.open) and self.open[-1].tag in ("internal-file", "skeleton")


def read_units(document: Document, *tags: str) -> Iterator[Unit]:
    units = _Units(document.label, tags)
    parser = DefusedXMLParser(target=units)
    pending = 0
    try:
        for chunk in document.as_declared().chunks():
            parser.feed(chunk)
            pending = 0 if units.closed or units.in_attachment else pending + len(chunk)
            if pending > MAX_UNIT_CHARACTERS:
                raise NmtError(
                    f"{document.label}: "
                    f"a translation unit is longer than the limit of {MAX_UNIT_CHARACTERS:,} characters."
                )
            yield from units.closed
            units.closed.clear()
        parser.close()
        yield from units.closed
    except DefusedXmlException:
        raise NmtError(
            f"{document.label} declares XML entities, which are not read. Write their text in place."
        ) from None
    except ParseError as error:
        raise NmtError(f"{document.label} is not well-formed XML: {error}") from None


def plain_text(element: Element | None) -> str:
    """The words of a segment without its codes. A break is a space, and so is a lone code that parts two words."""
    if element is None:
        return ""
    text, *rest = "".join(_pieces(element)).split(GAP)
    for piece in rest:
        text += f" {piece}" if WORD_END.match(text[-1:]) and WORD_START.match(piece) else piece
    return text


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag == "cp":  # a control character, spelled out
            yield " "
        elif child.tag not in (*PAIRED_CODES, *LONE_CODES):
            yield from _pieces(child)
        elif _is_break(child):
            yield " "
        elif child.tag in LONE_CODES:
            yield GAP
        yield child.tail or ""


def _is_break(code: Element) -> bool:
    kind = " ".join(code.get(name, "") for name in ("type", "ctype", "subType"))
    return bool(
        BREAK_TYPE.search(kind) or BREAK_CODE.search(code.text or code.get("equiv-text") or code.get("equiv", ""))
    )
