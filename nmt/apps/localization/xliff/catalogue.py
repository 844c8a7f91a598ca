"""Reads the entries of an XLIFF file, and fills them. A filled target gets the state that asks for review.

Some projects have keys as their sources. The texts to translate, called *originals* here, are then the targets of
the source language's own catalogue.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nmt.apps.localization import file_languages
from nmt.apps.localization.catalogue import (
    ONLY_A_KEY,
    Entry,
    FilledFiles,
    FillJob,
    Slot,
    Status,
    Translations,
    keys_among,
)
from nmt.apps.localization.messages.translating import Message
from nmt.apps.localization.storage import StoredFile
from nmt.apps.localization.xliff.editing import (
    XliffText,
    XliffUnit,
    plain_text,
    sentences,
    set_attributes,
    set_content,
    shifted,
)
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


class _TargetPlace(NamedTuple):
    """Where an entry's translations go."""

    segment: Element
    markup: dict[str, str]  # the marker of each inline element, as `XliffText.flatten` gave it
    marks: dict[str, Element]  # the sentences of its `seg-source`, if it is translated sentence by sentence


class XliffCatalogue:
    """An XLIFF output, to which the units that only its input has are added. It implements `Catalogue`."""

    def __init__(self, job: FillJob) -> None:
        self.job = job
        self.stored = StoredFile.read(job.output)
        stored_input = self.stored if job.in_place else StoredFile.read(job.input)
        self.encoding = stored_input.encoding if self.stored.is_blank else self.stored.encoding
        given = XliffText(job.input, stored_input.text)

        # The source language's own catalogue is the input, or lies beside the output, or does not exist.
        in_source = [] if job.in_place else [file for file in given.files if self._is_source(given, file)]
        self.original: XliffText | None = None
        if in_source:
            self.original = given
        elif beside := file_languages.source_beside(job.output, job.languages):
            self.original = XliffText(beside, StoredFile.read(beside).text)
        self.originals = dict(self._originals(self.original)) if self.original else {}

        self.file = given.as_template(in_source)
        self.outdated: set[int] = set()  # where the translated units start whose source has changed
        if not (self.stored.is_blank or job.in_place):
            self._merge(self.file, XliffText(job.output, self.stored.text))
        self.targets, self.obstacles = self._languages()
        self.language = next(iter(self.targets.values()), job.languages.target)
        self.places: dict[Entry, _TargetPlace] = {}
        self.keys = keys_among([text_of(self.file, segment, "source") for _, segment in segments_of(self.file)])
        self.entries = [self._entry(unit, segment) for unit, segment in segments_of(self.file)]

    def _is_source(self, file: XliffText, part: Element) -> bool:
        """Tells whether a `<file>` of the input has its targets in the model's source language.

        So does one that names no target language and only repeats its sources.
        """
        declared, languages = file.language(part, "target"), self.job.languages
        if declared and len(file.files) > 1:
            return file_languages.side_of(declared, languages) == "source"
        if file_languages.language_of(file.path, declared, languages):
            return file_languages.is_source(file.path, declared, languages)
        pairs = [
            (text_of(file, segment, "source"), text_of(file, segment, "target")) for _, segment in segments_of(file)
        ]
        copies = [source == target for source, target in pairs if target]
        return len(copies) > 1 and all(copies)

    def _originals(self, file: XliffText) -> Iterator[tuple[tuple[str, str], Element]]:
        """Yields each finished target of the source language's catalogue, under two keys.

        One is its unit's id and source, and the other "" and its source.
        """
        for unit, segment in segments_of(file):
            source, target = text_of(file, segment, "source"), next(segment.children("target"), None)
            stated = file.language(unit.file, "target") if target else ""
            usable = plain_text(target).strip() and not awaits_review(state_of(segment))
            if target and usable and not file_languages.contradicts(stated, "source", self.job.languages):
                yield from (((name, source), target) for name in (unit.context.get("id", ""), ""))

    def _merge(self, given: XliffText, own: XliffText) -> None:
        """Adds the input's new units to the output, `own`.

        A unit whose source has changed gets the new source, unless that would cost a translation. Then it is outdated.
        """
        in_input = own.counterparts(given)
        changed = [
            key
            for key, unit in own.units.items()
            if key in in_input and own.source_of(unit) != given.source_of(in_input[key])
        ]
        replaceable = (Status.EMPTY, Status.UNREVIEWED) if self.job.choices.redo else (Status.EMPTY,)
        renewed = [
            key for key in changed if all(status_of(own, segment) in replaceable for segment in own.units[key].segments)
        ]
        self.file = own.with_units_of(given, renewed)
        self.outdated = {self.file.units[key].element.start for key in set(changed) - set(renewed)}

    def _languages(self) -> tuple[dict[int, str], dict[int, str]]:
        """Returns the target language of each `<file>` that the model can write, and the obstacles.

        An obstacle says why a `<file>` cannot be filled. Both are keyed by the offset at which the `<file>` starts.
        """
        targets, obstacles, languages = {}, {}, self.job.languages
        for file in self.file.files:
            declared, source = self.file.language(file, "target"), self.file.language(file, "source")
            try:
                targets[file.start] = file_languages.target_of(self.job.output, declared, languages)
            except file_languages.OtherLanguage:
                if len(self.file.files) == 1 or not declared:  # otherwise another `<file>` may be for this model
                    raise
            if file.start not in targets:
                obstacles[file.start] = f"it is to be in {declared}, and the model writes {languages.target}"
            elif file_languages.side_of(file_languages.declared_tag(source, languages), languages) == "target":
                obstacles[file.start] = f"its source is in {source} already"
                del targets[file.start]  # or a translation beside it would be translated back
            elif file_languages.contradicts(file_languages.declared_tag(source, languages), "source", languages):
                obstacles[file.start] = f"its source is in {source}, and the model reads {languages.source}"
        if obstacles and len(obstacles) == len(self.file.files) and not (targets and self.originals):
            raise file_languages.OtherLanguage(f"{self.job.output} is not filled, as {next(iter(obstacles.values()))}.")
        return targets, obstacles

    def _entry(self, unit: XliffUnit, segment: Element) -> Entry:
        """Makes the entry of a segment, and records where its translations go."""
        keys = list(dict.fromkeys(filter(None, map(unit.element.attributes.get, ("id", "resname", "name")))))
        source, target = next(segment.children("source")), next(segment.children("target"), None)
        source_text = self.file.flatten(source, {})
        obstacle = self.obstacles.get(unit.file.start) or (ONLY_A_KEY if source_text in self.keys else "")
        status = status_of(self.file, segment)

        # The texts to translate are the original, or the marked sentences, or the whole source.
        markup: dict[str, str] = {}
        marks = sentences(next(segment.children("seg-source"), None))
        if status != Status.EMPTY and marks.keys() != sentences(target).keys():  # a person cut the target otherwise
            marks = {}
        original = self._original_of(unit, source_text, markup)
        if original is not None:
            texts, marks, obstacle = [original], {}, ""
        else:
            texts = [self.file.flatten(element, markup) for element in list(marks.values()) or [source]]

        present = ["" for _ in texts]
        if target and status != Status.EMPTY:
            target_marks = sentences(target)
            elements = [target_marks[mid] for mid in marks] or [target]
            written = [self.file.flatten(element, dict(markup)) for element in elements]
            # Mere whitespace is no translation, unless the source is no more than that.
            present = [old if old.strip() or not text.strip() else "" for text, old in zip(texts, written, strict=True)]
        if status == Status.TRANSLATED and not all(present):
            status = Status.EMPTY

        locked = "read-only" in unit.context.get("weblate-flags", "") or is_settled(segment)
        # An empty entry in another language is not left alone, so that a warning names it.
        in_other_language = unit.file.start not in self.targets and status != Status.EMPTY
        if unit.element.start in self.outdated:
            status, obstacle = Status.OUTDATED, "its source has changed"
        elif in_other_language or (status != Status.TRANSLATED and (locked or self.job.choices.skips(keys))):
            status = Status.LEFT_ALONE

        notes = list(notes_of(unit.element))
        hint, limits = "\n".join(keys + notes), limits_of(unit, notes, texts)
        messages = [Message(text, frozenset({"xliff"}), limit, hint) for text, limit in zip(texts, limits, strict=True)]
        entry = Entry(keys, status, list(map(Slot, messages, present)), obstacle, partial(fault_in, unit, texts))
        self.places[entry] = _TargetPlace(segment, markup, marks)
        return entry

    def _original_of(self, unit: XliffUnit, source: str, markup: dict[str, str]) -> str | None:
        """Returns the text that the source language's catalogue has for this source, if it has a different one."""
        original = self.originals.get((unit.context.get("id", ""), source)) or self.originals.get(("", source))
        if not (self.original and original and unit.file.start in self.targets):
            return None
        return None if self.original.flatten(original, {}) == source else self.original.flatten(original, markup)

    def with_translations(self, translations: Translations) -> FilledFiles:
        """Returns the file with these translations marked for review, and with its target language declared."""
        edits = [edit for entry, texts in translations.items() for edit in self._fill(entry, texts)]
        if edits or self.file.text != self.stored.text:
            edits += self._declare_targets()
        filled = self.file.edited(edits)
        lines, line, place = {}, 1, 0
        for entry, (_, segment) in zip(self.entries, segments_of(filled), strict=True):
            line += filled.text.count("\n", place, segment.start)
            lines[entry], place = line, segment.start
        return FilledFiles({self.stored: filled.text.encode(self.encoding, "xmlcharrefreplace")}, lines)

    def _declare_targets(self) -> set[Edit]:
        """Returns the edits that name the target language where it is missing. In version 2, files share one."""
        attribute = TARGET_TAG[self.file.version]
        edits = set()
        for file in self.file.files:
            holder = self.file.language_holder(file)
            if file.start in self.targets and not holder.attributes.get(attribute):
                edits.add(set_attributes(holder, {attribute: self.targets[file.start].replace("_", "-")}))
        return edits

    def _fill(self, entry: Entry, texts: Sequence[str]) -> Iterator[Edit]:
        """Returns the edits that put an entry's translations into its target."""
        segment, markup, marks = self.places[entry]
        contents = [self.file.unflatten(text, markup) for text in texts]
        if not marks:
            return self.file.set_target(segment, contents[0])
        target_marks = sentences(next(segment.children("target"), None))
        if marks.keys() == target_marks.keys():  # the target has the sentences, so only those that differ change
            edits = [
                set_content(target_marks[mid], content)
                for mid, slot, text, content in zip(marks, entry.slots, texts, contents, strict=True)
                if text != slot.present
            ]
            return self.file.set_target(segment, edits)
        # The target becomes a copy of the `seg-source`, with each sentence replaced by its translation.
        seg_source = next(segment.children("seg-source"))
        start, end = seg_source.start + len(seg_source.opening), seg_source.end - len(seg_source.closing)
        edits = shifted(map(set_content, marks.values(), contents), -start)
        return self.file.set_target(segment, splice(self.file.text[start:end], edits))


def declared_languages(path: Path) -> list[str]:
    """Returns the target languages that the file declares, without parsing it."""
    names = "|".join(TARGET_TAG.values())
    text = path.read_bytes().replace(b"\0", b"").decode("latin-1")  # which keeps the ASCII of UTF-8 and UTF-16 alike
    return re.findall(rf"""\s(?:{names})\s*=\s*["']([^"']*)""", text)  # the `de` of `target-language="de"`
