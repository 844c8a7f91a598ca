"""Lays out a search's tree, with a column for each step. Lengths are in CSS pixels."""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from nmt.apps.explaining.explanation import Candidate, Step
from nmt.apps.explaining.wording import visible

HEADER, ROW_HEIGHT, NODE_HEIGHT, GAP = 24, 48, 40, 32
NARROWEST, CHARACTER_WIDTH, PADDING = 100, 9, 20


class Node(NamedTuple):
    """A candidate's box, and the point from which a line leads to it."""

    candidate: Candidate
    kept: bool
    x: int
    y: int
    width: int
    parent_x: int
    parent_y: int

    @property
    def middle(self) -> int:
        return self.y + NODE_HEIGHT // 2


class Tree(NamedTuple):
    """The nodes of each step, and the size of the whole."""

    columns: list[list[Node]]
    width: int
    height: int


def lay_out(steps: Sequence[Step]) -> Tree:
    """Places each step's candidates in the order of their parents, so that no lines cross."""
    columns: list[list[Node]] = []
    parents: list[Node] = []  # the kept nodes of the step before, in the order that `Candidate.parent` refers to
    x = GAP
    for step in steps:
        candidates = [*step.kept, *step.dropped]
        origins = [
            HEADER + NODE_HEIGHT // 2 if candidate.parent is None else parents[candidate.parent].middle
            for candidate in candidates
        ]
        width = max(NARROWEST, *(_width_of(visible(candidate.token)) for candidate in candidates))
        nodes = {}  # by the index of the candidate
        for row, index in enumerate(sorted(range(len(candidates)), key=origins.__getitem__)):
            y = HEADER + row * ROW_HEIGHT
            nodes[index] = Node(candidates[index], index < len(step.kept), x, y, width, x - GAP, origins[index])
        columns.append(list(nodes.values()))
        parents = [nodes[index] for index in range(len(step.kept))]
        x += width + GAP
    return Tree(columns, x - GAP, HEADER + ROW_HEIGHT * max(map(len, columns)))


def _width_of(token: str) -> int:
    return PADDING + CHARACTER_WIDTH * sum(2 if east_asian_width(character) in "WF" else 1 for character in token)
