"""gettext's PO and POT files. A filled entry is marked `fuzzy`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from nmt.base.languages import base_language
from nmt.base.text import Languages
from nmt.corpus.formats.encodings import IN_PO
from nmt.corpus.formats.plurals import PluralForms
from nmt.corpus.formats.po_syntax import Clause, Message, header_fields, parse, quote
from nmt.localization import messages as rules
from nmt.localization.catalogue import Catalogue, Entry, read_file
from nmt.markup.spans import Edit, find_spans, splice

IN_UTF_8 = {"Content-Type": "text/plain; charset=UTF-8"}


def read_po(path: Path, languages: Languages) -> Catalogue:
    text, encoding = read_file(path)
    newline, messages = "\r\n" if "\r\n" in text else "\n", list(parse(text, path, encoding))
    catalogue = Catalogue(text, partial(_encode, encoding, newline))
    header, messages = _header(messages), [message for message in messages if message.text("msgid")]

    fields = header_fields(text)
    catalogue.language, new = fields.get("language", ""), {}
    forms = PluralForms.parse(fields.get("plural-forms", ""), str(path))
    if base_language(catalogue.language) == base_language(languages.source) != base_language(languages.target):
        catalogue.language, forms = "", None  # the source's own catalogue serves as a template
    if not catalogue.language:
        catalogue.language = new["Language"] = languages.target.replace("-", "_")
    if forms is None:
        forms = PluralForms.of_language(catalogue.language)
        if "plural-forms" in fields or any("msgid_plural" in message.clauses for message in messages):
            new["Plural-Forms"] = forms.header
    if not IN_PO.search(fields.get("content-type", "")):
        new |= IN_UTF_8

    for message in messages:
        if entry := _entry(message, forms, newline):
            catalogue.entries.append(entry)
        else:
            catalogue.translated += 1
        if "fuzzy" not in message.flag_names:
            catalogue.reviewed |= {(message.identity, text) for text in map(message.text, message.translations) if text}
    if catalogue.entries and new:
        catalogue.edits = [_set_fields(text, header, new, newline)]
    return catalogue


def _header(messages: Iterable[Message]) -> Clause | None:
    return next((message.clauses.get("msgstr") for message in messages if message.is_header), None)


def _entry(message: Message, forms: PluralForms, newline: str) -> Entry | None:
    present, singular = message.translations, message.text("msgid")
    sources = {"msgstr": singular}
    if plural := message.clauses.get("msgid_plural"):
        sources = {f"msgstr[{form}]": plural.value for form in range(forms.count)}
        if _singular_fits(singular, plural.value, forms):
            sources[f"msgstr[{forms.singular}]"] = singular
    wanted = {key: source for key, source in sources.items() if not message.text(key)}

    def fill(translations: Sequence[str]) -> list[Edit]:
        edits, end = [_mark_fuzzy(message, newline)], max(clause.end for clause in present.values())
        for key, translation in zip(wanted, translations, strict=True):
            new, old = quote(key, translation, newline), present.get(key)
            edits.append(Edit(old.start, old.end, new) if old else Edit(end, end, newline + new))
        spare = [clause for key, clause in present.items() if key not in sources and not clause.value]
        return edits + [
            Edit(max(p.end for p in message.clauses.values() if p.end <= s.start), s.end, "") for s in spare
        ]

    texts = [rules.Message(text, frozenset({"po", *message.flag_names})) for text in wanted.values()]
    return Entry(f"line {message.line}", texts, fill) if wanted else None


def _singular_fits(singular: str, plural: str, forms: PluralForms) -> bool:
    """ "One file" will not do for a form that also serves 21, as in Russian, or every number, as in Japanese."""
    ours, theirs = (Counter(span.text for span in find_spans(text)) for text in (singular, plural))
    return forms.count > 1 and (ours == theirs or (ours < theirs and forms.forms.count(forms.singular) == 1))


def _mark_fuzzy(message: Message, newline: str) -> Edit:
    if message.flags:
        place = message.flags[-1].start + len("#,")
        return Edit(place, place, "" if "fuzzy" in message.flag_names else " fuzzy,")
    place = min(clause.start for clause in message.clauses.values()) if message.previous is None else message.previous
    return Edit(place, place, f"#, fuzzy{newline}")


def _set_fields(text: str, header: Clause | None, fields: dict[str, str], newline: str) -> Edit:
    start = int(text.startswith("\ufeff"))
    written = text[header.start : header.end] if header else f'msgid ""{newline}msgstr ""'
    if header and header.value and not header.value.endswith("\n"):
        written = f'{written[:-1]}\\n"'
    for name, value in fields.items():
        old = re.search(rf'(?:(?<=")|(?<=\\n)){name}:.*?\\n', written, re.DOTALL | re.IGNORECASE)
        line = f"{name}: {value}\\n"
        written = written.replace(old[0], line, 1) if old else f'{written}{newline}"{line}"'
    return Edit(header.start, header.end, written) if header else Edit(start, start, written + 2 * newline)


def _encode(encoding: str, newline: str, text: str) -> bytes:
    """A file whose charset cannot hold its translations becomes UTF-8."""
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return splice(text, [_set_fields(text, _header(parse(text, "", encoding)), IN_UTF_8, newline)]).encode()
