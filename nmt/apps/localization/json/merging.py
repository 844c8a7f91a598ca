"""Merges a JSON source with its translations so far. Nothing that a person wrote is dropped or moved to another key."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass

from nmt.apps.localization.json.arrays import match_items
from nmt.apps.localization.json.fields import is_metadata
from nmt.apps.localization.json.origins import TranslationOrigin
from nmt.apps.localization.json.syntax import JsonMember, Keys, Value

NULL = Value("null")  # keeps an item's place, and makes frameworks fall back
UNMATCHED = (
    "its items cannot be matched with the source's: "
    "put null where one is new, take out any whose source is gone, and keep the source's order"
)


@dataclass(frozen=True)
class Merger:
    """Walks the source and the output together, and builds the new output. `choose` decides about each text."""

    texts: Container[Value]  # the source's leaves that are text
    origins: Mapping[Value, TranslationOrigin]  # of the output's leaves
    # Given a text's keys, its source and what the output has there, returns what the output is to have.
    choose: Callable[[Keys, Value, Value | None], Value | None]
    refuse: Callable[[Keys, str], None]  # is told of each place that cannot be merged, and why

    def merge(self, source: Value, present: Value | None, keys: Keys = ()) -> Value | None:
        """Returns the new value at `keys`, where the output has `present`. None means that the key is left out."""
        if not self._has_text(source):
            return present or source
        if present and not present.is_vacant and not _is_same_kind(source, present):
            self.refuse(keys, "the output has another kind of value there than the source")
            return present
        if not source.kind:
            return self.choose(keys, source, present)
        return (self._merge_object if source.kind == "{" else self._merge_array)(source, present, keys)

    def _has_text(self, value: Value) -> bool:
        return any(leaf in self.texts for _, leaf in value.leaves())

    def _merge_object(self, source: Value, present: Value | None, keys: Keys) -> Value | None:
        """Merges key by key. The output keeps its order and its own keys, and gains keys only along with a text."""
        old = present.by_key if present else {}
        text_keys = {key for key, value in source.by_key.items() if self._has_text(value)}
        new = {key: self.merge(value, old.get(key), (*keys, key)) for key, value in source.by_key.items()}
        gains_text = any(new[key] and str(new[key]) != str(old.get(key)) for key in text_keys)
        may_be_absent = bool(keys) and isinstance(keys[-1], str)  # unlike the root, or an item of an array
        if not (present and old):
            wanted = [
                member._replace(value=value)
                for member in source.members
                if (value := new[member.key]) and not _describes_absent(member.key, new)
            ]
            return source.holding(wanted) if gains_text or not (may_be_absent or present) else present

        # A new key comes after the old one that it follows in the source, or first if it follows none.
        added_after: dict[str | int | None, list[JsonMember]] = defaultdict(list)
        last_old_key = None
        for key, head in {member.key: member.head for member in source.members}.items():
            value = new[key]
            if key in old:
                last_old_key = key
            elif gains_text and value and not is_metadata(key):
                added_after[last_old_key].append(JsonMember(key, head, value))
        members = added_after[None]
        for member in present.members:
            is_overridden = member.value is not old[member.key]  # by a later member with the same key
            if is_overridden or member.key not in new:
                members.append(member)
                continue
            if value := new[member.key]:
                members.append(member._replace(value=value))
            members += added_after[member.key]
        # A record whose stale text was taken out must not stay behind without it.
        only_copies = all(
            member.key not in text_keys and str(member.value) == str(source.by_key.get(member.key))
            for member in members
        )
        return None if may_be_absent and only_copies and text_keys & old.keys() else present.holding(members)

    def _merge_array(self, source: Value, present: Value | None, keys: Keys) -> Value | None:
        """Merges item by item, in the source's order. An item without a translation becomes `null`."""
        wanted = [member.value for member in source.members]
        old = [member.value for member in present.members] if present else []
        matches = match_items(wanted, old, self.origins)
        if matches is None:
            self.refuse(keys, UNMATCHED)
            return present
        layout = present if present and old else source
        gaps = {member.key: member.before for member in layout.members}
        items = []
        for index, item in enumerate(wanted):
            translated = old[matches[index]] if index in matches else None
            if translated and matches[index] != index:
                translated = _renumbered(translated, item)
            items.append(
                JsonMember(index, "", self.merge(item, translated, (*keys, index)) or NULL, gaps.get(index, ""))
            )
        if keys and not old and all(item.value is NULL for item in items):
            return present
        return layout.holding(items)


def _is_same_kind(source: Value, present: Value) -> bool:
    """Tells whether both are objects, both are arrays, or both are texts."""
    return present.kind == source.kind and bool(source.kind or present.text)


def _describes_absent(key: str | int, values: Mapping[str | int, Value | None]) -> bool:
    """Tells whether a key describes one that is left out, as ARB's `@title` describes `title`."""
    return is_metadata(key) and str(key)[1:] in values and not values[str(key)[1:]]


def _renumbered(item: Value, source: Value) -> Value:
    """Returns an item that has moved with the whole numbers of its source, such as the number of its step."""
    numbers = {key: value for key, value in source.by_key.items() if type(value.plain) is int}
    return item.holding(
        [
            member._replace(value=numbers.get(member.key, member.value)) if type(member.value.plain) is int else member
            for member in item.members
        ]
    )
