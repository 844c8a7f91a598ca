"""Which item of a translated array belongs to which of the source's, once some were added, removed or moved."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from nmt.apps.localization.json.origins import Origin
from nmt.apps.localization.json.syntax import Keys, Value

Sign = tuple[Keys, str]  # a string of an item, with its keys inside the item


def match_items(
    source: Sequence[Value], old: Sequence[Value], origins: Mapping[Value, Origin]
) -> dict[int, int] | None:
    """For each place in `source`, that of its translation. None if that would be a guess, or lose a person's item."""
    signs = [{(keys, leaf.text) for keys, leaf in item.leaves()} for item in source]
    counts = Counter(sign for each in signs for sign in each)
    owners = {sign: place for place, each in enumerate(signs) for sign in each if counts[sign] == 1}
    votes = Counter(
        (owners[sign], at) for at, item in enumerate(old) for sign in _signs(item, origins) if sign in owners
    )
    places, taken = {}, set()
    for (new, at), _ in votes.most_common():
        if new not in places and at not in taken:
            places[new] = at
            taken.add(at)
    recorded = any(leaf in origins for item in old for _, leaf in item.leaves())
    if not recorded and [places[new] for new in sorted(places)] != sorted(taken):
        return None

    # The others are paired where as many follow the same matched item on both sides.
    news = _unmatched(len(source), places)
    for anchor, left in _unmatched(len(old), {at: at for at in taken}).items():
        if len(left) == len(news[anchor]):
            places |= dict(zip(news[anchor], left, strict=True))
        elif not all(_is_spare(old[at], origins, counts) for at in left):
            return None
    return places


def _signs(item: Value, origins: Mapping[Value, Origin]) -> Iterator[Sign]:
    """What its twin in the source would hold: the texts that it was made from, or the same id."""
    for keys, leaf in item.leaves():
        if origin := origins.get(leaf):
            yield from ((keys, text) for text in (origin.source, origin.changed_to) if text)
        elif keys and any(map(str.isalpha, leaf.text)):  # a number may only count the items
            yield keys, leaf.text


def _unmatched(count: int, anchors: Mapping[int, int]) -> dict[int, list[int]]:
    """The places that are no anchors, by the anchor before them."""
    found, anchor = defaultdict[int, list[int]](list), -1
    for place in range(count):
        anchor = anchors.get(place, anchor)
        found[anchor] += [] if place in anchors else [place]
    return found


def _is_spare(item: Value, origins: Mapping[Value, Origin], in_source: Container[Sign]) -> bool:
    """Whether no person wrote any of it. A field without an origin is no text, and was copied with the rest."""
    texts = [(keys, leaf.text, origins.get(leaf)) for keys, leaf in item.leaves() if leaf.text]
    ours = [each.review and each.translation == text and not each.replaced for _, text, each in texts if each]
    return all(ours) if ours else all(keys and (keys, text) in in_source for keys, text, _ in texts)
