"""Nested JSON. The input holds the source's strings; the translations so far are in the output, if it exists."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from babel import Locale, UnknownLocaleError

from nmt.base.languages import base_language
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.localization.catalogue import Catalogue, Entry, read_file, space_before
from nmt.localization.messages import Message
from nmt.markup.spans import Edit, splice

Keys = tuple[str | int, ...]
CATEGORIES = ("zero", "one", "two", "few", "many")
_SKIPPED = re.compile(r"[\s\ufeff,:]*")


@dataclass
class Value:
    first: int  # where its key starts, if it has one
    start: int
    end: int = 0
    plain: object = None  # a string, number or boolean
    children: dict[str | int, "Value"] = field(default_factory=dict)

    def leaves(self, keys: Keys = ()) -> Iterator[tuple[Keys, "Value"]]:
        if not self.children:
            yield keys, self
        for key, child in self.children.items():
            if not str(key).startswith(("@", "$schema")):  # metadata
                yield from child.leaves((*keys, key))


def read_json(path: Path, languages: Languages, existing: Path | None = None) -> Catalogue:
    text, encoding = _read(path)
    text = splice(text, _plural_forms(text, _locate(text), _categories(languages.target)))
    strings = {keys: leaf.plain for keys, leaf in _locate(text).leaves() if isinstance(leaf.plain, str)}
    sources, done = {keys: source for keys, source in strings.items() if source.strip()}, {}
    if not sources or any(" " in str(keys[-1]) for keys in strings if keys and not strings[keys]):
        sources, done = {keys: keys[-1] for keys in strings if keys and isinstance(keys[-1], str)}, sources
    if existing:
        old, encoding = _read(existing)
        done |= {keys: str(leaf.plain) for keys, leaf in _locate(old).leaves() if leaf.plain not in ("", None)}
        text = splice(old, _additions(text, _locate(text), old, _locate(old), existing))
    catalogue = Catalogue(text, partial(str.encode, encoding=encoding, errors="backslashreplace"))
    escaped = text.isascii() and "\\u" in text
    for keys, leaf in _locate(text).leaves():
        if keys in done and leaf.plain:
            catalogue.translated += 1
        elif keys in sources:
            message = Message(sources[keys], frozenset({"json"}))
            catalogue.entries.append(Entry(".".join(map(str, keys)), [message], partial(_fill, leaf, escaped)))
    return catalogue


def _fill(leaf: Value, escaped: bool, translations: Sequence[str]) -> list[Edit]:
    return [Edit(leaf.start, leaf.end, json.dumps(translations[0], ensure_ascii=escaped))]


def _read(path: Path) -> tuple[str, str]:
    text, encoding = read_file(path)
    try:
        if not isinstance(json.loads(text.removeprefix("\ufeff")), dict | list):
            raise ValueError("it holds no object")
        _locate(text)
    except (ValueError, RecursionError) as error:
        raise NmtError(f"{path} is not a JSON catalogue: {error}.") from None
    return text, encoding


def _locate(text: str, place: int = 0, keyed: bool = False) -> Value:
    """The value at `place` of valid JSON, with the places of all that it holds."""

    def skip(place: int) -> int:
        return _SKIPPED.match(text, place).end()  # type: ignore[union-attr]

    read, first = json.JSONDecoder().raw_decode, skip(place)
    value = Value(first, skip(read(text, first)[1]) if keyed else first)
    if (bracket := text[value.start]) not in "{[":
        value.plain, value.end = read(text, value.start)
        return value
    place = skip(value.start + 1)
    while text[place] not in "}]":
        key = read(text, place)[0] if bracket == "{" else len(value.children)
        value.children[key] = child = _locate(text, place, keyed=bracket == "{")
        place = skip(child.end)
    value.end = place + 1
    return value


def _additions(source: str, wanted: Value, text: str, present: Value, path: Path) -> Iterator[Edit]:
    """What `text` lacks of `source` is copied to the end of the object that it belongs in."""
    if not wanted.children:
        return
    if not present.children and not present.plain:
        yield Edit(present.start, present.end, source[wanted.start : wanted.end])
        return
    if source[wanted.start] != text[present.start]:
        line = text.count("\n", 0, present.start) + 1
        raise NmtError(f"{path}, line {line}: this is nested differently from the input.")
    last = max(present.children.values(), key=lambda child: child.end)
    for key, child in wanted.children.items():
        if key in present.children:
            yield from _additions(source, child, text, present.children[key], path)
        else:
            yield Edit(last.end, last.end, f",{space_before(text, last.first)}{source[child.first : child.end]}")


def _plural_forms(text: str, value: Value, categories: Sequence[str]) -> Iterator[Edit]:
    """i18next names them `key_one` and `key_other`. Those that the target language adds start as the latter."""
    for key, child in value.children.items():
        yield from _plural_forms(text, child, categories)
        stem = str(key).removesuffix("other")
        if str(key).endswith("_other") and f"{stem}one" in value.children and isinstance(child.plain, str):
            rest = f": {text[child.start : child.end]},{space_before(text, child.first)}"
            names = [stem + category for category in categories if stem + category not in value.children]
            yield Edit(child.first, child.first, "".join(json.dumps(name, ensure_ascii=False) + rest for name in names))


def _categories(language: str) -> list[str]:
    try:
        return [name for name in CATEGORIES if name in Locale.parse(base_language(language)).plural_form.tags]
    except (UnknownLocaleError, ValueError):
        return []
