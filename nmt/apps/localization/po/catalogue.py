"""gettext's PO and POT files. A filled entry is marked `fuzzy`."""

from collections import Counter
from pathlib import Path

from nmt.apps.localization import naming
from nmt.apps.localization.catalogue import (
    ONLY_A_KEY,
    Draft,
    Entry,
    Job,
    Slot,
    Status,
    Translations,
    keys_among,
    limit_in,
)
from nmt.apps.localization.messages.translating import Message
from nmt.apps.localization.po.editing import IN_UTF_8, PoText
from nmt.apps.localization.storage import Stored
from nmt.base.languages import base_language
from nmt.data.corpus.archives import unpack
from nmt.data.corpus.formats import po_syntax
from nmt.data.corpus.formats.encodings import IN_PO
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.data.corpus.formats.po import read_catalogue
from nmt.translation.protection.markup.spans import find_spans


class PoCatalogue:
    def __init__(self, job: Job) -> None:
        self.job, self.stored, languages = job, Stored.read(job.output), job.languages
        own, given = _open(self.stored), _open(Stored.read(job.input))
        from_source = not job.in_place and _is_source(given, job)
        given = given.as_template() if from_source else given
        self.file = given if self.stored.is_blank else own if job.in_place else own.with_messages_of(given)

        self.converted = from_source and self.stored.is_blank
        fields = self.file.fields | ({"language": "", "plural-forms": ""} if self.converted else {})
        self.language = naming.target_of(job.output, fields.get("language", ""), languages)
        declared = PluralForms.parse(fields.get("plural-forms", ""), str(self.file.path))
        self.forms = declared or PluralForms.of_language(self.language)
        self.new_fields = {}
        if not naming.declared_tag(fields.get("language", ""), languages):
            self.new_fields["Language"] = self.language.replace("-", "_")
        if not IN_PO.search(fields.get("content-type", "")):
            self.new_fields |= IN_UTF_8
        plurals = any("msgid_plural" in message.clauses for message in self.file.messages)
        if not declared and (plurals or "plural-forms" in self.file.fields):
            self.new_fields["Plural-Forms"] = self.forms.header

        self.originals = _originals(job.input if from_source else naming.source_beside(job.output, languages), job)
        self.obstacles = self._obstacles(given)
        twins = {message.identity: message for message in given.messages}
        self.entries = [self._entry(each, twins.get(each.identity, each)) for each in self.file.messages]

    def _obstacles(self, given: PoText) -> dict[str, str]:
        """Why a msgid is no text to translate."""
        languages, msgids = self.job.languages, {message.text("msgid") for message in self.file.messages}
        stated = naming.declared_tag((self.file.fields | given.fields).get("x-source-language", ""), languages)
        reworded = {msgid for (_, msgid, plural), text in self.originals.items() if not plural and text != msgid}
        obstacles = dict.fromkeys(keys_among(msgids), ONLY_A_KEY)
        translated = len(reworded & msgids) > len(msgids) / 2  # so the msgids are keys, or in another language
        blank = all(each.text("msgstr") in ("", each.text("msgid")) for each in self.file.messages)
        if translated and blank and self.job.in_place and not obstacles and base_language(self.language) == "en":
            raise naming.OtherLanguage(f"{self.job.output} is not filled, as its msgids are the English.")
        if naming.contradicts(stated, "source", languages) or (
            translated and (obstacles or base_language(languages.source) != "en")
        ):
            foreign = f"its msgid is not in {languages.source}, and no catalogue in that language gives its text"
            return dict.fromkeys(msgids, foreign) | obstacles
        return obstacles

    def _entry(self, message: po_syntax.Message, twin: po_syntax.Message) -> Entry:
        """`twin` is the input's, which may say more about it."""
        context, msgid = message.identity
        flags = frozenset({"po", *message.flag_names, *twin.flag_names}) - {"fuzzy"}
        comments = list(dict.fromkeys(message.comments + twin.comments))
        original = self.originals.get((context, msgid, 0), "")
        obstacle = self.obstacles.get(msgid, "") if original in ("", msgid) else ""
        hint = "\n".join(filter(None, [msgid if original not in ("", msgid) else "", context, *comments]))

        singular, plural = original or msgid, self.originals.get((context, msgid, 1), message.text("msgid_plural"))
        slots = []
        for form, key in enumerate(self._keywords(message)):
            alone = not plural or (form == self.forms.singular and _singular_fits(singular, plural, self.forms))
            served = (1,) if alone else tuple(n for n, each in enumerate(self.forms.forms) if each == form)
            limit = limit_in(*flags, *comments)
            text = Message(singular if alone else plural, flags, limit, hint, served * bool(plural))
            numbers = tuple(each == form for each in self.forms.forms) if plural else None
            slots.append(Slot(text, message.text(key), numbers))
        keys, written = [context, msgid] if context else [msgid], [each.value for each in message.translations.values()]
        if "fuzzy" in message.flag_names and any(written):
            status = Status.UNREVIEWED
        elif all(slot.present for slot in slots):
            status = Status.TRANSLATED
        else:
            status = Status.EMPTY
        if status != Status.TRANSLATED and ("read-only" in flags or self.job.choices.skips(keys)):
            status = Status.LEFT_ALONE
        return Entry(keys, status, slots, obstacle)

    def _keywords(self, message: po_syntax.Message) -> list[str]:
        return [f"msgstr[{form}]" for form in range(self.forms.count)] if message.text("msgid_plural") else ["msgstr"]

    def with_translations(self, translations: Translations) -> Draft:
        edits = [
            edit
            for entry, message in zip(self.entries, self.file.messages, strict=True)
            if entry in translations
            for edit in self.file.fill(message, dict(zip(self._keywords(message), translations[entry], strict=True)))
        ]
        started = self.stored.is_blank and any(entry.status != Status.TRANSLATED for entry in self.entries)
        if self.new_fields and (edits or started or self.converted):
            edits.insert(0, self.file.set_fields(self.new_fields))
        filled = self.file.edited(edits).in_its_charset()
        lines = {entry: message.line for entry, message in zip(self.entries, filled.messages, strict=True)}
        return Draft({self.stored: filled.text.encode(filled.encoding)}, lines)


def declared_languages(path: Path) -> list[str]:
    return [po_syntax.header_fields(unpack(path)[0].head()).get("language", "")]


def _open(stored: Stored) -> PoText:
    return PoText(stored.path, stored.text, stored.encoding)


def _is_source(file: PoText, job: Job) -> bool:
    """Also one that names no language and only repeats its msgids, as `msgen` makes it."""
    declared = file.fields.get("language", "")
    if naming.language_of(file.path, declared, job.languages):
        return naming.is_source(file.path, declared, job.languages)
    copies = [each.text("msgstr") == each.text("msgid") for each in file.messages if each.text("msgstr")]
    return len(copies) > 1 and all(copies)


def _originals(path: Path | None, job: Job) -> dict[tuple[str | None, str, int], str]:
    """The texts of the source language's catalogue, by context, msgid, and 1 for the plural."""
    found = read_catalogue(unpack(path)[0], job.languages.source) if path else {}
    return {key[:3]: rendering.text for key, rendering in found.items() if rendering.text}


def _singular_fits(singular: str, plural: str, forms: PluralForms) -> bool:
    """ "One file" will not do for a form that also serves 21, as in Russian, or every number, as in Japanese."""
    ours, theirs = (Counter(span.text for span in find_spans(text)) for text in (singular, plural))
    return forms.count > 1 and (ours == theirs or (ours < theirs and forms.forms.count(forms.singular) == 1))
