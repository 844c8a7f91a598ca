"""Dropping the pairs that would harm training or flatter the test score."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import PositiveInt

from nmt.base.errors import NmtError
from nmt.base.files import stable_hash
from nmt.base.layout import HELD_OUT, SPLITS
from nmt.base.progress import track
from nmt.base.settings import Settings
from nmt.base.text import Pair, ParallelText

REASONS = ("empty", "too_long", "in_val_or_test", "duplicate")
EXAMPLES_PER_REASON = 3
EXAMPLE_CHARACTERS = 120


class CleanSettings(Settings):
    max_words: PositiveInt = 100
    max_characters: PositiveInt = 1000  # for scripts without spaces


@dataclass
class Tally:
    """What happened to one split: the data card's raw material."""

    kept: int = 0
    dropped: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REASONS, 0))
    examples: dict[str, list[list[str]]] = field(default_factory=dict)
    source_words: dict[int, int] = field(default_factory=dict)  # length: sentences of that length
    target_words: dict[int, int] = field(default_factory=dict)

    def drop(self, pair: Pair, reason: str) -> None:
        self.dropped[reason] += 1
        if self.dropped[reason] <= EXAMPLES_PER_REASON:
            self.examples.setdefault(reason, []).append([side[:EXAMPLE_CHARACTERS] for side in pair])


def clean(raw: ParallelText, cleaned: ParallelText, settings: CleanSettings) -> dict[str, Tally]:
    """Copy the pairs worth keeping. Val and test lose only blank pairs, so scores stay comparable."""
    held_out = {stable_hash(source.casefold()) for split in HELD_OUT for source, _ in raw.pairs(split)}
    seen: set[int] = set()

    def fault(pair: Pair, words: list[int], split: str) -> str | None:
        if not all(pair):
            return "empty"
        if split != "train":
            return None
        if max(words) > settings.max_words or max(map(len, pair)) > settings.max_characters:
            return "too_long"
        if stable_hash(pair[0].casefold()) in held_out:
            return "in_val_or_test"
        if (key := stable_hash(*pair)) in seen:
            return "duplicate"
        seen.add(key)
        return None

    def sift(split: str, tally: Tally) -> Iterator[Pair]:
        source_words, target_words = Counter[int](), Counter[int]()
        for pair in track(raw.pairs(split), f"Cleaning {split}"):
            words = [side.count(" ") + 1 for side in pair]
            if reason := fault(pair, words, split):
                tally.drop(pair, reason)
            else:
                source_words[words[0]] += 1
                target_words[words[1]] += 1
                yield pair
        tally.source_words, tally.target_words = dict(sorted(source_words.items())), dict(sorted(target_words.items()))

    tallies = {split: Tally() for split in SPLITS}
    for split, tally in tallies.items():
        tally.kept = cleaned.write(split, sift(split, tally))
        if not tally.kept:
            raise NmtError(f"No pair is left in the {split} split. Dropped: {tally.dropped}.")
    return tallies
