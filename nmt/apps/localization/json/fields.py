"""Which strings of a JSON catalogue are text, and what the file says about each."""

import re
from collections.abc import Iterator

from nmt.apps.localization.catalogue import limit_in
from nmt.apps.localization.json.syntax import Keys, Value, string
from nmt.apps.localization.messages.translating import Message
from nmt.data.corpus.formats.locales import KEY

LANGUAGE_FIELDS = ("@@locale", "locale", "@@language")
# A record holds one text with notes on it: of a browser extension, FormatJS, Transifex, Lokalise and the like.
TEXT_FIELDS = ("defaultMessage", "message", "string", "translation")
NOTE_FIELDS = ("description", "meaning", "context", "comment", "developer_comment", "notes", "note")
LIMIT_FIELDS = ("character_limit", "limit", "maxLength", "max_length", "x-max-length")
RECORD_FIELDS = {*TEXT_FIELDS, *NOTE_FIELDS, *LIMIT_FIELDS, "placeholders", "id", "hash", "tags"}
# In an item of an array, these are for the program if they hold a name such as `large`.
PROGRAM_FIELDS = (
    "id",
    "key",
    "value",
    "type",
    "kind",
    "icon",
    "slug",
    "code",
    "color",
    "variant",
    "url",
    "href",
    "src",
)
_TAG = re.compile(r"[a-z]{2,3}([-_]\w+)*")
_NAME = re.compile(r"[a-z\d#/.][\w#/.:?=&%-]*|[A-Z\d]+(_[A-Z\d]+)+", re.ASCII)


def is_metadata(key: str | int) -> bool:
    return bool(re.fullmatch(r"@\S*|\$schema|_+comment\w*|//.*|smartling", str(key)))


def declared_language(root: Value) -> str:
    """`locale` may just as well be the key of a text."""
    found = (root.by_key[key].text for key in LANGUAGE_FIELDS if key in root.by_key)
    return next((tag for tag in found if _TAG.fullmatch(tag)), "")


def with_language(root: Value, tag: str) -> Value:
    if not (old := declared_language(root)):
        return root
    new = string(tag.replace("-", "_") if "@@locale" in root.by_key else tag.replace("_", "-"))
    return root.holding(
        [m._replace(value=new) if m.key in LANGUAGE_FIELDS and m.value.text == old else m for m in root.members]
    )


def language_keys(root: Value) -> list[str]:
    """All its keys, if each looks like a language's tag and holds an object."""
    tags = [str(key) for key, value in root.by_key.items() if value.kind == "{" and _TAG.fullmatch(str(key))]
    return tags if len(tags) == len(root.by_key) else []


def with_only_key(root: Value, key: str) -> Value:
    return root.holding([m._replace(key=key, head=m.head.replace(str(m.key), key, 1)) for m in root.members])


def text_field(value: Value) -> str | None:
    return next((key for key in TEXT_FIELDS if key in value.by_key and not value.by_key[key].kind), None)


def holds_records(root: Value) -> bool:
    """An ordinary catalogue may have a `message` and a `description` too, but not in every entry."""
    entries = [value for key, value in root.by_key.items() if not is_metadata(key)]
    plain = sum(value.by_key.keys() <= RECORD_FIELDS for value in entries)
    return bool(entries) and all(map(text_field, entries)) and plain > len(entries) / 2


def messages(root: Value) -> dict[Value, Message]:
    language, found = declared_language(root), {}
    for keys, leaf, notes in _texts(root, (), holds_records(root)):
        if leaf.text.strip() and not (keys[0] in LANGUAGE_FIELDS and leaf.text == language):
            said = [note.text for key in NOTE_FIELDS if (note := notes.get(key)) and note.text]
            limits = [str(notes[key].plain) for key in LIMIT_FIELDS if key in notes]
            limit = min(filter(None, [*map(int, filter(str.isdecimal, limits)), limit_in(*said)]), default=None)
            found[leaf] = Message(leaf.text, frozenset({"json"}), limit, "\n".join([".".join(map(str, keys)), *said]))
    return found


def _texts(value: Value, keys: Keys, records: bool) -> Iterator[tuple[Keys, Value, dict[str | int, Value]]]:
    in_item = bool(keys) and isinstance(keys[-1], int)
    for key, child in value.by_key.items():
        if is_metadata(key) or (in_item and key in PROGRAM_FIELDS and _NAME.fullmatch(child.text)):
            continue
        if (field := text_field(child)) and (records or field == "defaultMessage"):
            yield (*keys, key), child.by_key[field], child.by_key
        elif child.kind:
            yield from _texts(child, (*keys, key), False)
        else:
            yield (*keys, key), child, value.by_key[f"@{key}"].by_key if f"@{key}" in value.by_key else {}


def as_strings(root: Value) -> Value:
    """Each record as its text alone, which is how FormatJS keeps translations."""
    return root.holding(
        [m._replace(value=m.value.by_key.get(text_field(m.value) or "", m.value)) for m in root.members]
    )


def has_texts_as_keys(root: Value, translated: bool) -> bool:
    """As Laravel has, and i18next may. In the source language, their values are empty or the same again."""
    pairs = [(str(keys[-1]), leaf.text) for keys, leaf in root.leaves() if not any(map(is_metadata, keys))]
    prose = [key for key, text in pairs if _is_prose(key) and (translated or text in ("", key))]
    blank = not any(text for _, text in pairs)
    return len(prose) > len(pairs) / 2 or (blank and sum(" " in key for key, _ in pairs) >= len(pairs) / 2)


def _is_prose(key: str) -> bool:
    return not (key[:1].islower() or key.isdecimal() or KEY.match(key) or (key.isupper() and " " not in key))


def with_keys_as_texts(value: Value, everywhere: bool) -> Value:
    """Where a string is empty, or `everywhere`."""
    members = []
    for member in value.members:
        child = member.value
        if child.kind and not is_metadata(member.key):
            child = with_keys_as_texts(child, everywhere)
        elif isinstance(member.key, str) and not is_metadata(member.key) and (everywhere or child.is_vacant):
            child = string(re.sub(r"(_ordinal)?_(zero|one|two|few|many|other)$", "", member.key))
        members.append(member._replace(value=child))
    return value.holding(members)
