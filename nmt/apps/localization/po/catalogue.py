"""Reads the entries of gettext's PO and POT files, and fills them. A filled entry is marked `fuzzy`.

An entry's `msgid` is usually its source text, and its `msgstr` the translation. Some projects use keys as msgids.
Their source texts, called *originals* here, are then the msgstrs of the source language's own catalogue.
"""

from collections import Counter
from pathlib import Path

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
    limit_in,
)
from nmt.apps.localization.messages.translating import Message
from nmt.apps.localization.po.editing import IN_UTF_8, PoText
from nmt.apps.localization.storage import StoredFile
from nmt.base.languages import base_language
from nmt.data.corpus.documents import unpack
from nmt.data.corpus.formats import po_syntax
from nmt.data.corpus.formats.encodings import IN_PO
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.data.corpus.formats.po import read_catalogue
from nmt.translation.protection.markup.spans import find_spans


class PoCatalogue:
    """A PO output, to which the entries that only its input has are added. It implements `Catalogue`."""

    def __init__(self, job: FillJob) -> None:
        self.job = job
        self.stored = StoredFile.read(job.output)
        output, given = _open(self.stored), _open(StoredFile.read(job.input))
        from_source = not job.in_place and _is_source(given, job)
        if from_source:  # its msgstrs are no translations
            given = given.as_template()
        if self.stored.is_blank:
            self.file = given
        elif job.in_place:
            self.file = output
        else:
            self.file = output.with_messages_of(given)

        # An output that starts as a copy of the source's catalogue must not keep that one's language and plural rule.
        self.copies_source = from_source and self.stored.is_blank
        fields = self.file.fields | ({"language": "", "plural-forms": ""} if self.copies_source else {})
        self.language = file_languages.target_of(job.output, fields.get("language", ""), job.languages)
        declared_forms = PluralForms.parse(fields.get("plural-forms", ""), str(self.file.path))
        self.forms = declared_forms or PluralForms.of_language(self.language)
        self.new_fields = self._missing_fields(fields, declares_forms=bool(declared_forms))

        self.originals = _originals(
            job.input if from_source else file_languages.source_beside(job.output, job.languages), job
        )
        self.obstacles = self._obstacles(given)
        in_input = {message.identity: message for message in given.messages}
        self.entries = [self._entry(message, in_input.get(message.identity, message)) for message in self.file.messages]

    def _missing_fields(self, fields: dict[str, str], declares_forms: bool) -> dict[str, str]:
        """Returns the fields that a header with these `fields` must gain: its language, charset and plural rule."""
        missing = {}
        if not file_languages.declared_tag(fields.get("language", ""), self.job.languages):
            missing["Language"] = self.language.replace("-", "_")
        if not IN_PO.search(fields.get("content-type", "")):
            missing |= IN_UTF_8
        has_plurals = any("msgid_plural" in message.clauses for message in self.file.messages)
        if not declares_forms and (has_plurals or "plural-forms" in self.file.fields):
            missing["Plural-Forms"] = self.forms.header
        return missing

    def _obstacles(self, given: PoText) -> dict[str, str]:
        """Returns the msgids that are no text in the model's source language, each with the reason."""
        languages, msgids = self.job.languages, {message.text("msgid") for message in self.file.messages}
        stated = file_languages.declared_tag((self.file.fields | given.fields).get("x-source-language", ""), languages)
        reworded = {msgid for (_, msgid, plural), text in self.originals.items() if not plural and text != msgid}
        obstacles = dict.fromkeys(keys_among(msgids), ONLY_A_KEY)
        mostly_reworded = len(reworded & msgids) > len(msgids) / 2  # so they are keys, or in another language
        blank = all(message.text("msgstr") in ("", message.text("msgid")) for message in self.file.messages)
        if mostly_reworded and blank and self.job.in_place and not obstacles and base_language(self.language) == "en":
            raise file_languages.OtherLanguage(f"{self.job.output} is not filled, as its msgids are the English.")
        if file_languages.contradicts(stated, "source", languages) or (
            mostly_reworded and (obstacles or base_language(languages.source) != "en")
        ):
            foreign = f"its msgid is not in {languages.source}, and no catalogue in that language gives its text"
            return dict.fromkeys(msgids, foreign) | obstacles
        return obstacles

    def _entry(self, message: po_syntax.PoMessage, in_input: po_syntax.PoMessage) -> Entry:
        """Makes the entry of a message. The same message `in_input` may have further flags and comments."""
        context, msgid = message.identity
        flags = frozenset({"po", *message.flag_names, *in_input.flag_names}) - {"fuzzy"}
        comments = list(dict.fromkeys(message.comments + in_input.comments))
        singular = self.originals.get((context, msgid, 0), msgid)
        plural = self.originals.get((context, msgid, 1), message.text("msgid_plural"))
        msgid_is_key = singular != msgid
        hint = "\n".join(filter(None, [msgid if msgid_is_key else "", context, *comments]))
        limit = limit_in(*flags, *comments)

        slots = []
        for form, keyword in enumerate(self._keywords(message)):
            if not plural:
                slots.append(Slot(Message(singular, flags, limit, hint), message.text(keyword)))
                continue
            # Whether each number takes this form. Unlike the form's index, it is the same under any header.
            serves = tuple(index == form for index in self.forms.forms)
            if form == self.forms.singular and _singular_fits(singular, plural, self.forms):
                source = Message(singular, flags, limit, hint, (1,))
            else:
                numbers = tuple(number for number, is_served in enumerate(serves) if is_served)
                source = Message(plural, flags, limit, hint, numbers)
            slots.append(Slot(source, message.text(keyword), serves))

        keys = [context, msgid] if context else [msgid]
        if "fuzzy" in message.flag_names and any(clause.value for clause in message.translations.values()):
            status = Status.UNREVIEWED
        elif all(slot.present for slot in slots):
            status = Status.TRANSLATED
        else:
            status = Status.EMPTY
        if status != Status.TRANSLATED and ("read-only" in flags or self.job.choices.skips(keys)):
            status = Status.LEFT_ALONE
        return Entry(keys, status, slots, obstacle="" if msgid_is_key else self.obstacles.get(msgid, ""))

    def _keywords(self, message: po_syntax.PoMessage) -> list[str]:
        """Returns the keyword of each translation that the message needs, such as `msgstr[0]`."""
        return [f"msgstr[{form}]" for form in range(self.forms.count)] if message.text("msgid_plural") else ["msgstr"]

    def with_translations(self, translations: Translations) -> FilledFiles:
        """Returns the file with these translations marked `fuzzy`, and its header completed."""
        edits = [
            edit
            for entry, message in zip(self.entries, self.file.messages, strict=True)
            if entry in translations
            for edit in self.file.fill(message, dict(zip(self._keywords(message), translations[entry], strict=True)))
        ]
        started = self.stored.is_blank and any(entry.status != Status.TRANSLATED for entry in self.entries)
        if self.new_fields and (edits or started or self.copies_source):
            edits.insert(0, self.file.set_fields(self.new_fields))
        filled = self.file.edited(edits).in_its_charset()
        lines = {entry: message.line for entry, message in zip(self.entries, filled.messages, strict=True)}
        return FilledFiles({self.stored: filled.text.encode(filled.encoding)}, lines)


