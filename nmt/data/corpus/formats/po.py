"""Reads the translations in one gettext (PO) catalogue."""

from collections import Counter
from typing import NamedTuple

from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.data.corpus.formats.po_syntax import PoMessage, header_fields, parse

# msgctxt, msgid, 1 for the plural, and which repeat of the entry it is: catalogues joined with `cat` have some.
MessageKey = tuple[str | None, str, int, int]


class TranslatedMessage(NamedTuple):
    """One form of a message, singular or plural, with its translation."""

    msgid: str  # or msgid_plural
    text: str  # blank if fuzzy or missing


def read_catalogue(document: Document, language: str) -> dict[MessageKey, TranslatedMessage]:
    """Returns each message of a catalogue with its translation. One with plurals gives two entries."""
    document = document.as_declared()
    text, encoding = document.whole(), document.encoding.codec_info.name
    messages = [message for message in parse(text, document.label, encoding) if message.text("msgid")]
    plurals = any(message.text("msgid_plural") for message in messages)
    declared = PluralForms.parse(header_fields(text).get("plural-forms", ""), document.label) if plurals else None
    translated, seen = {}, Counter[tuple[str | None, str]]()
    for message in messages:
        identity = message.identity
        seen[identity] += 1
        for plural, (msgid, msgstr) in enumerate(_keywords(message, declared, language)):
            translation = "" if "fuzzy" in message.flag_names else message.text(msgstr)
            translated[*identity, plural, seen[identity]] = TranslatedMessage(message.text(msgid), translation)
    return translated


def _keywords(message: PoMessage, declared: PluralForms | None, language: str) -> list[tuple[str, str]]:
    """Returns `msgid`, and `msgid_plural` if the message has it, each with the keyword of its translation."""
    if not message.text("msgid_plural"):
        return [("msgid", "msgstr")]
    forms, present = declared or PluralForms.of_language(language), len(message.translations)
    one, many = (forms.singular, forms.plural) if declared or forms.count == present else (0, min(1, present - 1))
    return [("msgid", f"msgstr[{one}]"), ("msgid_plural", f"msgstr[{many}]")]
