"""A sentence's constraints as an automaton over tokens, built as far as the search walks it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from nmt.search.constrained.constraints import Constraints, Progress
from nmt.search.lexicon import Lexicon


class TokenAutomaton:
    """A spelling may be cut into tokens in any way, so the model can write `}.` as the one token that it knows."""

    def __init__(self, constraints: Constraints, lexicon: Lexicon) -> None:
        self.constraints, self.lexicon = constraints, lexicon
        self.reserved = sorted({token for character in constraints.reserved for token in lexicon.holding(character)})
        spellings = {spelling for item in constraints.items for spelling in item.spellings}
        # One more token sets a number apart from the next.
        self._costs = {each: [n + each[-1].isdigit() for n in lexicon.fewest_tokens(each)] for each in spellings}
        self._whole = [min(self._costs[each][0] for each in item.spellings) for item in constraints.items]
        self._nodes: dict[Progress, Node] = {}
        self.start = self.node(Progress())

    def node(self, state: Progress) -> "Node":
        if state not in self._nodes:
            self._nodes[state] = Node(self, state)
        return self._nodes[state]

    def walk(self, tokens: Sequence[int]) -> "Node | None":
        node = self.start
        for token in tokens:
            if (following := node.moves.get(token, node.plain)) is None:
                return None
            node = following
        return node

    def need(self, state: Progress) -> int:
        """A number of tokens in which all that is left can be written."""
        left = sum(cost for index, cost in enumerate(self._whole) if not state.done >> index & 1)
        if not state.typed:
            return left
        return left + min(
            self._costs[spelling][len(state.typed)] - self._whole[index]
            for spelling, index in self.constraints.choices(state.done).items()
            if spelling.startswith(state.typed)
        )


class Node:
    def __init__(self, automaton: TokenAutomaton, state: Progress) -> None:
        self._automaton, self._state = automaton, state
        self.need = automaton.need(state)
        self.begun = state.done.bit_count() + bool(state.typed)
        self.complete = automaton.constraints.complete(state)
        self._choices: dict[int, tuple[list[int], list[int], list[int]]] = {}

    def choices(self, room: int) -> tuple[list[int], list[int], list[int]]:
        """The tokens of `moves` that leave enough room for the rest, those that do not, and those that make headway."""
        room = min(room, self._ample_room)
        if room not in self._choices:
            needs = {token: node.need for token, node in self.moves.items() if node and node.need < room}
            forward = [token for token, need in needs.items() if need < self.need]
            self._choices[room] = list(needs), [token for token in self.moves if token not in needs], forward
        return self._choices[room]

    @cached_property
    def _ample_room(self) -> int:
        return 1 + max((node.need for node in self.moves.values() if node), default=0)

    @cached_property
    def plain(self) -> "Node | None":
        """Where a token leads that is not in `moves` and holds no reserved character."""
        settled = self._automaton.constraints.settled(self._state)
        return settled and self._automaton.node(settled)

    @cached_property
    def moves(self) -> "dict[int, Node | None]":
        """Where the tokens lead that begin or go on with a spelling. Other reserved tokens lead nowhere."""
        automaton, (done, typed) = self._automaton, self._state
        constraints, lexicon = automaton.constraints, automaton.lexicon
        rests = [each[len(typed) :] for each in constraints.choices(done) if typed and each.startswith(typed)]
        groups = [lexicon.along(rest[0] if self.plain else rest) for rest in rests if rest]
        if self.plain:
            firsts = {spelling[0] for spelling in constraints.choices(self.plain._state.done)}
            groups += map(iter, map(lexicon.holding, firsts))
        states = {token: constraints.read(self._state, lexicon.texts[token]) for token in sorted(set(chain(*groups)))}
        return {
            token: state and automaton.node(state)
            for token, state in states.items()
            if state or constraints.reserved.isdisjoint(lexicon.texts[token])
        }
