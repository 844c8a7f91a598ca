"""Tells which strings of a JSON catalogue are texts to translate, and what the file says about each.

Frameworks lay their catalogues out in three ways:

    {"open": "Open"}                                          plain strings, perhaps nested
    {"open": {"message": "Open", "description": "A verb"}}    records
    {"Open": ""}                                              texts as keys
"""

import re
from collections.abc import Iterator

from nmt.apps.localization.catalogue import limit_in
from nmt.apps.localization.json.syntax import Keys, Value, string
from nmt.apps.localization.messages.translating import Message
from nmt.data.corpus.formats.po_folders import KEY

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
_TAG = re.compile(r"[a-z]{2,3}([-_]\w+)*")  # `de` or `pt_BR`
# A value for a program to read: `large`, `#fff`, `/help` or `NOT_FOUND`
_NAME = re.compile(r"[a-z\d#/.][\w#/.:?=&%-]*|[A-Z\d]+(_[A-Z\d]+)+", re.ASCII)
_METADATA_KEY = re.compile(r"@\S*|\$schema|_+comment\w*|//.*|smartling")  # such as ARB's `@title` and `@@locale`
_PLURAL_SUFFIX = re.compile(r"(_ordinal)?_(zero|one|two|few|many|other)$")  # the `_one` of `file_one`


def is_metadata(key: str | int) -> bool:
    """Tells whether a key holds notes or settings, and no text of the program."""
    return bool(_METADATA_KEY.fullmatch(str(key)))


def declared_language(root: Value) -> str:
    """Returns the language that the file names, or "". Only a tag counts, as `locale` may be a text's key."""
    found = (root.by_key[key].text for key in LANGUAGE_FIELDS if key in root.by_key)
    return next((tag for tag in found if _TAG.fullmatch(tag)), "")


def with_language(root: Value, tag: str) -> Value:
    """Returns the catalogue with `tag` in place of the language that it declares, if it declares one."""
    old = declared_language(root)
    if not old:
        return root
    new = string(tag.replace("-", "_") if "@@locale" in root.by_key else tag.replace("_", "-"))
    return root.holding(
        [
            member._replace(value=new) if member.key in LANGUAGE_FIELDS and member.value.text == old else member
            for member in root.members
        ]
    )


def language_keys(root: Value) -> list[str]:
    """Returns the root's keys if all are languages' tags that hold objects, as in `{"en": {…}}`."""
    tags = [str(key) for key, value in root.by_key.items() if value.kind == "{" and _TAG.fullmatch(str(key))]
    return tags if len(tags) == len(root.by_key) else []


def with_only_key(root: Value, key: str) -> Value:
    """Returns an object of one member with that member's key changed."""
    return root.holding(
        [member._replace(key=key, head=member.head.replace(str(member.key), key, 1)) for member in root.members]
    )


def text_field(value: Value) -> str | None:
    """Returns the key under which a record holds its text, or None if the value is no record."""
    return next((key for key in TEXT_FIELDS if key in value.by_key and not value.by_key[key].kind), None)


def holds_records(root: Value) -> bool:
    """Tells whether all entries are records. A plain catalogue may have a `message` too, but not in each."""
    entries = [value for key, value in root.by_key.items() if not is_metadata(key)]
    plain = sum(value.by_key.keys() <= RECORD_FIELDS for value in entries)
    return bool(entries) and all(map(text_field, entries)) and plain > len(entries) / 2


def messages(root: Value) -> dict[Value, Message]:
    """Returns the message of each string that is a text to translate, with its notes and its limit of length."""
    language, found = declared_language(root), {}
    for keys, leaf, notes in _texts(root, (), holds_records(root)):
        if not leaf.text.strip() or (keys[0] in LANGUAGE_FIELDS and leaf.text == language):
            continue
        comments = [notes[key].text for key in NOTE_FIELDS if key in notes and notes[key].text]
        stated = [str(notes[key].plain) for key in LIMIT_FIELDS if key in notes]
        limits = [int(limit) for limit in stated if limit.isdecimal()]
        limit = min(filter(None, [*limits, limit_in(*comments)]), default=None)
        hint = "\n".join([".".join(map(str, keys)), *comments])
        found[leaf] = Message(leaf.text, frozenset({"json"}), limit, hint)
    return found


def _texts(value: Value, keys: Keys, records: bool) -> Iterator[tuple[Keys, Value, dict[str | int, Value]]]:
    """Yields each leaf that may be a text, with its keys and the fields that describe it."""
    in_item = bool(keys) and isinstance(keys[-1], int)
    for key, child in value.by_key.items():
        if is_metadata(key) or (in_item and key in PROGRAM_FIELDS and _NAME.fullmatch(child.text)):
            continue
        field = text_field(child)
        if field and (records or field == "defaultMessage"):
            yield (*keys, key), child.by_key[field], child.by_key
        elif child.kind:
            yield from _texts(child, (*keys, key), False)
        else:  # ARB describes `title` under `@title`
            yield (*keys, key), child, value.by_key[f"@{key}"].by_key if f"@{key}" in value.by_key else {}


def as_strings(root: Value) -> Value:
    """Returns the catalogue with each record replaced by its text, which is how FormatJS keeps translations."""
    return root.holding(
        [
            member._replace(value=member.value.by_key.get(text_field(member.value) or "", member.value))
            for member in root.members
        ]
    )


def has_texts_as_keys(root: Value, translated: bool) -> bool:
    """Tells whether the keys are the source's texts, as in Laravel and at times in i18next.

    In a file that is not `translated`, their values are then empty or repeat the keys.
    """
    pairs = [(str(keys[-1]), leaf.text) for keys, leaf in root.leaves() if not any(map(is_metadata, keys))]
    prose = [key for key, text in pairs if _is_prose(key) and (translated or text in ("", key))]
    blank = not any(text for _, text in pairs)
    return len(prose) > len(pairs) / 2 or (blank and sum(" " in key for key, _ in pairs) >= len(pairs) / 2)


def _is_prose(key: str) -> bool:
    return not (key[:1].islower() or key.isdecimal() or KEY.match(key) or (key.isupper() and " " not in key))


def with_keys_as_texts(value: Value, everywhere: bool) -> Value:
    """Returns a copy in which each empty string, or with `everywhere` every string, is its own key."""
    members = []
    for member in value.members:
        child = member.value
        if child.kind and not is_metadata(member.key):
            child = with_keys_as_texts(child, everywhere)
        elif isinstance(member.key, str) and not is_metadata(member.key) and (everywhere or child.is_vacant):
            child = string(_PLURAL_SUFFIX.sub("", member.key))
        members.append(member._replace(value=child))
    return value.holding(members)
