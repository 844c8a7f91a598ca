"""Laying a JSON source over its translations so far. Nothing that a person wrote is dropped or moved out of its key."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass

from nmt.apps.localization.json.arrays import match_items
from nmt.apps.localization.json.fields import is_metadata
from nmt.apps.localization.json.origins import Origin
from nmt.apps.localization.json.syntax import Keys, Member, Value

NULL = Value("null")  # keeps an item's place, and makes frameworks fall back
UNMATCHED = (
    "its items cannot be matched with the source's: "
    "put null where one is new, take out any whose source is gone, and keep the source's order"
)


@dataclass(frozen=True)
class Merger:
    texts: Container[Value]  # the source's leaves that are text
    origins: Mapping[Value, Origin]  # of the output's leaves
    choose: Callable[[Keys, Value, Value | None], Value | None]  # what stands for a text, given what stood there
    refuse: Callable[[Keys, str], None]

    def merge(self, source: Value, present: Value | None, keys: Keys = ()) -> Value | None:
        """None if the key is to be absent."""
        if not self._has_text(source):
            return present or source
        if present and not present.is_vacant and (present.kind != source.kind or not (source.kind or present.text)):
            self.refuse(keys, "the output has another kind of value there than the source")
            return present
        if not source.kind:
            return self.choose(keys, source, present)
        return (self._object if source.kind == "{" else self._array)(source, present, keys)

    def _has_text(self, value: Value) -> bool:
        return any(leaf in self.texts for _, leaf in value.leaves())

    def _object(self, source: Value, present: Value | None, keys: Keys) -> Value | None:
        old = present.by_key if present else {}
        texts = {key for key, value in source.by_key.items() if self._has_text(value)}
        new = {key: self.merge(value, old.get(key), (*keys, key)) for key, value in source.by_key.items()}
        gains = any(new[key] and str(new[key]) != str(old.get(key)) for key in texts)
        optional = bool(keys) and isinstance(keys[-1], str)  # unlike the whole, or an item
        if not (present and old):
            wanted = [
                member._replace(value=value)
                for member in source.members
                if (value := new[member.key]) and not _describes_absent(member.key, new)
            ]
            return source.holding(wanted) if gains or not (optional or present) else present

        following, last = defaultdict(list), None  # a new key comes after the one that it follows in the source
        for key, head in {member.key: member.head for member in source.members}.items():
            if key in old:
                last = key
            elif gains and (value := new[key]) and not is_metadata(key):
                following[last].append(Member(key, head, value))
        members = following[None]
        for member in present.members:
            if member.value is not old[member.key] or member.key not in new:
                members.append(member)
            else:
                members += [member._replace(value=value)] if (value := new[member.key]) else []
                members += following[member.key]
        # A record whose stale text was taken out must not stay behind without it.
        only_copies = all(
            each.key not in texts and str(each.value) == str(source.by_key.get(each.key)) for each in members
        )
        return None if optional and only_copies and texts & old.keys() else present.holding(members)

    def _array(self, source: Value, present: Value | None, keys: Keys) -> Value | None:
        wanted, old = ([member.value for member in each.members] if each else [] for each in (source, present))
        if (places := match_items(wanted, old, self.origins)) is None:
            self.refuse(keys, UNMATCHED)
            return present
        layout, items = present if present and old else source, []
        gaps = {member.key: member.before for member in layout.members}
        for place, item in enumerate(wanted):
            twin = old[places[place]] if place in places else None
            twin = _renumbered(twin, item) if twin and places[place] != place else twin
            items.append(Member(place, "", self.merge(item, twin, (*keys, place)) or NULL, gaps.get(place, "")))
        return present if keys and not old and all(item.value is NULL for item in items) else layout.holding(items)


def _describes_absent(key: str | int, values: Mapping[str | int, Value | None]) -> bool:
    """As `@title` does `title`, in ARB."""
    return is_metadata(key) and str(key)[1:] in values and not values[str(key)[1:]]


def _renumbered(item: Value, source: Value) -> Value:
    """An item that has moved takes the source's numbers, such as that of its step."""
    numbers = {key: value for key, value in source.by_key.items() if type(value.plain) is int}
    return item.holding(
        [m._replace(value=numbers.get(m.key, m.value)) if type(m.value.plain) is int else m for m in item.members]
    )
