"""Reads and writes the hidden file beside a JSON catalogue, which says where each translation came from.

After a header, it has a line such as this for each translation:

    {"key": ["menu", "open"], "source": "Open", "translation": "Öffnen", "review": true}
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from nmt.apps.localization.json.syntax import Keys, Value
from nmt.apps.localization.storage import StoredFile
from nmt.console.errors import NmtError

HEADER = {"format": 1, "about": "Kept by nmt localize. Commit it. Delete a line to accept that translation as it is."}


@dataclass(frozen=True)
class TranslationOrigin:
    """What one translation was made from, and whether it awaits review."""

    source: str
    translation: str  # as it was last seen; any other is a person's edit
    review: bool = False  # whether a model wrote it, and no person has accepted it
    changed_to: str = ""  # the source's new text, which the user has been told of
    replaced: str = ""  # a person's translation of an earlier source


def side_file(catalogue: Path) -> Path:
    """Returns the path of a catalogue's origins. It is hidden and has its own ending, so no framework loads it."""
    real = catalogue.resolve() if catalogue.is_symlink() else catalogue
    return real.with_name(f".{real.name}.nmt")


def read_origins(file: StoredFile, root: Value) -> dict[Value, TranslationOrigin]:
    """Returns the origin of each string under `root` that has one. A string that was moved is found by its text."""
    recorded, leaves = _read(file), {keys: leaf for keys, leaf in root.leaves() if leaf.text}
    origins = {}
    # First the strings that are unchanged.
    for keys, leaf in leaves.items():
        if keys in recorded and recorded[keys].translation == leaf.text:
            origins[leaf] = recorded.pop(keys)
    # Then those that have moved to another key.
    by_text = map_reduce(recorded, lambda keys: recorded[keys].translation)
    for leaf in leaves.values():
        if leaf not in origins and by_text.get(leaf.text):
            origins[leaf] = recorded.pop(by_text[leaf.text].pop(0))
    # Last those that a person has edited in their place.
    return origins | {leaf: recorded[keys] for keys, leaf in leaves.items() if leaf not in origins and keys in recorded}


def _read(file: StoredFile) -> dict[Keys, TranslationOrigin]:
    """Returns the file's origins by their keys, or raises an error that names a damaged line."""
    recorded = {}
    for number, line in enumerate(file.text.removeprefix("\ufeff").split("\n"), 1):
        try:
            fields: Any = json.loads(line) if line.strip() else HEADER
            if "format" not in fields:
                keys = tuple(fields.pop("key"))
                recorded[keys] = TranslationOrigin(**fields)
                if not all(isinstance(value, bool if name == "review" else str) for name, value in fields.items()):
                    raise TypeError
            elif fields["format"] != HEADER["format"]:
                raise NmtError(f"{file.path} was written by a newer nmt.")
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise NmtError(
                f"{file.path}, line {number}: this is damaged, so it is not known which translations await review. "
                "Mend the line, or restore the file."
            ) from None
    return recorded


def write_origins(root: Value, origins: Mapping[Value, TranslationOrigin]) -> bytes:
    """Returns the content of the file of origins, with its lines in the order of the catalogue."""
    lines = [
        {"key": keys} | {name: value for name, value in asdict(origins[leaf]).items() if value}
        for keys, leaf in root.leaves()
        if leaf in origins
    ]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in [HEADER, *lines])
    return text.encode(errors="backslashreplace")
