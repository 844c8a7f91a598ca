"""One step of constrained search: it forbids tokens, and helps the search towards the constraints that are left.

**Masks** make every output valid. They forbid each token that breaks a rule or leaves too little room for the remaining
constraints, and the end token until all are met.

Masks alone give bad outputs. A model that has said all it wants to, but may not end, would babble until the length
limit forced the constraints on it. Two things prevent that:

- A **nudge** is a beam's most probable token among those that bring it closer to meeting its constraints. It is ranked
  as if it also had the probability of the forbidden end token. If "Hello" must still be followed by `{name}`, and the
  model gives 0.9 to the end, 0.09 to "there" and 0.01 to `{`, then `{` counts as 0.91 and wins.
- **Dynamic beam allocation** (Post and Vilar, 2018) keeps places in the beam for outputs that have got further with
  their constraints, although that has made them less probable.

Both change only which tokens are chosen. An output's log-probability stays the model's own.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import inf

import numpy as np
import torch
from torch import Tensor

from nmt.search.constrained.automaton import Node, TokenAutomaton
from nmt.search.top_k import GroupedScores

# A beam that wants to end too early should take its nudge. Its other tokens lose this much, and only fill empty places.
LAST_RESORT_PENALTY = 1000.0

Extension = tuple[int, int]  # a beam, and the token that would extend it


def reserved_token_masks(automata: Sequence[TokenAutomaton], vocab_size: int, device: torch.device) -> Tensor:
    """Returns a mask (sentences, vocab) to add: -inf at the tokens with a reserved character, and 0 elsewhere."""
    masks = torch.zeros(len(automata), vocab_size, device=device)
    for sentence, automaton in enumerate(automata):
        masks[sentence, automaton.reserved_tokens] = -torch.inf
    return masks


class Guidance:
    """Guides one step of a search. Call `mask` first, and then `nudging` or `allocate`.

    `nodes[sentence][beam]` is where a beam stands in its automaton. Only the first sentences of a batch need have
    constraints; in shapes, `constrained` counts them. The others are searched as if they were alone.
    """

    def __init__(self, nodes: list[list[Node]], end: int) -> None:
        self._nodes, self._end = nodes, end
        self.tokens_needed = np.array([[node.tokens_needed for node in row] for row in nodes])  # (constrained, beams)

    def mask(self, log_probs: Tensor, reserved: Tensor, room: Tensor) -> None:
        """Forbids, in place, the tokens that break a rule or leave too little room for the remaining constraints.

        `log_probs` is (constrained, beams, vocab), `reserved` (constrained, vocab) is from `reserved_token_masks`, and
        `room` (constrained, 1) is how many more tokens the length limit allows.
        """

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(log_probs.device)

        # From here on, each beam of each sentence is a row.
        nodes = [node for beam_nodes in self._nodes for node in beam_nodes]
        _, beams, vocab_size = log_probs.shape
        row_room = room.cpu().numpy().repeat(beams)
        rows = log_probs.view(len(nodes), vocab_size)

        # List the moves of all rows, and keep the log-probabilities that the next paragraph overwrites.
        move_rows = np.repeat(np.arange(len(nodes)), [len(node.moves) for node in nodes])
        move_tokens, needed_after_move = np.concatenate([node.move_table for node in nodes]).T
        move_places = move_rows * vocab_size + move_tokens  # in the flattened `log_probs`
        move_log_probs = rows.take(tensor(move_places))
        end_log_probs = rows[:, self._end].clone()

        # Ordinary text holds no reserved character, and must leave room for the constraints.
        log_probs += reserved[:, None]
        needed_after_text = np.array([node.after_ordinary.tokens_needed for node in nodes])
        rows.index_fill_(0, tensor(np.flatnonzero(needed_after_text >= row_room)), -torch.inf)

        # A move must leave room too.
        move_fits = needed_after_move < row_room[move_rows]
        rows.put_(tensor(move_places), move_log_probs.where(tensor(move_fits), -torch.inf))

        # The end token must wait for the constraints. It is still blocked at the limit only if they cannot be spelled.
        may_end = tensor(np.array([node.may_end for node in nodes]) | (row_room == 0))
        rows[:, self._end] = end_log_probs.where(may_end, -torch.inf)

        # The nudges need the probability of an end that came too early, and the moves that make progress.
        self._blocked_end = end_log_probs.masked_fill(may_end, -torch.inf).view(log_probs.shape[:2])
        makes_progress = move_fits & (needed_after_move < self.tokens_needed.ravel()[move_rows])
        self._progress_places = tensor(move_places[makes_progress])

    @contextmanager
    def nudging(self, log_probs: Tensor) -> Iterator[None]:
        """Raises each beam's nudge in `log_probs` (sentences, beams, vocab), for as long as the context lasts.

        Greedy search and sampling choose their token inside it, and read that token's true log-probability after it.
        """
        constrained = log_probs[: len(self._nodes)]
        scores, tokens = (values[..., None] for values in self._nudges(constrained))
        true_nudges, true_ends = constrained.gather(-1, tokens), constrained[..., self._end].clone()
        constrained.scatter_reduce_(-1, tokens, scores, "amax")
        stuck = constrained.amax(-1) == -inf  # the vocabulary cannot spell what is left
        constrained[..., self._end].masked_fill_(stuck, 0)
        yield
        constrained.scatter_(-1, tokens, true_nudges)
        constrained[..., self._end] = true_ends

    def allocate(self, log_probs: Tensor, totals: Tensor, free: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Fills each sentence's `free` places by dynamic beam allocation.

        It stands in for `most_probable_extensions` of beam search, whose arguments and results it has.
        """
        constrained, free_places = len(self._nodes), free.tolist()
        scores = GroupedScores(log_probs)
        own_best, own_tokens = scores.best_of_each_beam(first=constrained)
        wants_to_end = self._blocked_end > own_best
        penalized = totals.clone()
        penalized[:constrained] -= torch.where(wants_to_end, LAST_RESORT_PENALTY, 0.0)

        # 1. Find the most probable extensions. For a sentence without constraints, they are the result.
        best, origins, tokens = scores.best_extensions(penalized, max(free_places))  # each (sentences, width)
        width = best.shape[1]
        best.masked_fill_(torch.arange(width, device=free.device) >= free[:, None], -inf)

        # 2. A sentence with constraints has further candidates: each beam's own best token, and each beam's nudge.
        nudge_scores, nudge_tokens = self._nudges(log_probs[:constrained])
        own_scores, nudge_scores = penalized[:constrained] + own_best, totals[:constrained] + nudge_scores
        candidate_scores = torch.cat([best[:constrained], own_scores, nudge_scores], dim=1).tolist()
        candidate_tokens = torch.cat([tokens[:constrained], own_tokens, nudge_tokens], dim=1).tolist()
        all_beams = list(range(totals.shape[1]))
        candidate_beams = [[*beams, *all_beams, *all_beams] for beams in origins[:constrained].tolist()]

        # 3. Share its places among them.
        chosen = np.zeros((3, constrained, width), dtype=np.int64)  # each place's beam and token, and 1 if it is filled
        for sentence, nodes in enumerate(self._nodes):
            ranked = _ranked(candidate_scores[sentence], candidate_beams[sentence], candidate_tokens[sentence])
            for place, (beam, token) in enumerate(_share_places(ranked, nodes, free_places[sentence])):
                chosen[:, sentence, place] = beam, token, 1
        filled = best > -inf
        origins[:constrained], tokens[:constrained], filled[:constrained] = torch.from_numpy(chosen)

        # The new totals are true log-probabilities, with no nudge or penalty in them.
        token_log_probs = log_probs.flatten(1).gather(1, origins * log_probs.shape[-1] + tokens)
        return torch.where(filled, totals.gather(1, origins) + token_log_probs, -inf), origins, tokens

    def _nudges(self, log_probs: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the score and the token of each beam's nudge, each (constrained, beams).

        A beam with no move that makes progress gets the score -inf.
        """
        shape, vocab_size = log_probs.shape[:2], log_probs.shape[2]
        rows, tokens = self._progress_places // vocab_size, self._progress_places % vocab_size
        move_log_probs = log_probs.take(self._progress_places)
        # A max and an argmax over each row's moves, of which rows have different numbers.
        best = move_log_probs.new_full((shape.numel(),), -inf).scatter_reduce_(0, rows, move_log_probs, "amax")
        winners = tokens.masked_fill_(move_log_probs < best[rows], 0)
        best_tokens = rows.new_zeros(shape.numel()).scatter_reduce_(0, rows, winners, "amax")
        best = best.view(shape)
        scores = torch.logaddexp(best, self._blocked_end).masked_fill_(best == -inf, -inf)
        return scores, best_tokens.view(shape)


def _ranked(scores: list[float], beams: list[int], tokens: list[int]) -> Iterable[Extension]:
    """Returns one sentence's candidates, best first, without the impossible ones and without duplicates."""
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    return dict.fromkeys((beams[index], tokens[index]) for index in order if scores[index] > -inf)


def _share_places(ranked: Iterable[Extension], nodes: Sequence[Node], places: int) -> list[Extension]:
    """Chooses the extensions that fill one sentence's places.

    The *leaders* are the best extension, and each that has begun more constraints than any better one. They get up to
    half of the places and one more. The rest go to the best of the others.
    """
    leaders: list[Extension] = []
    others: list[Extension] = []
    most_begun = -1
    for beam, token in ranked:
        begun = nodes[beam].moves.get(token, nodes[beam]).constraints_begun
        if begun > most_begun and len(leaders) <= places // 2:
            leaders.append((beam, token))
            most_begun = begun
        else:
            others.append((beam, token))
    return [*leaders, *others][:places]
