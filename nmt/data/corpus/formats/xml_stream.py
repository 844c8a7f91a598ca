"""Streams the translation units of a TMX or XLIFF file, so that a large file need not fit into memory.

A file cannot make it fetch anything or expand an entity.
"""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document

MAX_DEPTH = 100
MAX_UNIT_CHARACTERS = 2_000_000
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class Unit(NamedTuple):
    """One translation unit: the element that holds a text and its translations."""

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
            self.closed.append(
                Unit(element, {name: value for ancestor in self.open for name, value in ancestor.items()})
            )
            del self.open[-2][:]
        self.open.pop()
        return element

    @property
    def in_attachment(self) -> bool:
        """Whether the parser is inside a copy of the original document, which XLIFF may carry and we skip."""
        return bool(self.open) and self.open[-1].tag in ("internal-file", "skeleton")


def read_units(document: Document, *tags: str) -> Iterator[Unit]:
    """Yields each element with one of these tags, as soon as it has been read."""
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
