"""XLIFF 1.2 and 2.0. A filled target gets the state that asks for review."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.corpus.formats.xliff import REVIEW, TARGET_TAG, UNTRANSLATED, awaits_review, is_translatable
from nmt.corpus.formats.xml_syntax import Element, parse
from nmt.localization.catalogue import Catalogue, Entry, read_file, space_before
from nmt.localization.messages import Message
from nmt.markup.spans import Edit

WRAPPERS = ("g", "pc", "mrk")  # inline elements around text; the others hold code
_MARKER = re.compile(r"(</?xliff\d+>|\{:xliff\d+\})")


def read_xliff(path: Path, languages: Languages) -> Catalogue:
    text, encoding = read_file(path)
    root = parse(path, text)
    if root.name != "xliff":
        raise NmtError(f"{path} is not XLIFF: its first element is <{root.name}>.")
    catalogue = Catalogue(text, partial(str.encode, encoding=encoding, errors="xmlcharrefreplace"))
    version = 2 if root.attributes.get("version", "").startswith("2") else 1
    for holder in [root] if version == 2 else root.children("file"):
        catalogue.language = holder.attributes.get(TARGET_TAG[version], "")
        if not catalogue.language and holder.closing:
            catalogue.edits.append(_set(holder, {TARGET_TAG[version]: languages.target.replace("_", "-")}))
    for name, unit in _units(root, {}):
        source, target = (next(unit.children(side), None) for side in ("source", "target"))
        markup: dict[str, str] = {}
        if source is None or not (original := _flatten(source, text, markup)).strip():
            continue
        present = _flatten(target, text, {}) if target else ""
        state = (unit if version == 2 else target or unit).attributes
        if not present.strip() or (present == original and state.get("state") in UNTRANSLATED):
            message = Message(original, frozenset({"xliff"}))
            catalogue.entries.append(Entry(name, [message], partial(_fill, text, unit, markup, version)))
            continue
        catalogue.translated += 1
        if not awaits_review(state):
            catalogue.reviewed.add((name, present))
    return catalogue


def _units(element: Element, around: dict[str, str]) -> Iterator[tuple[str, Element]]:
    """The elements that hold a source and its target, each with its unit's id."""
    context = around | element.attributes
    if element.name not in ("trans-unit", "segment"):
        for child in element.children():
            yield from _units(child, context)
    elif is_translatable(context):
        yield (around if element.name == "segment" else context).get("id", ""), element


def _set(element: Element, attributes: dict[str, str]) -> Edit:
    return Edit(element.start, element.start + len(element.opening), element.opening_with(attributes))


def _flatten(element: Element, text: str, markup: dict[str, str]) -> str:
    """Its text, in which inline elements are markers that translation protects. `markup` gets what they stand for."""
    parts = []
    for each in element.content:
        number = len(markup)
        if isinstance(each, str):
            parts.append(each)
        elif each.name in WRAPPERS and each.closing and not _is_protected(each):
            opening, closing = f"<xliff{number}>", f"</xliff{number}>"
            markup |= {opening: each.opening, closing: each.closing}
            parts += [opening, _flatten(each, text, markup), closing]
        else:  # positional, as two of them may be the halves of a pair
            markup[f"{{:xliff{number}}}"] = text[each.start : each.end]
            parts.append(f"{{:xliff{number}}}")
    return "".join(parts)


def _is_protected(element: Element) -> bool:
    return element.attributes.get("translate") == "no" or element.attributes.get("mtype") == "protected"


def _fill(text: str, unit: Element, markup: dict[str, str], version: int, translations: Sequence[str]) -> list[Edit]:
    content = "".join(markup.get(part) or escape(part, {"\r": "&#13;"}) for part in _MARKER.split(translations[0]))
    content = content.replace("\n", "\r\n") if "\r\n" in text[:1000] and "\r" not in content else content
    edits, marks = ([_set(unit, REVIEW[2])], {}) if version == 2 else ([], REVIEW[1])
    if target := next(unit.children("target"), None):
        return [
            *edits,
            Edit(target.start, target.end, f"{target.opening_with(marks)}{content}</{target.qualified_name}>"),
        ]
    source = next(unit.children("source"))
    last = next(unit.children("seg-source"), source)
    name = source.qualified_name.removesuffix("source") + "target"
    kept = {key: value for key, value in source.attributes.items() if key == "xml:space"}
    opening = Element(name, {}, 0, f"<{name}>").opening_with(kept | marks)
    return [*edits, Edit(last.end, last.end, f"{space_before(text, source.start)}{opening}{content}</{name}>")]
