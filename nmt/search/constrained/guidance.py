"""One step of constrained search: which tokens each beam may take, and how beams that lag behind are helped on."""

from collections.abc import Iterable, Sequence
from math import inf

import numpy as np
import torch
from torch import Tensor

from nmt.data.preparation.batching import Ints
from nmt.search.constrained.automaton import Node, TokenAutomaton
from nmt.search.extensions import Groups

LAST_RESORT = 1000.0  # a beam that wants to end too early takes other tokens than its nudge only to fill empty places

Candidate = tuple[int, int]  # a beam, and the token that would extend it


class Guidance:
    def __init__(self, automata: Sequence[TokenAutomaton], paths: Ints, end: int, device: torch.device) -> None:
        """`paths` is (sentences, beams, 1 + length). A path that is over, or was never open, has no node.

        The automata are those of the first sentences. In beam search, others may follow, which are left free.
        """
        self.end, self.device = end, device
        self.nodes = [
            [automaton.walk(path) for path in rows]
            for automaton, rows in zip(automata, paths[: len(automata), :, 1:].tolist(), strict=True)
        ]
        needs = [[node.need if node else 0 for node in row] for row in self.nodes]
        self.needs = np.array(needs + [[0] * paths.shape[1]] * (len(paths) - len(needs)))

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
            if node and node.moves:
                for places, tokens in zip((allowed, forbidden, forward), node.choices(room), strict=True):
                    places += map(first.__add__, tokens)
        flat, index = log_probs.view(-1), self._tensor(allowed)
        kept, self._blocked_end = flat.index_select(0, index), log_probs[..., self.end].clone()
        log_probs += reserved[:, None]
        if closed:
            log_probs.view(-1, size).index_fill_(0, self._tensor(closed), -torch.inf)
        if forbidden:
            flat.index_fill_(0, self._tensor(forbidden), -torch.inf)
        flat.index_copy_(0, index, kept)
        self._blocked_end.masked_fill_(log_probs[..., self.end] > -torch.inf, -torch.inf)
        self._forward = self._tensor(forward)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.from_numpy(np.array(values, np.int64)).to(self.device)  # numpy reads a list several times faster

    def nudges(self, log_probs: Tensor) -> tuple[Tensor, Tensor]:
        """Each beam's likeliest token towards a constraint, and its merit: (sentences, beams).

        The merit is its probability plus that of an end that came too early. Otherwise a model that has
        said all it wants to would babble until the length limit forced the constraints on it.
        """
        shape, size = log_probs.shape[:2], log_probs.shape[2]
        rows, values = self._forward // size, log_probs.take(self._forward)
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
        """`best_extensions` with dynamic beam allocation (Post and Vilar, 2018), for each sentence's `free` places."""
        guided, width = len(self.nodes), max(free)
        chosen = self._allocate(log_probs[:guided], totals[:guided], free[:guided], width)
        if guided == len(totals):
            return chosen
        others = Groups(log_probs[guided:], self.end).best_extensions(totals[guided:], width)
        totals, origins, tokens = (
            torch.cat([own, torch.nn.functional.pad(rest, (0, width - rest.shape[1]), value=empty)])
            for own, rest, empty in zip(chosen, others, (-torch.inf, 0, self.end), strict=True)
        )
        return totals, origins, tokens

    def _allocate(
        self, log_probs: Tensor, totals: Tensor, free: Sequence[int], width: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The candidates are the best overall, each beam's own best, and each beam's nudge."""
        tokens, merits = self.nudges(log_probs)
        groups = Groups(log_probs, self.end)
        own, own_tokens = groups.best_of_each_beam()
        standing = totals - LAST_RESORT * (self._blocked_end > own)
        best, best_beams, best_tokens = groups.best_extensions(standing, max(free))
        merits = torch.cat([best, standing + own, totals + merits], 1)
        count, beams = best.shape[1], list(range(totals.shape[1])) * 2
        columns = merits.tolist(), best_beams.tolist(), torch.cat([best_tokens, own_tokens, tokens], 1).tolist()
        chosen = []
        for nodes, places, values, origins, following in zip(self.nodes, free, *columns, strict=True):
            candidates = list(zip(origins + beams, following, strict=True))
            # No more than its own places, or a sentence's output would depend on the others of its batch.
            order = sorted(
                [*range(min(places, count)), *range(count, len(values))], key=values.__getitem__, reverse=True
            )
            picked = self._share(
                dict.fromkeys(candidates[each] for each in order if values[each] > -inf), nodes, places
            )
            chosen.append(picked + [(0, -1)] * (width - len(picked)))
        origins, tokens = self._tensor(chosen).unbind(-1)
        empty = tokens < 0
        tokens = tokens.masked_fill(empty, self.end)
        totals = totals.gather(1, origins) + log_probs.flatten(1).gather(1, origins * log_probs.shape[2] + tokens)
        return totals.masked_fill_(empty, -torch.inf), origins, tokens

    def _share(self, ranked: Iterable[Candidate], nodes: Sequence[Node | None], places: int) -> list[Candidate]:
        """Up to half of the places go to the best candidates that have begun more constraints than any better one."""
        leaders: list[Candidate] = []
        others: list[Candidate] = []
        most = -1
        for candidate in ranked:
            beam, token = candidate
            node = nodes[beam]
            node = node and (node.moves.get(token) or node)
            if node and node.begun > most and len(leaders) <= places // 2:
                leaders.append(candidate)
                most = node.begun
            else:
                others.append(candidate)
        return [*leaders, *others][:places]
