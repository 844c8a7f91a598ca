"""The edits of an XLIFF file. Each leaves the bytes around it as they are."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.sax.saxutils import escape

from nmt.apps.localization.catalogue import newline_of, with_newline
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.xliff import REVIEW, SOURCE_TAG, TARGET_TAG
from nmt.data.corpus.formats.xml_syntax import Element, parse
from nmt.translation.protection.markup.spans import Edit, splice

WRAPPERS = ("g", "pc", "mrk")  # inline elements around text; the others hold code
UNITS, HOLDERS = ("trans-unit", "unit"), ("file", "body", "group")
TEXTS = ("source", "seg-source", "target", "originalData", "segment", "ignorable")  # the rest of a unit is notes
MARKER = re.compile(r"(</?xliff\d+>|\{:xliff\d+\})")

UnitKey = tuple[str, str, int]  # its file, its id, and which repeat of that it is


@dataclass(frozen=True)
class Unit:
    element: Element
    file: Element
    context: dict[str, str]  # its attributes, over those of the elements around it

    @property
    def segments(self) -> list[Element]:
        """The elements that hold a source and its target."""
        return list(self.element.children("segment")) if self.element.name == "unit" else [self.element]


@dataclass(frozen=True)
class XliffText:
    path: Path
    text: str

    @cached_property
    def root(self) -> Element:
        if (root := parse(self.path, self.text)).name != "xliff":
            raise NmtError(f"{self.path} is not XLIFF: its first element is <{root.name}>.")
        return root

    @property
    def version(self) -> int:
        return 2 if self.root.attributes.get("version", "").startswith("2") else 1

    @cached_property
    def files(self) -> list[Element]:
        return list(self.root.children("file"))

    def holder(self, file: Element) -> Element:
        """The element that names the file's languages."""
        return self.root if self.version == 2 else file

    def language(self, file: Element, side: str) -> str:
        stated = self.holder(file).attributes.get((SOURCE_TAG if side == "source" else TARGET_TAG)[self.version])
        tags = (each.attributes.get("xml:lang") for unit in _below(file, "trans-unit") for each in unit.children(side))
        return stated or next(filter(None, tags), "")

    @cached_property
    def units(self) -> dict[UnitKey, Unit]:
        def walk(element: Element, file: Element, around: dict[str, str]) -> Iterator[Unit]:
            for child in element.children():
                if child.name in UNITS:
                    yield Unit(child, file, around | child.attributes)
                elif child.name in HOLDERS:
                    yield from walk(child, file, around | child.attributes)

        units, seen = {}, Counter[tuple[str, str]]()
        for file in self.files:
            for unit in walk(file, file, file.attributes):
                seen[name := (_name(file), unit.element.attributes.get("id") or self.source_of(unit))] += 1
                units[*name, seen[name]] = unit
        return units

    def source_of(self, unit: Unit) -> str:
        """Without differences of layout or segments."""
        parts = [unit.element, *unit.element.children("segment"), *unit.element.children("ignorable")]
        markup: dict[str, str] = {}
        sources = sorted((each for part in parts for each in part.children("source")), key=lambda each: each.start)
        return "".join(MARKER.sub("|", "".join(self.flatten(each, markup) for each in sources)).split())

    def flatten(self, element: Element, markup: dict[str, str]) -> str:
        """Its text, in which inline elements are markers that translation protects. `markup` gets each one's marker."""
        parts = []
        for each in element.content:
            if isinstance(each, str):
                parts.append(each)
            elif each.name in WRAPPERS and each.closing and not _is_protected(each):
                opening = markup.setdefault(each.opening, f"<xliff{len(markup)}>")
                parts += [opening, self.flatten(each, markup), opening.replace("<", "</")]
            else:  # positional, as two of them may be the halves of a pair
                parts.append(markup.setdefault(self.written(each), f"{{:xliff{len(markup)}}}"))
        return "".join(parts)

    def unflatten(self, text: str, markup: Mapping[str, str]) -> str:
        tags = {marker: tag for tag, marker in markup.items()}
        tags |= {f"</{marker[1:]}": f"</{tag[1:-1].split()[0]}>" for marker, tag in tags.items() if marker[0] == "<"}
        parts = (tags.get(part) or escape(part, {"\r": "&#13;"}) for part in MARKER.split(text))
        return with_newline("".join(parts), newline_of(self.text))

    def written(self, element: Element) -> str:
        return self.text[element.start : element.end]

    def space_before(self, element: Element) -> str:
        """The line break and indentation in front of it, or the spaces if it does not start a line."""
        start = element.start
        while start and self.text[start - 1] in " \t":
            start -= 1
        ending = next(each for each in ("\r\n", "\n", "") if self.text.endswith(each, 0, start))
        return ending + self.text[start : element.start]

    def edited(self, edits: list[Edit]) -> "XliffText":
        return XliffText(self.path, splice(self.text, edits)) if edits else self

    def without(self, element: Element) -> Edit:
        return Edit(element.start - len(self.space_before(element)), element.end, "")

    def as_template(self, files: list[Element]) -> "XliffText":
        """These files lose their targets, and what is said of those."""
        edits = {set_attributes(self.holder(file), {TARGET_TAG[self.version]: None}) for file in files}
        for unit in (unit for unit in self.units.values() if any(unit.file is file for file in files)):
            for part in [*unit.segments, *unit.element.children("ignorable")]:
                edits |= {set_attributes(part, dict.fromkeys(["approved", "state", "subState"]))}
                edits |= set(map(self.without, part.children("target")))
        return self.edited(list(edits))

    def twins(self, other: "XliffText") -> dict[UnitKey, Unit]:
        """The units of `other`, by the keys that they would have here. An only file may have any name."""
        if len(self.files) == len(other.files) == 1:
            return {(_name(self.files[0]), *key[1:]): unit for key, unit in other.units.items()}
        return other.units

    def with_units_of(self, other: "XliffText", renewed: list[UnitKey]) -> "XliffText":
        """Each that it lacks comes after the one that it follows in `other`. The `renewed` get their text anew."""
        if other.version != self.version:
            raise NmtError(f"{self.path} and {other.path} are different versions of XLIFF.")
        twins = self.twins(other)
        found = {unit.element.start: self.units[key].element for key, unit in twins.items() if key in self.units}
        edits = list(self._additions(self.root, other, other.root, found))
        for key in renewed:
            old, new = (
                [e for e in unit.element.children() if e.name in TEXTS] for unit in (self.units[key], twins[key])
            )
            edits += [*map(self.without, old), Edit(old[-1].end, old[-1].end, "".join(map(other._with_space, new)))]
        prefixes = {name: value for name, value in other.root.attributes.items() if name.startswith("xmlns:")}
        if needed := {n: v for n, v in prefixes.items() if any(f"{n[6:]}:" in edit.text for edit in edits)}:
            edits.append(set_attributes(self.root, needed | self.root.attributes))
        return self.edited([edit._replace(text=with_newline(edit.text, newline_of(self.text))) for edit in edits])

    def _with_space(self, element: Element) -> str:
        return self.space_before(element) + self.written(element)

    def _additions(
        self, own: Element, other: "XliffText", wanted: Element, found: dict[int, Element]
    ) -> Iterator[Edit]:
        """`found` has the units that both hold, by where they start in `other`."""
        parts, added = [each for each in own.children() if each.name in (*UNITS, *HOLDERS)], []
        place = self.without(parts[0]).start if parts else len(self.text[: own.end - len(own.closing)].rstrip())
        direct = {each.start for each in parts}
        for child in wanted.children():
            units = [child] if child.name in UNITS else list(_below(child, *UNITS)) if child.name in HOLDERS else []
            twin = found.get(child.start)
            if child.name in HOLDERS:
                alone = child.name == "file" and len(self.files) == len(other.files) == 1
                twin = next((e for e in parts if e.name == child.name and (alone or _name(e) == _name(child))), None)
                yield from self._additions(twin, other, child, found) if twin else ()
            if twin:
                place = twin.end if twin.start in direct else place
            elif any(unit.start not in found for unit in units):
                cuts = [other.without(unit) for unit in units if unit.start in found]
                copy = splice(other.written(child), [Edit(a - child.start, b - child.start, "") for a, b, _ in cuts])
                added.append(
                    Edit(place, place, (self.space_before(parts[0]) if parts else other.space_before(child)) + copy)
                )
        if added and not own.closing:
            added = [set_content(own, "".join(edit.text for edit in added))]
        yield from added

    def set_target(self, segment: Element, content: str | list[Edit]) -> Iterator[Edit]:
        """With the marks that ask for review. `content` is the target's whole, or edits inside it."""
        target, marks = next(segment.children("target"), None), REVIEW[1] if self.version == 1 else {}
        if self.version == 2:
            yield set_attributes(segment, REVIEW[2])
        if not isinstance(content, str):
            yield from [set_attributes(each, marks) for each in segment.children("target")] + content
        elif target:
            comments = [] if plain_text(target).strip() else re.findall(r"(?s)<!--.*?-->", self.written(target))
            yield set_content(target, "".join(comments) + content, marks)
        else:
            source = next(segment.children("source"))
            last = next(segment.children("seg-source"), source)
            name = source.qualified_name.removesuffix("source") + "target"
            kept = {key: value for key, value in source.attributes.items() if key == "xml:space"}
            opening = Element(name, {}, 0, f"<{name}>").opening_with(kept | marks)
            yield Edit(last.end, last.end, f"{self.space_before(source)}{opening}{content}</{name}>")