def declared_languages(path: Path) -> list[str]:
    """Returns the language in the file's header, for which only the file's start is read."""
    return [po_syntax.header_fields(unpack(path)[0].head()).get("language", "")]


def _open(stored: StoredFile) -> PoText:
    return PoText(stored.path, stored.text, stored.encoding)


def _is_source(file: PoText, job: FillJob) -> bool:
    """Tells whether an input is the source language's own catalogue.

    So is one that names no language and only repeats its msgids, as `msgen` makes it.
    """
    declared = file.fields.get("language", "")
    if file_languages.language_of(file.path, declared, job.languages):
        return file_languages.is_source(file.path, declared, job.languages)
    copies = [message.text("msgstr") == message.text("msgid") for message in file.messages if message.text("msgstr")]
    return len(copies) > 1 and all(copies)


def _originals(path: Path | None, job: FillJob) -> dict[tuple[str | None, str, int], str]:
    """Returns the texts of the source language's catalogue, by context, msgid, and 0 or 1 for singular or plural."""
    found = read_catalogue(unpack(path)[0], job.languages.source) if path else {}
    return {key[:3]: rendering.text for key, rendering in found.items() if rendering.text}


def _singular_fits(singular: str, plural: str, forms: PluralForms) -> bool:
    """Tells whether the target's singular form can be made from the source's singular.

    "One file" will not do for a form that also serves 21, as in Russian, or every number, as in Japanese.
    """
    in_singular, in_plural = (Counter(span.text for span in find_spans(text)) for text in (singular, plural))
    return forms.count > 1 and (
        in_singular == in_plural or (in_singular < in_plural and forms.forms.count(forms.singular) == 1)
    )
