"""TMX translation memories, streamed. No DTD is fetched and no entity is expanded."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from nmt.base.errors import NmtError
from nmt.base.text import Languages, Pair
from nmt.corpus.archives import Document
from nmt.corpus.labels import pick_sides

MAX_DEPTH = 100
MAX_UNIT_CHARACTERS = 2_000_000
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class Units(TreeBuilder):
    """Builds the tree, handing over each translation unit as it closes and then forgetting it."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self.label = label
        self.open: list[Element] = []
        self.closed: list[Element] = []

    def start(self, tag: str, attrs: dict[str, str]) -> Element:
        if len(self.open) >= MAX_DEPTH:
            raise NmtError(f"{self.label}: elements are nested deeper than the limit of {MAX_DEPTH}.")
        self.open.append(super().start(tag.rpartition("}")[2], attrs))
        return self.open[-1]

    def end(self, tag: str) -> Element:
        element = super().end(self.open.pop().tag)
        if element.tag == "tu" and self.open:
            self.closed.append(element)
            self.open[-1].clear()
        return element


def read_tmx(document: Document, languages: Languages) -> Iterator[Pair]:
    return pick_sides(_records(document), languages, document.label)


def _records(document: Document) -> Iterator[list[tuple[str, str]]]:
    units = Units(document.label)
    parser = DefusedXMLParser(target=units)
    pending = 0
    try:
        for chunk in document.chunks():
            parser.feed(chunk)
            pending = 0 if units.closed else pending + len(chunk)
            if pending > MAX_UNIT_CHARACTERS:
                raise NmtError(
                    f"{document.label}: "
                    f"a translation unit is longer than the limit of {MAX_UNIT_CHARACTERS:,} characters."
                )
            yield from map(_variants, units.closed)
            units.closed.clear()
        parser.close()
        yield from map(_variants, units.closed)
    except DefusedXmlException:
        raise NmtError(
            f"{document.label} declares XML entities, which are not read. Write their text in place."
        ) from None
    except ParseError as error:
        raise NmtError(f"{document.label} is not well-formed XML: {error}") from None


def _variants(unit: Element) -> list[tuple[str, str]]:
    """Inline codes (`ph`, `bpt`) give their content, which is the markup of the original text."""
    return [
        (
            variant.get(XML_LANG) or variant.get("lang", ""),
            "".join(text for segment in variant.findall("seg") for text in segment.itertext()),
        )
        for variant in unit.findall("tuv")
    ]
