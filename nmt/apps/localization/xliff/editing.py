"""Changes the text of an XLIFF file by small edits, each of which leaves the bytes around it as they are."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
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
UNITS = ("trans-unit", "unit")  # in version 1.2 and in 2.0
CONTAINERS = ("file", "body", "group")  # the elements that hold units
TEXTS = ("source", "seg-source", "target", "originalData", "segment", "ignorable")  # the rest of a unit is notes
MARKER = re.compile(r"(</?xliff\d+>|\{:xliff\d+\})")  # `<xliff0>` or `{:xliff1}`, which `flatten` puts for an element
_COMMENT = re.compile(r"(?s)<!--.*?-->")

UnitKey = tuple[str, str, int]  # its file, its id, and which repeat of that it is


@dataclass(frozen=True)
class XliffUnit:
    """A `<trans-unit>` or a `<unit>`, with the `<file>` that it is in."""

    element: Element
    file: Element
    context: dict[str, str]  # its own attributes, and those that it inherits from the elements around it

    @property
    def segments(self) -> list[Element]:
        """Returns the elements that hold a source and its target."""
        return list(self.element.children("segment")) if self.element.name == "unit" else [self.element]


@dataclass(frozen=True)
class XliffText:
    """The text of an XLIFF document, with its parsed elements. Its methods return edits, or an edited copy."""

    path: Path
    text: str

    @cached_property
    def root(self) -> Element:
        root = parse(self.path, self.text)
        if root.name != "xliff":
            raise NmtError(f"{self.path} is not XLIFF: its first element is <{root.name}>.")
        return root

    @property
    def version(self) -> int:
        return 2 if self.root.attributes.get("version", "").startswith("2") else 1

    @cached_property
    def files(self) -> list[Element]:
        return list(self.root.children("file"))

    def language_holder(self, file: Element) -> Element:
        """Returns the element whose attributes name the languages of a `<file>`."""
        return self.root if self.version == 2 else file

    def language(self, file: Element, side: str) -> str:
        """Returns the "source" or "target" language that a `<file>` declares, or else that its texts do."""
        stated = self.language_holder(file).attributes.get(
            (SOURCE_TAG if side == "source" else TARGET_TAG)[self.version]
        )
        tags = (
            text.attributes.get("xml:lang") for unit in _descendants(file, "trans-unit") for text in unit.children(side)
        )
        return stated or next(filter(None, tags), "")

    @cached_property
    def units(self) -> dict[UnitKey, XliffUnit]:
        """Returns all units in order, under keys by which the same unit is found in another document."""

        def walk(element: Element, file: Element, around: dict[str, str]) -> Iterator[XliffUnit]:
            for child in element.children():
                if child.name in UNITS:
                    yield XliffUnit(child, file, around | child.attributes)
                elif child.name in CONTAINERS:
                    yield from walk(child, file, around | child.attributes)

        units, seen = {}, Counter[tuple[str, str]]()
        for file in self.files:
            for unit in walk(file, file, file.attributes):
                name = (_name(file), unit.element.attributes.get("id") or self.source_of(unit))
                seen[name] += 1
                units[*name, seen[name]] = unit
        return units

    def source_of(self, unit: XliffUnit) -> str:
        """Returns a unit's source in a form for comparing, in which whitespace and segments do not show."""
        parts = [unit.element, *unit.element.children("segment"), *unit.element.children("ignorable")]
        markup: dict[str, str] = {}
        sources = sorted(
            (source for part in parts for source in part.children("source")), key=lambda source: source.start
        )
        return "".join(MARKER.sub("|", "".join(self.flatten(source, markup) for source in sources)).split())

    def flatten(self, element: Element, markup: dict[str, str]) -> str:
        """Returns an element's text, with a marker that the translator protects for each inline element.

        `Press <g id="1">OK</g><x id="2"/>` becomes `Press <xliff0>OK</xliff0>{:xliff1}`. It enters each inline element
        in `markup`, with its marker.
        """
        parts = []
        for child in element.content:
            if isinstance(child, str):
                parts.append(child)
            elif child.name in WRAPPERS and child.closing and not _is_protected(child):
                opening = markup.setdefault(child.opening, f"<xliff{len(markup)}>")
                parts += [opening, self.flatten(child, markup), opening.replace("<", "</")]
            else:  # the colon keeps these markers in order, as two of them may be the halves of a pair
                parts.append(markup.setdefault(self.written(child), f"{{:xliff{len(markup)}}}"))
        return "".join(parts)

    def unflatten(self, text: str, markup: Mapping[str, str]) -> str:
        """Undoes `flatten` for a translation: it escapes the text, and turns markers back into elements."""
        tags = {marker: tag for tag, marker in markup.items()}
        tags |= {f"</{marker[1:]}": f"</{tag[1:-1].split()[0]}>" for marker, tag in tags.items() if marker[0] == "<"}
        parts = (tags.get(part) or escape(part, {"\r": "&#13;"}) for part in MARKER.split(text))
        return with_newline("".join(parts), newline_of(self.text))

    def written(self, element: Element) -> str:
        """Returns the element exactly as the file has it."""
        return self.text[element.start : element.end]

    def space_before(self, element: Element) -> str:
        """Returns the line break and indentation before an element, or just the spaces within a line."""
        start = element.start
        while start and self.text[start - 1] in " \t":
            start -= 1
        ending = next(newline for newline in ("\r\n", "\n", "") if self.text.endswith(newline, 0, start))
        return ending + self.text[start : element.start]

    def edited(self, edits: list[Edit]) -> "XliffText":
        return XliffText(self.path, splice(self.text, edits)) if edits else self

    def without(self, element: Element) -> Edit:
        """Returns the edit that deletes an element, with the space before it."""
        return Edit(element.start - len(self.space_before(element)), element.end, "")

    def as_template(self, files: list[Element]) -> "XliffText":
        """Returns a copy in which these `<file>` elements have no targets, states or target language."""
        edits = {set_attributes(self.language_holder(file), {TARGET_TAG[self.version]: None}) for file in files}
        for unit in (unit for unit in self.units.values() if any(unit.file is file for file in files)):
            for part in [*unit.segments, *unit.element.children("ignorable")]:
                edits |= {set_attributes(part, dict.fromkeys(["approved", "state", "subState"]))}
                edits |= set(map(self.without, part.children("target")))
        return self.edited(list(edits))

    def counterparts(self, other: "XliffText") -> dict[UnitKey, XliffUnit]:
        """Returns the units of `other` under the keys that they would have here.

        If both documents have only one `<file>`, its names need not agree.
        """
        if len(self.files) == len(other.files) == 1:
            return {(_name(self.files[0]), *key[1:]): unit for key, unit in other.units.items()}
        return other.units

    def with_units_of(self, other: "XliffText", renewed: list[UnitKey]) -> "XliffText":
        """Returns a copy that also has the units of `other`, each after the one that it follows there.

        The `renewed` units get their source and target from `other`, and keep their notes.
        """
        if other.version != self.version:
            raise NmtError(f"{self.path} and {other.path} are different versions of XLIFF.")
        in_other = self.counterparts(other)
        shared = {unit.element.start: self.units[key].element for key, unit in in_other.items() if key in self.units}
        edits = list(self._additions(self.root, other, other.root, shared))
        for key in renewed:
            old = [child for child in self.units[key].element.children() if child.name in TEXTS]
            new = [child for child in in_other[key].element.children() if child.name in TEXTS]
            edits += [*map(self.without, old), Edit(old[-1].end, old[-1].end, "".join(map(other._with_space, new)))]
        # What is copied may use prefixes of namespaces that only `other` declares.
        namespaces = {
            name: value
            for name, value in other.root.attributes.items()
            if name.startswith("xmlns:") and any(f"{name.removeprefix('xmlns:')}:" in edit.text for edit in edits)
        }
        if namespaces:
            edits.append(set_attributes(self.root, namespaces | self.root.attributes))
        return self.edited([edit._replace(text=with_newline(edit.text, newline_of(self.text))) for edit in edits])

    def _with_space(self, element: Element) -> str:
        return self.space_before(element) + self.written(element)

    def _additions(
        self, own: Element, other: "XliffText", wanted: Element, shared: dict[int, Element]
    ) -> Iterator[Edit]:
        """Yields the edits that give the container `own` what its counterpart in `other`, `wanted`, has more.

        `shared` has our element of each unit that both documents hold, by where that unit starts in `other`.
        """
        parts = [child for child in own.children() if child.name in (*UNITS, *CONTAINERS)]
        starts_of_parts = {part.start for part in parts}
        place = self.without(parts[0]).start if parts else len(self.text[: own.end - len(own.closing)].rstrip())
        added = []
        for child in wanted.children():
            if child.name in UNITS:
                units, same = [child], shared.get(child.start)
            elif child.name in CONTAINERS:
                units = list(_descendants(child, *UNITS))
                is_only_file = child.name == "file" and len(self.files) == len(other.files) == 1
                alike = (part for part in parts if part.name == child.name)
                same = next((part for part in alike if is_only_file or _name(part) == _name(child)), None)
                if same:
                    yield from self._additions(same, other, child, shared)
            else:
                continue
            if same:
                if same.start in starts_of_parts:
                    place = same.end
            elif any(unit.start not in shared for unit in units):
                # A new group is copied without the units that we hold elsewhere.
                cuts = [other.without(unit) for unit in units if unit.start in shared]
                copy = splice(other.written(child), shifted(cuts, -child.start))
                space = self.space_before(parts[0]) if parts else other.space_before(child)
                added.append(Edit(place, place, space + copy))
        if added and not own.closing:  # an empty element, such as `<body/>`
            added = [set_content(own, "".join(edit.text for edit in added))]
        yield from added

    def set_target(self, segment: Element, content: str | list[Edit]) -> Iterator[Edit]:
        """Yields the edits that fill a segment's target and mark it for review.

        `content` is either the target's whole new content, or edits inside the target that is there.
        """
        target, marks = next(segment.children("target"), None), REVIEW[1] if self.version == 1 else {}
        if self.version == 2:
            yield set_attributes(segment, REVIEW[2])
        if not isinstance(content, str):
            yield from (set_attributes(element, marks) for element in segment.children("target"))
            yield from content
        elif target:
            comments = [] if plain_text(target).strip() else _COMMENT.findall(self.written(target))
            yield set_content(target, "".join(comments) + content, marks)
        else:
            source = next(segment.children("source"))
            last = next(segment.children("seg-source"), source)
            name = source.qualified_name.removesuffix("source") + "target"
            kept = {key: value for key, value in source.attributes.items() if key == "xml:space"}
            opening = Element(name, {}, 0, f"<{name}>").opening_with(kept | marks)
            yield Edit(last.end, last.end, f"{self.space_before(source)}{opening}{content}</{name}>")


