"""A reader for each kind of corpus file. Each yields pairs, blank sides included, in the file's order."""

import json
import re
from collections.abc import Callable, Iterator

import polib

from nmt.base.errors import NmtError
from nmt.base.files import aligned
from nmt.base.text import Languages, Pair
from nmt.corpus.archives import Document
from nmt.corpus.labels import pick_sides, same_language
from nmt.corpus.tables import read_csv, read_tsv
from nmt.corpus.tmx import read_tmx

MAX_PO_CHARACTERS = 50_000_000  # the one format that is read whole


def read_aligned(source: Document, target: Document) -> Iterator[Pair]:
    return aligned(source.lines(), target.lines(), source.label, target.label)


def read_jsonl(document: Document, languages: Languages) -> Iterator[Pair]:
    def records() -> Iterator[list[tuple[str, object]]]:
        for number, line in enumerate(document.lines(), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line, parse_int=str, parse_float=str)
                nested = record.get("translation")
                items = list((nested if isinstance(nested, dict) else record).items())
                "".join(text for _, text in items if isinstance(text, str)).encode()  # JSON can spell half a character
            except (ValueError, AttributeError, RecursionError) as error:
                raise NmtError(f"{document.label}, line {number}: not a JSON object of valid text ({error}).") from None
            yield items

    return pick_sides(records(), languages, document.label)


def read_po(document: Document, languages: Languages) -> Iterator[Pair]:
    """`msgid` is the source, unless the catalogue translates into the source language. Fuzzy entries count as blank."""
    lines, size = [], 0
    for line in document.lines():
        if (size := size + len(line) + 1) > MAX_PO_CHARACTERS:
            raise NmtError(
                f"{document.label} is longer than the limit of {MAX_PO_CHARACTERS:,} characters for a PO file."
            )
        lines.append(re.sub(r"\s", " ", line))  # polib would end a line at U+2028 and its kin
    try:
        catalogue = polib.pofile("\n".join(lines) + "\n", encoding="utf-8")
    except OSError as error:
        raise NmtError(f"{document.label} is not a valid PO file: {error}") from None
    language = catalogue.metadata.get("Language") or languages.target
    forward = same_language(language, languages.target) or same_language(languages.target, language)
    if not forward and not same_language(language, languages.source):
        raise NmtError(
            f"{document.label} translates into {language}, which is neither corpus.source nor corpus.target."
        )
    for entry in catalogue:
        if not entry.obsolete:
            translations = [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
            for original, translation in zip((entry.msgid, entry.msgid_plural), translations, strict=False):
                pair = original, "" if entry.fuzzy else translation
                yield pair if forward else (pair[1], pair[0])


READERS: dict[str, Callable[[Document, Languages], Iterator[Pair]]] = {
    ".tsv": read_tsv,
    ".csv": read_csv,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".tmx": read_tmx,
    ".po": read_po,
}
