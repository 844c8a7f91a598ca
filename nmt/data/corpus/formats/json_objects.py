"""Reads JSON records such as `{"en": "Yes", "de": "Ja"}`, which stand one on each line or all in an array."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice

from more_itertools import collapse, flatten

from nmt.base.text import BYTE_ORDER_MARK, Row
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document
from nmt.data.corpus.language_labels import ROLES, find_columns, is_counter, names_both, rank
from nmt.data.corpus.reader_interface import Part, Reading, Unrelated

SAMPLE = 200  # records
HALF_CHARACTER = re.compile("[\ud800-\udfff]")

Objects = Iterator[tuple[str, dict[str, object]]]  # each with its place, for messages
_parse = json.JSONDecoder(parse_int=str, parse_float=str).decode


def read_jsonl(document: Document, reading: Reading) -> list[Part]:
    return [_part(document, reading, _on_lines)]


def read_json(document: Document, reading: Reading) -> list[Part]:
    """Reads a `.json` file, or skips it if it holds no pairs.

    Data sets often give that ending to JSON Lines too, and keep other JSON beside them.
    """
    head = document.head()
    keys = dict.fromkeys(re.findall(r'"([^"\n]{1,60})"\s*:', head), "")  # so that other JSON need not be valid
    first, _, rest = head.lstrip().partition("\n")
    source = _on_lines if first.startswith("{") and rest.lstrip().startswith("{") else _in_one_value
    records = (record for _, record in islice(source(document), SAMPLE))
    if not (_names_a_language(keys, reading) and any(_names_a_language(record, reading) for record in records)):
        raise Unrelated("it holds no records that name either language")
    return [_part(document, reading, source)]


def _names_a_language(record: Mapping[str, object], reading: Reading) -> bool:
    """Tells whether a record's keys name both sides, or one of them beside a text."""
    texts = [
        key
        for key, value in record.items()
        if isinstance(value, str) and not value.isdigit() and key != "source" and not is_counter(key)
    ]
    return names_both(list(record), reading) or any(
        rank(key, side, reading.languages) for key in texts for side in ROLES
    )


def _on_lines(document: Document) -> Objects:
    """Yields the records of JSON Lines."""
    for number, line in enumerate(document.lines(), 1):
        if line := line.removeprefix(BYTE_ORDER_MARK).strip():
            where = f"{document.label}, line {number}"
            if not isinstance(record := _load(line, where), dict):
                raise NmtError(f"{where}: not a JSON object.")
            yield where, _unnested(record)


def _in_one_value(document: Document) -> Objects:
    """Yields the records of a file that is one array, or one record."""
    value = _load(document.whole(), document.label)
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield f"{document.label}, record {number}", _unnested(record) if isinstance(record, dict) else {}


def _load(text: str, where: str) -> object:
    try:
        return _parse(text)
    except (ValueError, RecursionError) as error:
        raise NmtError(f"{where}: not valid JSON ({error}).") from None


def _unnested(record: dict[str, object]) -> dict[str, object]:
    """Returns the object that holds the texts. Hugging Face's data sets nest it under `translation`."""
    nested = record.get("translation")
    return nested if isinstance(nested, dict) else record


def _part(document: Document, reading: Reading, source: Callable[[Document], Objects]) -> Part:
    """Finds the keys of the two sides, and returns the records' rows.

    A record that lacks a language has a blank side.
    """
    if any(isinstance(column, int) for column in reading.settings.columns or []):  # positions are for tables
        reading = replace(reading, settings=reading.settings.model_copy(update={"columns": None}))
    sample = [record for _, record in islice(source(document), SAMPLE)]

    def choose(labels: Sequence[str]) -> list[str]:
        """Returns the keys of the source and of each reference, or none if these keys do not name both sides."""

        def values(index: int) -> Iterator[str]:
            return (str(record.get(labels[index]) or "") for record in sample)

        found = names_both(labels, reading)
        return [labels[index] for index in find_columns(labels, values, reading, document.label)] if found else []

    records = chain(sorted(sample, key=len, reverse=True), (record for _, record in source(document)))
    usual = next(filter(None, (choose(list(record)) for record in records)), [])
    if not usual:
        wanted = reading.settings.columns or [reading.languages.source, reading.languages.target]
        seen = list(dict.fromkeys(flatten(sample)))
        raise NmtError(
            f"{document.label} has no record with both {' and '.join(map(str, wanted))}. "
            f"It has: {', '.join(seen[:30]) or 'nothing'}.{reading.advice('columns', 'the keys to take')}"
        )

    @lru_cache(maxsize=256)
    def keys_among(present: tuple[str, ...]) -> list[str]:
        """Chooses the keys for one record. An `id` that numbers the records never replaces a missing translation."""
        return choose([key for key in present if key in usual or not is_counter(key)]) or usual

    def rows() -> Iterator[Row]:
        for where, record in source(document):
            yield _row([record.get(key) for key in keys_among(tuple(record))], where)

    return Part(document.label, f"keys {usual[0]} → {', '.join(usual[1:])}", rows, (document.path,))


def _row(values: list[object], where: str) -> Row:
    """Makes a row of a record's values, which must be text. A list of translations gives several references."""
    texts = []
    for value in (values[0], *collapse(values[1:], base_type=dict, levels=1)):
        if not isinstance(value, str | None):
            raise NmtError(f"{where}: a language's value is not text.")
        if value and HALF_CHARACTER.search(value):
            raise NmtError(f"{where}: an escape spells half a character.")
        texts.append(value or "")
    return tuple(texts) if len(texts) > 1 else (texts[0], "")
