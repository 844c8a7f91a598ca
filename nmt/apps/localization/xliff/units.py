"""Reads what an XLIFF unit says of itself: its state, its notes and its limits of length."""

import re
from collections.abc import Iterator, Sequence

from nmt.apps.localization.catalogue import Status, limit_in
from nmt.apps.localization.xliff.editing import MARKER, XliffText, XliffUnit, plain_text
from nmt.data.corpus.formats.xliff import STUB, UNTRANSLATED, is_finished, is_translatable
from nmt.data.corpus.formats.xml_syntax import Element

SETTLED = ("final", "signed-off")  # the states of a translation that a person has approved
_WIDTH_UNITS = ("char", "glyph", "col", "byte", "pixel")  # a width of n in any of these holds at most n characters
# Characters that XML does not allow, even escaped
_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def text_of(file: XliffText, segment: Element, side: str) -> str:
    """Returns the text of a segment's "source" or "target", with markers for its inline elements."""
    return "".join(file.flatten(element, {}) for element in segment.children(side))


def segments_of(file: XliffText) -> Iterator[tuple[XliffUnit, Element]]:
    """Yields the segments that have text to translate, each with its unit."""
    for unit in file.units.values():
        if not is_translatable(unit.context):
            continue
        for segment in unit.segments:
            if text_of(file, segment, "source").strip():
                yield unit, segment


def state_of(segment: Element) -> dict[str, str]:
    """Returns the attributes that give a segment's state. Version 1 has them on the target, 2 on the segment."""
    return next((target.attributes for target in segment.children("target")), {}) | segment.attributes


def is_settled(segment: Element) -> bool:
    """Tells whether a person has approved the segment."""
    state = state_of(segment)
    return state.get("approved") == "yes" or state.get("state") in SETTLED


def status_of(file: XliffText, segment: Element) -> Status:
    """Tells whether a segment is empty, awaits review or is translated. A tool's copy of the source is empty."""
    source, target = text_of(file, segment, "source"), text_of(file, segment, "target")
    if MARKER.sub("", source).strip():  # then a target that holds only inline elements is empty
        source, target = MARKER.sub("", source).strip(), MARKER.sub("", target).strip()
    state = state_of(segment)
    new = state.get("state", "initial" if file.version == 2 else "") in UNTRANSLATED
    if target in ("", STUB + source) or (new and target == source):
        return Status.EMPTY
    return Status.TRANSLATED if is_settled(segment) or is_finished(state) else Status.UNREVIEWED


def notes_of(element: Element) -> Iterator[str]:
    """Yields the texts of a unit's notes, without those that only say where the program uses it."""
    for child in element.children():
        if child.name == "notes":
            yield from notes_of(child)
        elif child.name == "note" and child.attributes.get("category") != "location":
            yield plain_text(child)


def limits_of(unit: XliffUnit, notes: list[str], texts: Sequence[str]) -> list[int | None]:
    """Returns the limit of length for each text. The sentences of a unit share its limit by their lengths."""
    limit = _limit(unit, notes)
    if limit is None or len(texts) == len(unit.segments) == 1:
        return [limit for _ in texts]
    whole = sum(len(plain_text(source)) for segment in unit.segments for source in segment.children("source"))
    return [limit * len(MARKER.sub("", text)) // max(whole, 1) for text in texts]


def _limit(unit: XliffUnit, notes: list[str]) -> int | None:
    """Returns the lowest limit in characters that the unit's attributes or notes set, if they set any."""
    attributes = {name.rpartition(":")[2]: value for name, value in unit.context.items()}  # without their prefixes
    stated = [attributes.get("maxbytes", ""), attributes.get("sizeRestriction", "").rpartition(",")[2]]
    if attributes.get("size-unit", "pixel") in _WIDTH_UNITS:
        stated.append(attributes.get("maxwidth", ""))
    limits = [int(limit) for limit in stated if limit.isdecimal()]
    return min(filter(None, [*limits, limit_in(attributes.get("weblate-flags", ""), *notes)]), default=None)


def fault_in(unit: XliffUnit, sources: Sequence[str], translations: Sequence[str]) -> str:
    """Returns why the unit cannot hold these translations, or "" if it can."""
    source, text = "".join(sources), "".join(translations)
    limit = unit.context.get("maxwidth" if unit.context.get("size-unit") == "byte" else "maxbytes", "")
    if _NOT_XML.search(text) or sorted(MARKER.findall(source)) != sorted(MARKER.findall(text)):
        return "its XML would break"
    if limit.isdecimal() and len(MARKER.sub("", text).encode()) > int(limit):
        return f"it is over its limit of {limit} bytes"
    return ""
