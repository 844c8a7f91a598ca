"""Writes a model's new settings into params.yaml, and leaves every other character of the file as it is.

Loading the file and dumping it again would keep its comments, but not its spacing or its line breaks. So the parser
only says where each value stands, and that piece of the text is replaced.

An entry may share values with another one through an anchor (`&base`, `<<: *base`), so one edit can change both. Edits
are therefore made until the whole file reads as it should, which gives the other entry its old values back.
"""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from nmt.base.files import atomic
from nmt.base.params import PARAMS
from nmt.console.errors import NmtError

MERGE_KEY = "<<"


@dataclass(frozen=True)
class Place:
    """Where a value stands in the text, and where its own values do if it is a mapping that is written out."""

    event: Any  # the parser's first event of the value
    start: int
    end: int
    keys: dict[str, "Place"] = field(default_factory=dict)
    key_column: int = 0


def write_params(wanted: dict[str, Any]) -> None:
    """Edits params.yaml until it holds `wanted`, or stops and leaves it as it was."""
    try:
        text = edited(PARAMS.read_bytes().decode(), wanted)
    except (UnicodeDecodeError, YAMLError):
        raise NmtError(
            "params.yaml is not in UTF-8, or is laid out in a way that nmt cannot edit. Enter the settings by hand."
        ) from None
    file = PARAMS.resolve()  # it may be a link to a shared file
    with atomic(file) as scratch:
        scratch.write_bytes(text.encode())
        shutil.copymode(file, scratch)


def edited(text: str, wanted: dict[str, Any]) -> str:
    """Returns YAML that reads as `wanted`, and differs from `text` only where it must."""
    while (present := YAML(typ="safe", pure=True).load(text)) != wanted:
        events = YAML(typ="safe", pure=True).parse(text)
        root = next(event for event in events if isinstance(event, NodeEvent))
        text = _with_next_edit(text, _locate(root, events), present, wanted)
    return text


def _locate(first: Any, events: Iterator[Any]) -> Place:
    """Reads the events of one value, from its `first`, and returns its place."""
    if not isinstance(first, CollectionStartEvent):
        return Place(first, first.start_mark.index, first.end_mark.index)
    inner: list[Place] = []
    while not isinstance(event := next(events), CollectionEndEvent):
        place = _locate(event, events)
        if place.start == place.end:  # a key without a value, which the parser puts at whatever comes next
            place = Place(event, inner[-1].end + len(":"), inner[-1].end + len(":"))
        inner.append(place)
    start = first.start_mark.index
    end = event.end_mark.index if first.flow_style else inner[-1].end  # a block's own end lies after its comments
    if not (isinstance(first, MappingStartEvent) and inner):
        return Place(first, start, end)
    keys = {key.event.value: value for key, value in zip(inner[::2], inner[1::2], strict=True)}
    return Place(first, start, end, keys, key_column=inner[0].event.start_mark.column)


def _with_next_edit(text: str, place: Place, present: Any, wanted: Any) -> str:
    """Mends the first difference between the value that is `present` at a place and the one that is `wanted` there."""
    if not (place.keys and isinstance(wanted, dict)):
        return _replaced(text, place, wanted)
    if place.keys.keys() - wanted.keys() - {MERGE_KEY}:  # a key is to go, such as a set of `data`
        return _replaced(text, place, wanted)
    if present.keys() - wanted.keys():  # it has inherited a key that was added to another entry
        inherited = {key: value for key, value in wanted.items() if key not in place.keys}
        return _replaced(text, place.keys[MERGE_KEY], inherited)
    key = next(key for key in wanted if key not in present or present[key] != wanted[key])
    if key in place.keys:
        return _with_next_edit(text, place.keys[key], present[key], wanted[key])
    return _appended(text, place, f"{key}: {in_one_line(wanted[key])}")


def _replaced(text: str, place: Place, value: Any) -> str:
    """Returns the text with another value at a place. An anchor stays, as other entries name it."""
    event = place.event
    has_anchor = isinstance(event, ScalarEvent | CollectionStartEvent) and event.anchor
    anchor = f"&{event.anchor} " if has_anchor else ""
    space = " " if place.start == place.end else ""  # after the colon of a key that had no value
    return f"{text[: place.start]}{space}{anchor}{in_one_line(value)}{text[place.end :]}"


def _appended(text: str, mapping: Place, pair: str) -> str:
    """Returns the text with a further `key: value` at the end of a mapping."""
    end = max(value.end for value in mapping.keys.values())
    if mapping.event.flow_style:
        return f"{text[:end]}, {pair}{text[end:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    rest_of_line, _, _ = text[end:].partition("\n")  # which may hold a comment on the last key
    end += len(rest_of_line.removesuffix("\r"))
    return f"{text[:end]}{newline}{' ' * mapping.key_column}{pair}{text[end:]}"


def in_one_line(value: Any) -> str:
    """Returns a value as YAML in flow style, such as `{tokens: 512}`."""
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.default_flow_style, yaml.width = True, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({"value": value}, text)  # by itself, a scalar would be written as a document
    return text.getvalue().removeprefix("{value: ").removesuffix("}\n")
