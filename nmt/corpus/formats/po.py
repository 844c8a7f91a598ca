"""One gettext catalogue."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import polib

from nmt.console.errors import NmtError
from nmt.corpus.archives import Document
from nmt.corpus.formats.plurals import PluralForms

STRING = r'"((?:[^"\\\n]|\\.)*)"'
HEADER = re.compile(rf'^[ \t]*msgid\s*""\s*msgstr((?:\s*{STRING})+)', re.MULTILINE)
# polib would end a line at each of these.
NOT_LINE_ENDS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class MessageKey(NamedTuple):
    context: str | None
    entry: str  # the entry's msgid
    plural: bool
    repeat: int  # from 1; only catalogues joined with `cat` repeat an entry


@dataclass(frozen=True)
class Rendering:
    msgid: str  # or msgid_plural
    text: str  # blank if fuzzy or missing


def read_header(document: Document) -> dict[str, str]:
    """By lower-case name. The entries are not parsed, as most of a tree's catalogues are not wanted."""
    match = HEADER.search(document.head())
    text = "".join(re.findall(STRING, match[1])) if match else ""
    return {
        name.strip().lower(): value.strip() for name, _, value in (line.partition(":") for line in text.split("\\n"))
    }


def read_catalogue(document: Document, language: str) -> dict[MessageKey, Rendering]:
    header = read_header(document)
    charset = re.search(r"charset\s*=\s*([\w.:-]+)", header.get("content-type", ""), re.IGNORECASE)
    lines = document.declaring(charset and charset[1]).whole().split("\n")
    lines = [_tidy(line, f"{document.label}, line {number}") for number, line in enumerate(lines, 1)]
    try:
        entries = polib.pofile("".join(f"{line}\n" for line in lines), encoding="utf-8")
    except OSError as error:
        raise NmtError(f"{document.label} is not a valid PO file: {error}") from None
    entries = [entry for entry in entries if not entry.obsolete and entry.msgid]
    plurals = any(entry.msgid_plural for entry in entries)
    declared = PluralForms.parse(header.get("plural-forms", ""), document.label) if plurals else None
    messages, seen = {}, Counter[tuple[str | None, str]]()
    for entry in entries:
        seen[entry.msgctxt, entry.msgid] += 1
        for plural, translation in enumerate(_translations(entry, declared, language)):
            messages[MessageKey(entry.msgctxt, entry.msgid, bool(plural), seen[entry.msgctxt, entry.msgid])] = (
                translation
            )
    return messages


def _tidy(line: str, where: str) -> str:
    """A line as polib takes it: it is stricter about comments and spacing than gettext is."""
    if "\rmsgstr" in line:
        raise NmtError(f"{where}: lines end in CR alone. Save the file with LF or CRLF.")
    line = NOT_LINE_ENDS.sub(" ", line).strip("\ufeff \t")
    if line.startswith("#,"):
        return f"#, {line[2:]}" if line[2:].strip() else ""
    if line.startswith("#~"):  # obsolete entries stay, or their flags would pass to the next
        rest = _tidy(line[2:], where) if line[2:].lstrip().startswith(("msg", '"')) else ""
        return f"#~ {rest}" if rest else ""
    if line.startswith(("#", "domain ")):
        return ""
    if '"' in line and not re.fullmatch(rf'[^"]*{STRING}', line):  # polib would drop its last character
        raise NmtError(f"{where}: not a valid PO file, as a quote is missing or not escaped.")
    keyword = re.fullmatch(r'(msg\w+(?:\[\d+\])?)\s*(".*)?', line)
    return " ".join(keyword.groups('""')) if keyword else line


def _translations(entry: Any, declared: PluralForms | None, language: str) -> Iterator[Rendering]:
    """That of `msgid`, then that of any `msgid_plural`."""
    if not entry.msgid_plural:
        yield Rendering(entry.msgid, "" if entry.fuzzy else entry.msgstr)
        return
    forms = declared or PluralForms.of_language(language)
    places = forms.singular, forms.plural
    if not declared and forms.count != len(entry.msgstr_plural):
        places = 0, min(1, len(entry.msgstr_plural) - 1)
    for msgid, place in zip((entry.msgid, entry.msgid_plural), places, strict=True):
        yield Rendering(msgid, "" if entry.fuzzy else entry.msgstr_plural.get(place, ""))
