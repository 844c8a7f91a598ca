"""One step of constrained search: which tokens each beam may take, and how beams that lag behind are helped on."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.search.extensions import best_extensions
from nmt.search.guide import Guide, Node

LAST_RESORT = 1000.0  # a beam that wants to end too early takes other tokens than its nudge only to fill empty places


class Candidate(NamedTuple):
    merit: float  # what it is chosen by
    beam: int
    token: int


class Guidance:
    def __init__(self, guides: Sequence[Guide], paths: Tensor, end: int) -> None:
        """`paths` is (sentences, beams, 1 + length). A path that is over, or was never open, has no node."""
        self.end = end
        self.nodes = [
            [guide.walk(path) for path in rows] for guide, rows in zip(guides, paths[..., 1:].tolist(), strict=True)
        ]
        self.needs = paths.new_tensor([[node.need if node else 0 for node in row] for row in self.nodes])

    def mask(self, log_probs: Tensor, reserved: Tensor, rooms: Sequence[int]) -> None:
        """Forbid what breaks a constraint, or leaves too little room for the rest.

        `reserved` (sentences, vocab) is -inf at the end token and at tokens with a reserved character.
        """
        sentences, beams, size = log_probs.shape
        allowed: list[int] = []  # places in the flattened `log_probs`
        forbidden: list[int] = []
        forward: list[int] = []
        closed: list[int] = []  # rows
        for row in range(sentences * beams):
            node, room, first = self.nodes[row // beams][row % beams], rooms[row // beams], row * size
            if node is None or node.complete or not room:
                allowed.append(first + self.end)
            if node is None or not node.plain or node.plain.need >= room:
                closed.append(row)
            for token, following in node.moves.items() if node else ():
                fits = following and following.need < room
                (allowed if fits else forbidden).append(first + token)
                if node and following and fits and following.need < node.need:
                    forward.append(first + token)
        flat, places = log_probs.view(-1), self.needs.new_tensor
        kept, self._blocked_end = flat[(index := places(allowed))], log_probs[..., self.end].clone()
        log_probs += reserved[:, None]
        log_probs.view(-1, size).index_fill_(0, places(closed), -torch.inf)
        flat[places(forbidden)], flat[index] = -torch.inf, kept
        self._blocked_end.masked_fill_(log_probs[..., self.end] > -torch.inf, -torch.inf)
        self._forward = places(forward)

    def nudges(self, log_probs: Tensor) -> tuple[Tensor, Tensor]:
        """Each beam's likeliest token towards a constraint, and its merit: (sentences, beams).

        The merit is its probability plus that of an end that came too early. Otherwise a model that has
        said all it wants to would babble until the length limit forced the constraints on it.
        """
        shape, size = log_probs.shape[:2], log_probs.shape[2]
        rows, values = self._forward // size, log_probs.view(-1)[self._forward]
        best = values.new_full((shape.numel(),), -torch.inf).scatter_reduce_(0, rows, values, "amax")
        winners = (self._forward % size).masked_fill_(values < best[rows], 0)
        tokens = rows.new_zeros(shape.numel()).scatter_reduce_(0, rows, winners, "amax").view(shape)
        best = best.view(shape)
        return tokens, torch.logaddexp(best, self._blocked_end).masked_fill_(best == -torch.inf, -torch.inf)

    def nudged(self, log_probs: Tensor) -> Tensor:
        """What greedy search and sampling choose from."""
        tokens, merits = self.nudges(log_probs)
        nudged = log_probs.scatter_reduce(-1, tokens[..., None], merits[..., None], "amax")
        nudged[..., self.end].masked_fill_(nudged.amax(-1) == -torch.inf, 0)  # the vocabulary cannot spell what is left
        return nudged

    def allocate(self, log_probs: Tensor, totals: Tensor, free: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """`best_extensions` with dynamic beam allocation (Post and Vilar, 2018), for each sentence's `free` places.

        The candidates are the best overall, each beam's own best, and each beam's nudge.
        """
        tokens, merits = self.nudges(log_probs)
        own, _, own_tokens = best_extensions(
            log_probs.flatten(0, 1)[:, None], totals.new_zeros(totals.numel(), 1), 1, self.end
        )
        own, own_tokens = own.view_as(totals), own_tokens.view_as(totals)
        standing = totals - LAST_RESORT * (self._blocked_end > own)
        best, best_beams, best_tokens = best_extensions(log_probs, standing, max(free), self.end)
        beams = torch.arange(totals.shape[1], device=totals.device).expand_as(totals)
        columns = [best, standing + own, totals + merits], [best_beams, beams, beams], [best_tokens, own_tokens, tokens]
        chosen = []
        for nodes, places, *fields in zip(self.nodes, free, *(torch.cat(c, 1).tolist() for c in columns), strict=True):
            distinct = {each[1:]: each for each in map(Candidate, *fields) if each.merit > -torch.inf}
            picked = [each[1:] for each in self._share(sorted(distinct.values(), reverse=True), nodes, places)]
            chosen.append(picked + [(0, -1)] * (max(free) - len(picked)))
        origins, tokens = tokens.new_tensor(chosen).unbind(-1)
        rows, empty = torch.arange(len(totals), device=totals.device)[:, None], tokens < 0
        totals = totals[rows, origins] + log_probs[rows, origins, tokens]
        return totals.masked_fill_(empty, -torch.inf), origins, tokens.masked_fill(empty, self.end)

    def _share(self, ranked: list[Candidate], nodes: Sequence[Node | None], places: int) -> list[Candidate]:
        """Up to half of the places go to the best candidates that have begun more constraints than any better one."""
        leaders: list[Candidate] = []
        others: list[Candidate] = []
        most = -1
        for candidate in ranked:
            node = nodes[candidate.beam]
            node = node and (node.moves.get(candidate.token) or node)
            if node and node.begun > most and len(leaders) <= places // 2:
                leaders.append(candidate)
                most = node.begun
            else:
                others.append(candidate)
        return [*leaders, *others][:places]
