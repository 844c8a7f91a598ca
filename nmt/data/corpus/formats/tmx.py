"""Reads TMX, the exchange format of translation memories. Each unit has a *variant* of one text in each language."""

from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from nmt.base.languages import nearest
from nmt.base.text import Languages, Row
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.inline_codes import texts_of
from nmt.data.corpus.formats.xml_stream import XML_LANG, read_units
from nmt.data.corpus.language_labels import ROLES, side_distance
from nmt.data.corpus.reader_interface import Part, Reading


def read_tmx(document: Document, reading: Reading) -> list[Part]:
    """Returns the pairs of a TMX file.

    Several variants in the target language are several references. Of several in the source language, the first counts.
    """
    languages = reading.languages
    seen: dict[str, None] = {}
    for tags, _ in _units(document):
        sources, targets = _sides(tags, languages)
        if sources and targets:
            break
        seen |= dict.fromkeys(tags)
    else:
        raise NmtError(
            f"{document.label} has no unit with both {languages.source} and {languages.target}. "
            f"It has: {', '.join(list(seen)[:30]) or 'nothing'}."
        )

    def rows() -> Iterator[Row]:
        for tags, segments in _units(document):
            sources, targets = ([segments[index] for index in indices] or [[]] for indices in _sides(tags, languages))
            source, *translations = texts_of([sources[0], *targets])
            yield source, *dict.fromkeys(translations)

    columns = f"variants {tags[sources[0]]} → {', '.join(dict.fromkeys(tags[index] for index in targets))}"
    return [Part(document.label, columns, rows, (document.path,))]


def _units(document: Document) -> Iterator[tuple[tuple[str, ...], list[list[Element]]]]:
    """Yields the language tags of each unit's variants, and the segments of each variant."""
    for unit in read_units(document, "tu"):
        variants = unit.element.findall("tuv")
        tags = tuple(variant.get(XML_LANG) or variant.get("lang", "") for variant in variants)
        yield tags, [variant.findall("seg") for variant in variants]


@lru_cache(maxsize=256)
def _sides(tags: tuple[str, ...], languages: Languages) -> list[list[int]]:
    """Returns the indices of the variants that are closest to the source language, and those for the target."""
    return [nearest({index: side_distance(tag, side, languages) for index, tag in enumerate(tags)}) for side in ROLES]
