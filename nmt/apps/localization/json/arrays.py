"""Matches the items of a translated array with the source's, after some were added, removed or moved.

An item has no key to go by. So each string that only one item of the source has is a *clue*, and a translated item
points to the clues that it was made from or has copied, such as an id. Items are matched by their votes, and the rest
by their places between matched items.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from nmt.apps.localization.json.origins import TranslationOrigin
from nmt.apps.localization.json.syntax import Keys, Value

Clue = tuple[Keys, str]  # a string of an item, with its keys inside the item


def match_items(
    source: Sequence[Value], old: Sequence[Value], origins: Mapping[Value, TranslationOrigin]
) -> dict[int, int] | None:
    """Returns, for each index of `source` that has a translation, the index of that in `old`.

    Returns None if the matching would be a guess, or would lose an item that a person wrote.
    """
    clues_by_item = [{(keys, leaf.text) for keys, leaf in item.leaves()} for item in source]
    counts = Counter(clue for clues in clues_by_item for clue in clues)
    owners = {clue: index for index, clues in enumerate(clues_by_item) for clue in clues if counts[clue] == 1}
    votes = Counter(
        (owners[clue], old_index)
        for old_index, item in enumerate(old)
        for clue in _clues_of(item, origins)
        if clue in owners
    )
    matches, taken = {}, set()
    for (index, old_index), _ in votes.most_common():
        if index not in matches and old_index not in taken:
            matches[index] = old_index
            taken.add(old_index)
    has_origins = any(leaf in origins for item in old for _, leaf in item.leaves())
    is_reordered = [matches[index] for index in sorted(matches)] != sorted(taken)
    if is_reordered and not has_origins:
        return None

    # The others are paired where as many follow the same matched item on both sides.
    source_left = _unmatched(len(source), matches)
    for anchor, old_left in _unmatched(len(old), {old_index: old_index for old_index in taken}).items():
        if len(old_left) == len(source_left[anchor]):
            matches |= dict(zip(source_left[anchor], old_left, strict=True))
        elif not all(_can_be_dropped(old[old_index], origins, counts) for old_index in old_left):
            return None
    return matches


def _clues_of(item: Value, origins: Mapping[Value, TranslationOrigin]) -> Iterator[Clue]:
    """Yields what a translated item's source would hold: the texts that it was made from, or the same id."""
    for keys, leaf in item.leaves():
        if origin := origins.get(leaf):
            yield from ((keys, text) for text in (origin.source, origin.changed_to) if text)
        elif keys and any(map(str.isalpha, leaf.text)):  # a number may only count the items
            yield keys, leaf.text


def _unmatched(count: int, anchors: Mapping[int, int]) -> dict[int, list[int]]:
    """Groups the indices that are not matched under the match that comes before them, or under -1."""
    found, anchor = defaultdict[int, list[int]](list), -1
    for place in range(count):
        anchor = anchors.get(place, anchor)
        found[anchor] += [] if place in anchors else [place]
    return found


def _can_be_dropped(item: Value, origins: Mapping[Value, TranslationOrigin], in_source: Container[Clue]) -> bool:
    """Tells whether no person wrote any of an item. A field without an origin was copied, and is no text."""
    texts = [(keys, leaf.text, origins.get(leaf)) for keys, leaf in item.leaves() if leaf.text]
    by_model = [
        origin.review and origin.translation == text and not origin.replaced for _, text, origin in texts if origin
    ]
    return all(by_model) if by_model else all(keys and (keys, text) in in_source for keys, text, _ in texts)
