"""What an XLIFF unit says of itself: its state, its notes and its limits."""

import re
from collections.abc import Iterator, Sequence

from nmt.apps.localization.catalogue import Status, limit_in
from nmt.apps.localization.xliff.editing import MARKER, Unit, XliffText, plain_text
from nmt.data.corpus.formats.xliff import STUB, UNTRANSLATED, is_finished, is_translatable
from nmt.data.corpus.formats.xml_syntax import Element

SETTLED = ("final", "signed-off")
_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def text_of(file: XliffText, segment: Element, side: str) -> str:
    return "".join(file.flatten(each, {}) for each in segment.children(side))


def segments_of(file: XliffText) -> Iterator[tuple[Unit, Element]]:
    """Those that have text to translate."""
    for unit in file.units.values():
        for segment in unit.segments if is_translatable(unit.context) else ():
            if text_of(file, segment, "source").strip():
                yield unit, segment


def state_of(segment: Element) -> dict[str, str]:
    """Version 1 has it on the target, and version 2 on the segment."""
    return next((each.attributes for each in segment.children("target")), {}) | segment.attributes


def is_settled(segment: Element) -> bool:
    state = state_of(segment)
    return state.get("approved") == "yes" or state.get("state") in SETTLED


def status_of(file: XliffText, segment: Element) -> Status:
    source, target = text_of(file, segment, "source"), text_of(file, segment, "target")
    source, target = (
        MARKER.sub("", text).strip() if MARKER.sub("", source).strip() else text for text in (source, target)
    )
    state = state_of(segment)
    new = state.get("state", "initial" if file.version == 2 else "") in UNTRANSLATED
    if target in ("", STUB + source) or (new and target == source):
        return Status.EMPTY
    return Status.TRANSLATED if is_settled(segment) or is_finished(state) else Status.UNREVIEWED


def notes_of(element: Element) -> Iterator[str]:
    for child in element.children():
        if child.name == "notes":
            yield from notes_of(child)
        elif child.name == "note" and child.attributes.get("category") != "location":
            yield plain_text(child)


def limits_of(unit: Unit, notes: list[str], texts: Sequence[str]) -> list[int | None]:
    """The sentences of a unit share its limit by their lengths."""
    if (limit := _limit(unit, notes)) is None or len(texts) == len(unit.segments) == 1:
        return [limit] * len(texts)
    whole = sum(len(plain_text(each)) for part in unit.segments for each in part.children("source"))
    return [limit * len(MARKER.sub("", text)) // max(whole, 1) for text in texts]


def _limit(unit: Unit, notes: list[str]) -> int | None:
    """A width in pixels, the default, holds no more characters than that either."""
    attributes = {name.rpartition(":")[2]: value for name, value in unit.context.items()}
    width = (
        attributes.get("maxwidth", "")
        if attributes.get("size-unit", "char") in ("char", "glyph", "col", "byte", "pixel")
        else ""
    )
    stated = [width, attributes.get("maxbytes", ""), attributes.get("sizeRestriction", "").rpartition(",")[2]]
    limits = [int(each) for each in stated if each.isdecimal()] + [
        limit_in(attributes.get("weblate-flags", ""), *notes)
    ]
    return min(filter(None, limits), default=None)


def fault_in(unit: Unit, sources: Sequence[str], translations: Sequence[str]) -> str:
    source, text = "".join(sources), "".join(translations)
    limit = unit.context.get("maxwidth" if unit.context.get("size-unit") == "byte" else "maxbytes", "")
    if _NOT_XML.search(text) or sorted(MARKER.findall(source)) != sorted(MARKER.findall(text)):
        return "its XML would break"
    return (
        f"it is over its limit of {limit} bytes"
        if limit.isdecimal() and len(MARKER.sub("", text).encode()) > int(limit)
        else ""
    )
