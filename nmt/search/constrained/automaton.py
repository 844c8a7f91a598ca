"""A sentence's constraints as an automaton that reads tokens.

Each `Node` stands for one `Progress` through the constraints, and a token leads to the node that its characters lead
to. So a spelling may be cut into tokens in any way: the model can write `{name}.` as `{`, `name` and `}.`, if those are
the tokens that it knows.

Most tokens are *ordinary* text, which has no part in any spelling, and they all lead to the same node. The few others
are a node's *moves*. Nodes and moves are worked out only when a search reaches them.
"""

from functools import cached_property

import numpy as np

from nmt.search.constrained.constraints import Constraints, Progress
from nmt.search.lexicon import Lexicon

IMPOSSIBLE = 10**9  # more tokens than any output has room for


class TokenAutomaton:
    """Makes the nodes of one sentence's automaton, and estimates how many tokens each is from the goal."""

    def __init__(self, constraints: Constraints, lexicon: Lexicon) -> None:
        self.constraints, self.lexicon = constraints, lexicon
        self.reserved_tokens = [
            token for character in constraints.reserved for token in lexicon.tokens_holding(character)
        ]
        # `_rest_costs[spelling][n]` tokens finish a spelling of which n characters are typed.
        self._rest_costs: dict[str, list[int]] = {}
        for spelling in constraints.spellings:
            separator = 1 if spelling[-1].isdigit() else 0  # one more token sets a number apart from the next
            self._rest_costs[spelling] = [cost + separator for cost in lexicon.fewest_tokens(spelling)]
        self._item_costs = [
            min(self._rest_costs[spelling][0] for spelling in item.spellings) for item in constraints.items
        ]
        self._nodes: dict[Progress | None, Node] = {}
        self.start = self.node(Progress())

    def node(self, progress: Progress | None) -> "Node":
        """Returns the one node that stands for `progress`. None gives the dead end, where a rule has been broken."""
        if progress not in self._nodes:
            self._nodes[progress] = Node(self, progress)
        return self._nodes[progress]

    def tokens_needed(self, progress: Progress) -> int:
        """Returns a number of tokens that is enough to meet all remaining constraints."""
        needed = sum(cost for index, cost in enumerate(self._item_costs) if index not in progress.met)
        if not progress.typed:
            return needed
        # The constraint that has been begun costs only its rest.
        return min(
            needed - self._item_costs[index] + self._rest_costs[spelling][len(progress.typed)]
            for spelling, index in self.constraints.next_spellings(progress.met).items()
            if spelling.startswith(progress.typed)
        )

    def tokens_in_spellings(self, progress: Progress) -> set[int]:
        """Returns the tokens that might go on with the spelling under way, or begin another."""
        settled = self.constraints.settled(progress)
        tokens: set[int] = set()
        if progress.typed:
            for spelling in self.constraints.next_spellings(progress.met):
                if spelling.startswith(progress.typed) and spelling != progress.typed:
                    rest = spelling.removeprefix(progress.typed)
                    # Where a number could also stop here, any token that starts like its rest needs a closer look.
                    tokens.update(self.lexicon.tokens_starting(rest if settled is None else rest[0]))
        if settled is not None:
            for spelling in self.constraints.next_spellings(settled.met):
                tokens.update(self.lexicon.tokens_holding(spelling[0]))
        return tokens


class Node:
    """A state of the automaton."""

    def __init__(self, automaton: TokenAutomaton, progress: Progress | None) -> None:
        self._automaton, self._progress = automaton, progress
        if progress is None:  # only beams that are empty or over reach the dead end, and all they can do is end
            self.tokens_needed, self.constraints_begun, self.may_end = IMPOSSIBLE, -1, True
        else:
            self.tokens_needed = automaton.tokens_needed(progress)
            self.constraints_begun = len(progress.met) + (1 if progress.typed else 0)
            self.may_end = automaton.constraints.complete(progress)

    def after(self, token: int) -> "Node":
        """Returns the node that an allowed token leads to."""
        return self.moves.get(token, self.after_ordinary)

    @cached_property
    def after_ordinary(self) -> "Node":
        """The node that ordinary text leads to. Inside a spelling, that is the dead end."""
        if self._progress is None:
            return self
        return self._automaton.node(self._automaton.constraints.settled(self._progress))

    @cached_property
    def moves(self) -> "dict[int, Node]":
        """The tokens that are not ordinary text here, each with the node that it leads to.

        Tokens with a reserved character are forbidden unless they are listed, so those that break a rule are left out.
        """
        if self._progress is None:
            return {}
        constraints, texts = self._automaton.constraints, self._automaton.lexicon.texts
        moves = {}
        for token in self._automaton.tokens_in_spellings(self._progress):
            following = constraints.read(self._progress, texts[token])
            if following is not None or constraints.reserved.isdisjoint(texts[token]):
                moves[token] = self._automaton.node(following)
        return moves

    @cached_property
    def move_table(self) -> np.ndarray:
        """The moves as an array (moves, 2) of each token and the number of tokens that are still needed after it."""
        rows = [(token, node.tokens_needed) for token, node in self.moves.items()]
        return np.array(rows, dtype=np.int64).reshape(-1, 2)
