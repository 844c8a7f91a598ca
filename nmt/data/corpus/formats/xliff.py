"""Reads XLIFF 1.2 and 2.0, the format in which translation tools exchange work. Only finished translations count."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from nmt.base.text import Pair
from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.inline_codes import texts_of
from nmt.data.corpus.formats.po_folders import languages_in
from nmt.data.corpus.formats.xml_stream import XML_LANG, Unit, read_units
from nmt.data.corpus.language_labels import side_distance
from nmt.data.corpus.reader_interface import Part, Reading, Unrelated

# The attributes that name the source's and the target's language: of a `file` in version 1, of the root in version 2.
SOURCE_TAG, TARGET_TAG = {1: "source-language", 2: "srcLang"}, {1: "target-language", 2: "trgLang"}
# What marks our own translations for review: on the target in version 1, on the segment in version 2.
REVIEW = {1: {"state": "needs-review-translation"}, 2: {"state": "translated", "subState": "nmt:needs-review"}}
UNTRANSLATED = ("new", "initial", "needs-translation")
STUB = "__"  # Symfony writes a new target as its source after this


def is_translatable(context: Mapping[str, str]) -> bool:
    """Tells whether a unit is meant to be translated.

    `context` holds its attributes, and those of the elements around it.
    """
    return context.get("translate") != "no" and context.get("restype") != "x-gettext-domain-header"


def awaits_review(state: Mapping[str, str]) -> bool:
    """Tells whether these attributes of a target or a segment mark a machine's work, which may be replaced."""
    return any(marks.items() <= state.items() for marks in REVIEW.values())


def is_finished(state: Mapping[str, str]) -> bool:
    """Tells whether these attributes mark a finished translation.

    Any other target is a copy of the source or a guess, like a fuzzy entry of a PO file.
    """
    guessed = "state" not in state and state.get("state-qualifier", "").endswith(("-suggestion", "-mt", "fuzzy-match"))
    return not (guessed or awaits_review(state) or state.get("state", "").startswith((*UNTRANSLATED, "needs-")))


def read_xliff(document: Document, reading: Reading) -> list[Part]:
    """Returns the pairs of an XLIFF file.

    One that translates in the opposite direction is read with its sides swapped.
    """
    languages = reading.languages
    named = next((in_path.tag for in_path in languages_in(document.path, languages)), None)

    def tags(unit: Unit) -> Pair:
        """Returns the languages of a unit's source and target, guessing those that the file does not state."""
        source, target = (unit.context.get(tag[1]) or unit.context.get(tag[2]) for tag in (SOURCE_TAG, TARGET_TAG))
        source = source or languages.source
        if not target and (element := unit.element.find("target")) is not None:
            target = element.get(XML_LANG)
        other = languages.target if side_distance(source, "target", languages) is None else languages.source
        return source, target or named or other

    def fits(source: str, target: str) -> bool:
        return None not in (side_distance(source, "source", languages), side_distance(target, "target", languages))

    def units() -> Iterator[tuple[Pair, Unit]]:
        return ((tags(unit), unit) for unit in read_units(document, "trans-unit", "unit"))

    def rows() -> Iterator[Pair]:
        for (source, target), unit in units():
            if fits(source, target):
                yield from _pairs(unit)
            elif fits(target, source):
                yield from ((translation, original) for original, translation in _pairs(unit))

    seen: dict[str, None] = {}
    for (source, target), _ in units():
        if fits(source, target):
            return [Part(document.label, f"source ({source}) → target ({target})", rows, (document.path,))]
        if fits(target, source):
            return [Part(document.label, f"target ({target}) → source ({source})", rows, (document.path,))]
        seen[f"{source} into {target}"] = None
    raise Unrelated(f"it translates {', '.join(list(seen)[:10]) or 'nothing'}")


def _pairs(unit: Unit) -> Iterator[Pair]:
    """Yields a pair for each segment of a unit. An unfinished translation is blank."""
    element = unit.element
    if not is_translatable(unit.context):
        return
    for segment in element.findall("segment") if element.tag == "unit" else [element]:
        target = segment.find("target")
        if target is not None and not is_finished(target.attrib | segment.attrib):
            target = None
        sources, targets = _marked(segment.find("seg-source")), _marked(target)
        if sources and targets:
            yield from (_pair(source, targets.get(name)) for name, source in sources.items())
        else:
            yield _pair(segment.find("source"), target)


def _pair(*sides: Element | None) -> Pair:
    source, target = texts_of([[] if side is None else [side] for side in sides])
    return source, "" if target == STUB + source else target


def _marked(element: Element | None) -> dict[str | None, Element]:
    """Returns the sentences of a source or a target by their ids, as version 1.2 marks them."""
    marks = [] if element is None else element.iter("mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}