def shifted(edits: Iterable[Edit], by: int) -> list[Edit]:
    """Returns the edits with `by` added to their offsets, so that they apply to a part of the text."""
    return [Edit(edit.start + by, edit.end + by, edit.text) for edit in edits]


def set_attributes(element: Element, attributes: Mapping[str, str | None]) -> Edit:
    """Returns the edit that sets attributes of an element. A value of None removes one."""
    changed = {name: value for name, value in attributes.items() if element.attributes.get(name) != value}
    tag = element.opening_with(changed)[:-1] + (">" if element.closing else "/>") if changed else element.opening
    return Edit(element.start, element.start + len(element.opening), tag)


def set_content(element: Element, content: str, attributes: Mapping[str, str] | None = None) -> Edit:
    """Returns the edit that replaces all that is inside an element, and sets these attributes."""
    return Edit(
        element.start, element.end, f"{element.opening_with(attributes or {})}{content}</{element.qualified_name}>"
    )


def sentences(element: Element | None) -> dict[str, Element]:
    """Returns the sentences that version 1.2 marks in a `<seg-source>` or a `<target>`, by their `mid`."""
    marks = _descendants(element, "mrk") if element else ()
    return {mark.attributes.get("mid", ""): mark for mark in marks if mark.attributes.get("mtype") == "seg"}


def plain_text(element: Element | None) -> str:
    """Returns all the text inside an element, without any tags."""
    return (
        "".join(child if isinstance(child, str) else plain_text(child) for child in element.content) if element else ""
    )


def _descendants(element: Element, *names: str) -> Iterator[Element]:
    """Yields the elements of these names at any depth below an element, in the order of the file."""
    for child in element.children():
        if child.name in names:
            yield child
        yield from _descendants(child, *names)


def _name(element: Element) -> str:
    return next(filter(None, map(element.attributes.get, ("original", "id", "resname"))), "")


def _is_protected(element: Element) -> bool:
    return element.attributes.get("translate") == "no" or element.attributes.get("mtype") == "protected"
