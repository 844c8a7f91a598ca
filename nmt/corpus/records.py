"""JSON records: one on each line, or all in an array."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from more_itertools import collapse

from nmt.base.errors import NmtError
from nmt.base.text import BYTE_ORDER_MARK, Row
from nmt.corpus.archives import Document
from nmt.corpus.labels import COUNTERS, ROLES, find_columns, fold, names_both, rank
from nmt.corpus.parts import Part, Request, Unrelated

SAMPLE = 200  # records
HALF_CHARACTER = re.compile("[\ud800-\udfff]")

Records = Iterator[tuple[str, dict[str, object]]]  # each with its place, for messages
_parse = json.JSONDecoder(parse_int=str, parse_float=str).decode


def read_jsonl(document: Document, request: Request) -> list[Part]:
    return [_part(document, request, _on_lines)]


def read_json(document: Document, request: Request) -> list[Part]:
    """Data sets often call JSON Lines `.json`, and keep other JSON beside them."""
    first, _, rest = document.head().lstrip().partition("\n")
    source = _on_lines if first.startswith("{") and rest.lstrip().startswith("{") else _in_one_value
    if not any(_relevant(record, request) for _, record in islice(source(document), SAMPLE)):
        raise Unrelated("it holds no records that name either language")
    return [_part(document, request, source)]


def _relevant(record: dict[str, object], request: Request) -> bool:
    texts = [key for key, value in record.items() if isinstance(value, str) and fold(key) not in (*COUNTERS, "source")]
    return names_both(list(record), request) or any(
        rank(key, side, request.languages) for key in texts for side in ROLES
    )


def _on_lines(document: Document) -> Records:
    for number, line in enumerate(document.lines(), 1):
        if line := line.removeprefix(BYTE_ORDER_MARK).strip():
            where = f"{document.label}, line {number}"
            if not isinstance(record := _load(line, where), dict):
                raise NmtError(f"{where}: not a JSON object.")
            yield where, _texts(record)


def _in_one_value(document: Document) -> Records:
    value = _load(document.whole(), document.label)
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield f"{document.label}, record {number}", _texts(record) if isinstance(record, dict) else {}


def _load(text: str, where: str) -> object:
    try:
        return _parse(text)
    except (ValueError, RecursionError) as error:
        raise NmtError(f"{where}: not valid JSON ({error}).") from None


def _texts(record: dict[str, object]) -> dict[str, object]:
    return nested if isinstance(nested := record.get("translation"), dict) else record


def _part(document: Document, request: Request, source: Callable[[Document], Records]) -> Part:
    """A record that lacks a language has a blank side."""
    if any(isinstance(column, int) for column in request.settings.columns or []):  # positions are for tables
        request = replace(request, settings=request.settings.model_copy(update={"columns": None}))
    sample = [record for _, record in islice(source(document), SAMPLE)]
    usual = list(dict.fromkeys(key for record in sample for key in record))

    @lru_cache(maxsize=256)
    def keys_in(present: tuple[str, ...]) -> list[str]:
        """Where `id` is the record's number, it does not stand in for a missing translation."""
        labels = [key for key in present if fold(key) not in COUNTERS or not names_both([*set(usual) - {key}], request)]
        if not names_both(labels, request):
            return []

        def values(place: int) -> Iterator[str]:
            return (str(record.get(labels[place]) or "") for record in sample)

        return [labels[place] for place in find_columns(labels, values, request, document.label)]

    keys = next(filter(None, (keys_in(tuple(record)) for _, record in source(document))), None)
    if keys is None:
        wanted = request.settings.columns or [request.languages.source, request.languages.target]
        raise NmtError(
            f"{document.label} has no record with both {' and '.join(map(str, wanted))}. "
            f"It has: {', '.join(usual[:30]) or 'nothing'}.{request.advice('columns', 'the keys to take')}"
        )

    def rows() -> Iterator[Row]:
        for where, record in source(document):
            yield _row([record.get(key) for key in keys_in(tuple(record)) or keys], where)

    return Part(document.label, f"keys {keys[0]} → {', '.join(keys[1:])}", rows, (document.path,))


def _row(values: list[object], where: str) -> Row:
    """A list of translations gives several references."""
    texts = []
    for value in (values[0], *collapse(values[1:], base_type=dict, levels=1)):
        if not isinstance(value, str | None):
            raise NmtError(f"{where}: a language's value is not text.")
        if value and HALF_CHARACTER.search(value):
            raise NmtError(f"{where}: an escape spells half a character.")
        texts.append(value or "")
    return tuple(texts) if len(texts) > 1 else (texts[0], "")
