"""The texts of one gettext catalogue."""

from collections import Counter
from typing import NamedTuple

from nmt.data.corpus.archives import Document
from nmt.data.corpus.formats.plurals import PluralForms
from nmt.data.corpus.formats.po_syntax import Message, header_fields, parse

# msgctxt, msgid, 1 for the plural, and which repeat of the entry it is: catalogues joined with `cat` have some.
MessageKey = tuple[str | None, str, int, int]


class Rendering(NamedTuple):
    msgid: str  # or msgid_plural
    text: str  # blank if fuzzy or missing


def read_catalogue(document: Document, language: str) -> dict[MessageKey, Rendering]:
    document = document.as_declared()
    text, encoding = document.whole(), document.encoding.codec_info.name
    messages = [message for message in parse(text, document.label, encoding) if message.text("msgid")]
    plurals = any(message.text("msgid_plural") for message in messages)
    declared = PluralForms.parse(header_fields(text).get("plural-forms", ""), document.label) if plurals else None
    renderings, seen = {}, Counter[tuple[str | None, str]]()
    for message in messages:
        seen[identity := message.identity] += 1
        for plural, (msgid, msgstr) in enumerate(_keywords(message, declared, language)):
            translation = "" if "fuzzy" in message.flag_names else message.text(msgstr)
            renderings[*identity, plural, seen[identity]] = Rendering(message.text(msgid), translation)
    return renderings


def _keywords(message: Message, declared: PluralForms | None, language: str) -> list[tuple[str, str]]:
    """`msgid` and any `msgid_plural`, each with the keyword of its translation."""
    if not message.text("msgid_plural"):
        return [("msgid", "msgstr")]
    forms, present = declared or PluralForms.of_language(language), len(message.translations)
    one, many = (forms.singular, forms.plural) if declared or forms.count == present else (0, min(1, present - 1))
    return [("msgid", f"msgstr[{one}]"), ("msgid_plural", f"msgstr[{many}]")]
