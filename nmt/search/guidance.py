"""One step of constrained search: which tokens each beam may take, and how beams that lag behind are helped on."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.search.extensions import best_extensions
from nmt.search.guide import Guide, Node


class Candidate(NamedTuple):
    merit: float  # what it is chosen by
    total: float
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

    def nudges(self, log_probs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each beam's likeliest token towards a constraint, its log-probability and its merit: (sentences, beams).

        The merit adds the probability of an end that came too early. Without it, a model that has
        said all it wants to would babble until the length limit forced the constraints on it.
        """
        shape, size = log_probs.shape[:2], log_probs.shape[2]
        rows, values = self._forward // size, log_probs.view(-1)[self._forward]
        best = values.new_full((shape.numel(),), -torch.inf).scatter_reduce_(0, rows, values, "amax")
        winners = (self._forward % size).masked_fill_(values < best[rows], 0)
        tokens = rows.new_zeros(shape.numel()).scatter_reduce_(0, rows, winners, "amax").view(shape)
        best = best.view(shape)
        return tokens, best, torch.logaddexp(best, self._blocked_end).masked_fill_(best == -torch.inf, -torch.inf)

    def nudged(self, log_probs: Tensor) -> Tensor:
        """What greedy search and sampling choose from."""
        tokens, _, merits = self.nudges(log_probs)
        return log_probs.scatter_reduce(-1, tokens[..., None], merits[..., None], "amax")

    def allocate(self, log_probs: Tensor, totals: Tensor, free: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """`best_extensions` with dynamic beam allocation (Post and Vilar, 2018), for each sentence's `free` places."""
        beams = torch.arange(totals.shape[1], device=totals.device).expand_as(totals)
        overall = best_extensions(log_probs, totals, max(free), self.end)
        own, _, own_tokens = best_extensions(log_probs.flatten(0, 1)[:, None], totals.reshape(-1, 1), 1, self.end)
        tokens, values, merits = self.nudges(log_probs)
        columns = (
            [overall[0], own.view_as(totals), totals + merits],
            [overall[0], own.view_as(totals), totals + values],
            [overall[1], beams, beams],
            [overall[2], own_tokens.view_as(totals), tokens],
        )
        empty, chosen = Candidate(-torch.inf, -torch.inf, 0, self.end), []
        for nodes, places, *fields in zip(self.nodes, free, *(torch.cat(c, 1).tolist() for c in columns), strict=True):
            distinct = {each[2:]: each for each in map(Candidate, *fields) if each.total > -torch.inf}
            picked = self._share(sorted(distinct.values(), reverse=True), nodes, places)
            chosen.append(picked + [empty] * (max(free) - len(picked)))
        table = torch.tensor(chosen, device=totals.device)  # fp32 holds any token id exactly
        return table[..., 1], table[..., 2].long(), table[..., 3].long()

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
