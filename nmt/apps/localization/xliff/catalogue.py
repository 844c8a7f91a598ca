"""XLIFF 1.2 and 2.0. A filled target gets the state that asks for review."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nmt.apps.localization import naming
from nmt.apps.localization.catalogue import ONLY_A_KEY, Draft, Entry, Job, Slot, Status, Translations, keys_among
from nmt.apps.localization.messages.translating import Message
from nmt.apps.localization.storage import Stored
from nmt.apps.localization.xliff.editing import Unit, XliffText, plain_text, sentences, set_attributes, set_content
from nmt.apps.localization.xliff.units import (
    fault_in,
    is_settled,
    limits_of,
    notes_of,
    segments_of,
    state_of,
    status_of,
    text_of,
)
from nmt.data.corpus.formats.xliff import TARGET_TAG, awaits_review
from nmt.data.corpus.formats.xml_syntax import Element
from nmt.translation.protection.markup.spans import Edit, splice


class Place(NamedTuple):
    """Where an entry's translations go."""

    unit: Unit
    segment: Element
    markup: dict[str, str]
    marks: dict[str, Element]  # the sentences of its `seg-source`


class XliffCatalogue:
    def __init__(self, job: Job) -> None:
        self.job, self.stored, languages = job, Stored.read(job.output), job.languages
        stored = self.stored if job.in_place else Stored.read(job.input)
        self.encoding = stored.encoding if self.stored.is_blank else self.stored.encoding
        given = XliffText(job.input, stored.text)
        in_source = [] if job.in_place else [file for file in given.files if self._is_source(given, file)]
        beside = None if in_source else naming.source_beside(job.output, languages)
        self.original = given if in_source else XliffText(beside, Stored.read(beside).text) if beside else None
        self.originals = dict(self._originals(self.original)) if self.original else {}

        given = given.as_template(in_source)
        self.file, self.outdated = given, set[int]()
        if not (self.stored.is_blank or job.in_place):
            self._merge(given, XliffText(job.output, self.stored.text))
        self.targets, self.obstacles = self._languages()
        self.language = next(iter(self.targets.values()), languages.target)
        self.places: dict[Entry, Place] = {}
        self.keys = keys_among([text_of(self.file, each, "source") for _, each in segments_of(self.file)])
        self.entries = [self._entry(unit, segment) for unit, segment in segments_of(self.file)]

    def _is_source(self, file: XliffText, part: Element) -> bool:
        """Also one that names no target language and only repeats its sources."""
        declared, languages = file.language(part, "target"), self.job.languages
        if declared and len(file.files) > 1:
            return naming.side_of(declared, languages) == "source"
        if naming.language_of(file.path, declared, languages):
            return naming.is_source(file.path, declared, languages)
        pairs = [(text_of(file, each, "source"), text_of(file, each, "target")) for _, each in segments_of(file)]
        return len(copies := [source == target for source, target in pairs if target]) > 1 and all(copies)

    def _originals(self, file: XliffText) -> Iterator[tuple[tuple[str, str], Element]]:
        """The targets of the source language's catalogue: by id and source, and by source alone."""
        for unit, segment in segments_of(file):
            source, target = text_of(file, segment, "source"), next(segment.children("target"), None)
            stated = file.language(unit.file, "target") if target else ""
            usable = plain_text(target).strip() and not awaits_review(state_of(segment))
            if target and usable and not naming.contradicts(stated, "source", self.job.languages):
                yield from (((name, source), target) for name in (unit.context.get("id", ""), ""))

    def _merge(self, given: XliffText, own: XliffText) -> None:
        """A unit whose source has changed gets the new one, unless that would cost a translation."""
        twins = own.twins(given)
        changed = [
            key
            for key, unit in own.units.items()
            if key in twins and own.source_of(unit) != given.source_of(twins[key])
        ]
        spare = (Status.EMPTY, Status.UNREVIEWED) if self.job.choices.redo else (Status.EMPTY,)
        renewed = [key for key in changed if all(status_of(own, each) in spare for each in own.units[key].segments)]
        self.file = own.with_units_of(given, renewed)
        self.outdated = {self.file.units[key].element.start for key in set(changed) - set(renewed)}

    def _languages(self) -> tuple[dict[int, str], dict[int, str]]:
        """By where each `file` starts: the target language if the model writes it, and what speaks against filling."""
        targets, obstacles, languages = {}, {}, self.job.languages
        for file in self.file.files:
            declared, source = self.file.language(file, "target"), self.file.language(file, "source")
            with suppress(*[naming.OtherLanguage] * (len(self.file.files) > 1 and bool(declared))):
                targets[file.start] = naming.target_of(self.job.output, declared, languages)
            if file.start not in targets:
                obstacles[file.start] = f"it is to be in {declared}, and the model writes {languages.target}"
            elif naming.side_of(naming.declared_tag(source, languages), languages) == "target":
                obstacles[file.start] = f"its source is in {source} already"
                del targets[file.start]  # or a translation beside it would be translated back
            elif naming.contradicts(naming.declared_tag(source, languages), "source", languages):
                obstacles[file.start] = f"its source is in {source}, and the model reads {languages.source}"
        if obstacles and len(obstacles) == len(self.file.files) and not (targets and self.originals):
            raise naming.OtherLanguage(f"{self.job.output} is not filled, as {next(iter(obstacles.values()))}.")
        return targets, obstacles

    def _entry(self, unit: Unit, segment: Element) -> Entry:
        file, attributes, markup = self.file, unit.element.attributes, dict[str, str]()
        keys = list(dict.fromkeys(filter(None, map(attributes.get, ("id", "resname", "name")))))
        source, target = next(segment.children("source")), next(segment.children("target"), None)
        marks, flat = sentences(next(segment.children("seg-source"), None)), file.flatten(source, {})
        original = self.originals.get((unit.context.get("id", ""), flat)) or self.originals.get(("", flat))
        obstacle = self.obstacles.get(unit.file.start) or (ONLY_A_KEY if flat in self.keys else "")
        status, written = status_of(file, segment), sentences(target)
        if status != Status.EMPTY and marks.keys() != written.keys():  # the translator cut it otherwise
            marks = {}
        if (
            self.original
            and original
            and unit.file.start in self.targets
            and self.original.flatten(original, {}) != flat
        ):
            texts, marks, obstacle = [self.original.flatten(original, markup)], {}, ""
        else:
            texts = [file.flatten(each, markup) for each in list(marks.values()) or [source]]
        present = [""] * len(texts)
        if target and status != Status.EMPTY:
            present = [file.flatten(each, dict(markup)) for each in [written[mid] for mid in marks] or [target]]
            present = [
                each if each.strip() or not text.strip() else "" for text, each in zip(texts, present, strict=True)
            ]
        if status == Status.TRANSLATED and not all(present):
            status = Status.EMPTY

        notes = list(notes_of(unit.element))
        locked = "read-only" in unit.context.get("weblate-flags", "") or is_settled(segment)
        foreign = unit.file.start not in self.targets and status != Status.EMPTY  # an empty one is named
        if unit.element.start in self.outdated:
            status, obstacle = Status.OUTDATED, "its source has changed"
        elif foreign or (status != Status.TRANSLATED and (locked or self.job.choices.skips(keys))):
            status = Status.LEFT_ALONE
        hint, limits = "\n".join(keys + notes), limits_of(unit, notes, texts)
        messages = [Message(text, frozenset({"xliff"}), limit, hint) for text, limit in zip(texts, limits, strict=True)]
        slots = list(map(Slot, messages, present))
        entry = Entry(keys, status, slots, obstacle, partial(fault_in, unit, texts))
        self.places[entry] = Place(unit, segment, markup, marks)
        return entry

    def with_translations(self, translations: Translations) -> Draft:
        file, tag = self.file, TARGET_TAG[self.file.version]
        edits = [edit for entry, texts in translations.items() for edit in self._fill(entry, texts)]
        changed = bool(edits) or file.text != self.stored.text
        edits += {
            set_attributes(holder, {tag: self.targets[each.start].replace("_", "-")})
            for each in file.files
            if changed and each.start in self.targets and not (holder := file.holder(each)).attributes.get(tag)
        }
        filled, lines, line, place = file.edited(edits), {}, 1, 0
        for entry, (_, segment) in zip(self.entries, segments_of(filled), strict=True):
            lines[entry] = line = line + filled.text.count("\n", place, segment.start)
            place = segment.start
        return Draft({self.stored: filled.text.encode(self.encoding, "xmlcharrefreplace")}, lines)

    def _fill(self, entry: Entry, texts: Sequence[str]) -> Iterator[Edit]:
        file, (_, segment, markup, marks) = self.file, self.places[entry]
        contents, written = (
            [file.unflatten(text, markup) for text in texts],
            sentences(next(segment.children("target"), None)),
        )
        if not marks:
            return file.set_target(segment, contents[0])
        if marks.keys() == written.keys():
            new = zip(marks, entry.slots, texts, contents, strict=True)
            return file.set_target(segment, [set_content(written[m], c) for m, s, text, c in new if text != s.present])
        frame = next(segment.children("seg-source"))
        start, edits = frame.start + len(frame.opening), map(set_content, marks.values(), contents)
        inside = file.text[start : frame.end - len(frame.closing)]
        return file.set_target(segment, splice(inside, [Edit(a - start, b - start, text) for a, b, text in edits]))


def declared_languages(path: Path) -> list[str]:
    names = "|".join(TARGET_TAG.values())
    return re.findall(rf"""\s(?:{names})\s*=\s*["']([^"']*)""", path.read_bytes().replace(b"\0", b"").decode("latin-1"))