def set_attributes(element: Element, attributes: Mapping[str, str | None]) -> Edit:
    changed = {name: value for name, value in attributes.items() if element.attributes.get(name) != value}
    tag = element.opening_with(changed)[:-1] + (">" if element.closing else "/>") if changed else element.opening
    return Edit(element.start, element.start + len(element.opening), tag)


def set_content(element: Element, content: str, attributes: Mapping[str, str] | None = None) -> Edit:
    return Edit(
        element.start, element.end, f"{element.opening_with(attributes or {})}{content}</{element.qualified_name}>"
    )


def sentences(element: Element | None) -> dict[str, Element]:
    """Those of a `seg-source` or a target, as version 1.2 marks them."""
    marks = _below(element, "mrk") if element else ()
    return {mark.attributes.get("mid", ""): mark for mark in marks if mark.attributes.get("mtype") == "seg"}


def plain_text(element: Element | None) -> str:
    return "".join(each if isinstance(each, str) else plain_text(each) for each in element.content) if element else ""


def _below(element: Element, *names: str) -> Iterator[Element]:
    for child in element.children():
        if child.name in names:
            yield child
        yield from _below(child, *names)


def _name(element: Element) -> str:
    return next(filter(None, map(element.attributes.get, ("original", "id", "resname"))), "")


def _is_protected(element: Element) -> bool:
    return element.attributes.get("translate") == "no" or element.attributes.get("mtype") == "protected"
