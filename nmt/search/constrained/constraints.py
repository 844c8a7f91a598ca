"""What an output must hold, as an automaton that reads its characters. It knows nothing of tokens or of torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import digits
from typing import NamedTuple


@dataclass(frozen=True)
class Constraint:
    """Something to write exactly once. Constraints are named by their index, and a set of them is a bit mask."""

    spellings: tuple[str, ...]  # in ASCII; the model writes any one
    text: str | None = None  # what the spelling stands in for, if not for itself
    after: int = 0  # those that must come first
    within: int | None = None  # the opening tag that it stays inside
    closes: bool = False  # whether it ends that tag


class Progress(NamedTuple):
    done: int = 0
    typed: str = ""  # the start of a spelling


class Constraints:
    """A `reserved` character may appear only in a spelling. So may each spelling's first, and so none is invented.

    A spelling that ends in a digit is complete only once something else follows, as `1` may yet become `15` or `1.5`.
    """

    def __init__(self, items: Sequence[Constraint], reserved: str = "") -> None:
        self.items = items
        spellings = [spelling for item in items for spelling in item.spellings]
        self.reserved = frozenset(reserved).union(*(digits * each[-1].isdigit() + each[0] for each in spellings))
        self.openers = [items[item.within] for item in items if item.closes and item.within is not None]
        self._choices: dict[int, dict[str, int]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraints) and (self.items, self.reserved) == (other.items, other.reserved)

    def choices(self, done: int) -> dict[str, int]:
        """The spellings that may come next, each with the first constraint that it would meet."""
        if done not in self._choices:
            left = [(index, item) for index, item in enumerate(self.items) if not done >> index & 1]
            opened = [item.within for _, item in left if item.closes and item.within is not None]
            inside = max((opener for opener in opened if done >> opener & 1), default=None)
            ready = [(index, item) for index, item in left if item.within == inside and not item.after & ~done]
            self._choices[done] = {spelling: index for index, item in ready[::-1] for spelling in item.spellings}
        return self._choices[done]

    def read(self, state: Progress, text: str) -> Progress | None:
        """The state after `text`; None if that breaks a rule."""
        for character in text:
            if state.typed or character in self.reserved:
                if (following := self._step(state, character)) is None:
                    return None
                state = following
        return state

    def settled(self, state: Progress) -> Progress | None:
        """The state if the spelling under way stops here, or stopped before a last separator."""
        if not state.typed:
            return state
        index = self.choices(state.done).get(state.typed if state.typed[-1].isdigit() else state.typed[:-1])
        return None if index is None else Progress(state.done | 1 << index)

    def complete(self, state: Progress | None) -> bool:
        return state is not None and self.settled(state) == Progress((1 << len(self.items)) - 1)

    def accepts(self, output: str) -> bool:
        return self.complete(self.read(Progress(), output))

    def parts(self, output: str) -> Iterator[tuple[str, Constraint | None]]:
        """An accepted output, cut into spellings and the text around them."""
        done, free = 0, 0
        for place, character in enumerate(output):
            choices = self.choices(done) if place >= free and character in self.reserved else {}
            if spelling := max((each for each in choices if output.startswith(each, place)), key=len, default=""):
                yield output[free:place], None
                yield spelling, self.items[choices[spelling]]
                done, free = done | 1 << choices[spelling], place + len(spelling)
        yield output[free:], None

    def _step(self, state: Progress, character: str) -> Progress | None:
        choices, typed = self.choices(state.done), state.typed + character
        if typed in choices and not character.isdigit():
            return Progress(state.done | 1 << choices[typed])
        if any(spelling.startswith(typed) for spelling in choices):
            return Progress(state.done, typed)
        if state.typed and not character.isdigit() and (settled := self.settled(state)):
            return self.read(settled, character)
        return None
