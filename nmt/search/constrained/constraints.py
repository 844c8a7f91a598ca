"""The things that an output must hold, and a check of a text against them that reads one character at a time.

Say that an output must hold `{name}` and `15`. The check keeps a `Progress`: which constraints are met, and how much of
a spelling has been typed.

    text so far       met             typed
    "Hi {na"                          "{na"
    "Hi {name}, 15"   {name}          "15"      it could still become 150
    "Hi {name}, 15!"  {name} and 15
    "Hi {x"           breaks a rule: "{" may only begin a spelling

This module knows nothing of tokens or of torch, so it also checks the outputs of other engines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import digits
from typing import NamedTuple


@dataclass(frozen=True)
class Constraint:
    """Something that an output must hold exactly once. Constraints refer to each other by their index."""

    spellings: tuple[str, ...]  # in ASCII; the model may write any one, such as "1.5" or "1,5"
    text: str | None = None  # what the spelling stands in for, if not for itself
    after: frozenset[int] = frozenset()  # the constraints that must be met first
    within: int | None = None  # the opening tag that it must stay inside
    closes: bool = False  # whether it is that tag's closing tag


class Progress(NamedTuple):
    """Says how far a text has got with its constraints."""

    met: frozenset[int] = frozenset()
    typed: str = ""  # the start of a spelling, if the text ends inside one


class Constraints:
    """All the constraints of one sentence.

    A `reserved` character may appear only inside a spelling. The first character of each spelling is reserved too, and
    so are all digits if a spelling ends in one. An output therefore cannot invent a placeholder or a number.

    A spelling that ends in a digit is complete only once something else follows, as `1` may yet become `15` or `1.5`.
    """

    def __init__(self, items: Sequence[Constraint], reserved: str = "") -> None:
        self.items = items
        self.spellings = {spelling for item in items for spelling in item.spellings}
        self.reserved = frozenset(reserved) | {spelling[0] for spelling in self.spellings}
        if any(spelling[-1].isdigit() for spelling in self.spellings):
            self.reserved |= set(digits)
        self.openers = [items[item.within] for item in items if item.closes and item.within is not None]
        self._next_spellings: dict[frozenset[int], dict[str, int]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraints) and (self.items, self.reserved) == (other.items, other.reserved)

    def accepts(self, output: str) -> bool:
        """Says whether `output` meets every constraint and breaks no rule."""
        progress = self.read(Progress(), output)
        return progress is not None and self.complete(progress)

    def parts(self, output: str) -> Iterator[tuple[str, Constraint | None]]:
        """Cuts an accepted output into its spellings, each with its constraint, and the text around them, with None."""
        met: frozenset[int] = frozenset()
        text_start = 0  # where the last spelling ended
        for place, character in enumerate(output):
            if place < text_start or character not in self.reserved:
                continue
            allowed = self.next_spellings(met)
            found = [spelling for spelling in allowed if output.startswith(spelling, place)]
            if found:
                longest = max(found, key=len)
                yield output[text_start:place], None
                yield longest, self.items[allowed[longest]]
                met |= {allowed[longest]}
                text_start = place + len(longest)
        yield output[text_start:], None

    def next_spellings(self, met: frozenset[int]) -> dict[str, int]:
        """Returns the spellings that may come next, each with the index of the first constraint that it would meet."""
        if met not in self._next_spellings:
            unmet = {index: item for index, item in enumerate(self.items) if index not in met}
            open_tags = met.intersection(item.within for item in unmet.values() if item.closes)
            innermost_tag = max(open_tags, default=None)
            allowed: dict[str, int] = {}
            for index, item in unmet.items():
                if item.within == innermost_tag and item.after <= met:
                    for spelling in item.spellings:
                        allowed.setdefault(spelling, index)
            self._next_spellings[met] = allowed
        return self._next_spellings[met]

    def read(self, progress: Progress, text: str) -> Progress | None:
        """Returns the progress after reading on through `text`, or None if that breaks a rule."""
        for character in text:
            if progress.typed or character in self.reserved:
                following = self._read_character(progress, character)
                if following is None:
                    return None
                progress = following
        return progress

    def settled(self, progress: Progress) -> Progress | None:
        """Returns the progress if nothing more of a spelling is typed, or None if that leaves one unfinished.

        A number may have ended before a last separator: "1." is the number 1 and a full stop, if no 5 follows.
        """
        if not progress.typed:
            return progress
        spelling = progress.typed if progress.typed[-1].isdigit() else progress.typed[:-1]
        index = self.next_spellings(progress.met).get(spelling)
        return None if index is None else Progress(progress.met | {index})

    def complete(self, progress: Progress) -> bool:
        """Says whether a text may end here, with all constraints met."""
        settled = self.settled(progress)
        return settled is not None and len(settled.met) == len(self.items)

    def _read_character(self, progress: Progress, character: str) -> Progress | None:
        """Reads a character that is reserved, or that follows the start of a spelling."""
        allowed = self.next_spellings(progress.met)
        typed = progress.typed + character
        if typed in allowed and not character.isdigit():  # it finishes a spelling
            return Progress(progress.met | {allowed[typed]})
        if any(spelling.startswith(typed) for spelling in allowed):  # it begins one, or goes on with one
            return Progress(progress.met, typed)
        if progress.typed and not character.isdigit():  # it may be the first character after a number
            settled = self.settled(progress)
            if settled is not None:
                return self.read(settled, character)
        return None
