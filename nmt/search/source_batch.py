"""A batch that a search is given, and which tokens it may choose."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from nmt.console.errors import NmtError
from nmt.data.preparation.batching import Ints
from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.models.padding import pad
from nmt.search.constrained.automaton import TokenAutomaton
from nmt.search.constrained.constraints import Constraints
from nmt.search.constrained.guidance import Guidance
from nmt.search.lexicon import LONGEST_CHARACTER, Lexicon
from nmt.search.repeats import repeating
from nmt.search.request import LEAST_STRETCH, length_limit

# What an avoided token loses of its log-probability. It is not forbidden, as a constraint may need it.
AVOIDANCE = 8.0


@dataclass(frozen=True)
class Rules:
    """Which outputs are allowed. Forbidden tokens are masked; the others' probabilities stay as they are."""

    special: SpecialTokens
    lexicon: Lexicon
    allow_empty: bool = False
    max_length: int | None = None
    stretch: float = LEAST_STRETCH
    no_repeats: bool = False


class SourceBatch:
    """Sources to translate under some rules. Each has constraints or none has; in beam search, the first may."""

    def __init__(
        self,
        sources: Sequence[Sequence[int]],
        rules: Rules,
        device: torch.device,
        constraints: Sequence[Constraints] = (),
        avoided: Sequence[Collection[int]] = (),
    ) -> None:
        """`avoided` is empty, or has for each source the tokens that its output should do without."""
        self.sources, self.rules, self.device, self.constraints = sources, rules, device, constraints
        self.source = pad(sources, rules.special, device)  # (sentences, src_len)
        self.source_lengths = self._tensor([len(source) for source in sources])
        lexicon, end = rules.lexicon, rules.special.end
        self._automata = [TokenAutomaton(each, lexicon) for each in constraints]
        self._reserved = torch.zeros(len(constraints), lexicon.size, device=device)
        limits = [length_limit(source, rules.max_length, rules.stretch) for source in sources]
        for index, automaton in enumerate(self._automata):
            limits[index] = max(limits[index], automaton.start.need)
            self._reserved[index, [end, *automaton.reserved]] = -torch.inf
        self.limits, self._limits = self._tensor(limits), np.array(limits)
        self._banned = self._tensor([token for token in lexicon.banned if token != end])
        self._is_blank, self._is_byte = np.zeros((2, lexicon.size), bool)
        self._is_blank[lexicon.blank] = self._is_byte[list(lexicon.bytes)] = True
        self._avoided = avoided if any(avoided) else ()
        self._penalties = torch.zeros(len(self._avoided), lexicon.size, device=device)  # (sentences, vocab)
        for index, tokens in enumerate(self._avoided):
            self._penalties[index, list(tokens)] = AVOIDANCE

    def __len__(self) -> int:
        return len(self.sources)

    def only(self, index: int) -> "SourceBatch":
        own = slice(index, index + 1)
        return SourceBatch(self.sources[own], self.rules, self.device, self.constraints[own], self._avoided[own])

    def first_tokens(self, beams: int = 1) -> Tensor:
        return torch.full((len(self), beams), self.rules.special.start, device=self.device)

    def mask(self, log_probs: Tensor, paths: Tensor, sentences: Tensor) -> Guidance | None:
        """Forbid, in place in (sentences, beams, vocab), what may not follow `paths` (sentences, beams, 1 + length).

        Any path through what is left ends in time, with its constraints met. If there are any, it returns their state.
        """
        if math.isnan(log_probs[..., 0].sum()):  # after a softmax, one NaN fills its row
            raise NmtError("The model gave NaN scores; its weights are damaged or its training diverged.")
        if self._avoided:
            log_probs -= self._penalties[sentences, None]
        # The rules are worked out in numpy, where a call on a few numbers costs a fraction of torch's.
        written, owners = paths.cpu().numpy(), sentences.cpu().numpy()
        lexicon, end, length, guidance = self.rules.lexicon, self.rules.special.end, paths.shape[-1] - 1, None
        room = self._limits[owners, None] - length  # (sentences, 1)
        unfinished = self._unfinished_characters(log_probs, written)
        if guided := owners[owners < len(self._automata)].tolist():
            guidance = Guidance([self._automata[index] for index in guided], written, end, self.device)
            guidance.mask(log_probs[: len(guided)], self._reserved[self._tensor(guided)], room[:, 0].tolist())
        if self.rules.no_repeats:
            self._forbid_repeats(log_probs, written, guidance)
        log_probs.index_fill_(-1, self._banned, -torch.inf)
        # A bare space must be followed by text, or an output could look empty.
        after_blank, everywhere = self._is_blank[written[..., -1]], np.ones(written.shape[:2], bool)
        self._forbid(log_probs, lexicon.blank, after_blank | (room == 1))
        self._forbid(log_probs, [end], after_blank | (length == 0 and not self.rules.allow_empty))
        spare = room - guidance.needs if guidance else room
        self._forbid(log_probs, lexicon.leading_bytes, everywhere & (spare < LONGEST_CHARACTER))
        for full in np.flatnonzero(room == 0).tolist():
            log_probs[full, :, :end] = log_probs[full, :, end + 1 :] = -torch.inf
        for row, tokens, values in unfinished:
            row.fill_(-torch.inf)[tokens] = values
        return guidance

    def _forbid(self, log_probs: Tensor, tokens: Sequence[int], where: np.ndarray) -> None:
        """`where` is (sentences, beams)."""
        if len(rows := np.flatnonzero(where)):
            self._forbid_places(log_probs, (rows[:, None] * log_probs.shape[-1] + np.array(tokens, int)).ravel())

    def _forbid_places(self, log_probs: Tensor, places: ArrayLike) -> None:
        log_probs.view(-1).index_fill_(0, self._tensor(places), -torch.inf)

    def _forbid_repeats(self, log_probs: Tensor, paths: Ints, guidance: Guidance | None) -> None:
        """What a constraint needs may be repeated."""
        nodes, size = list(chain(*guidance.nodes)) if guidance else [], log_probs.shape[-1]
        places: list[int] = []
        for row, (path, node) in enumerate(zip_longest(chain(*paths[..., 1:].tolist()), nodes)):
            tokens = set(repeating(path)).difference([self.rules.special.end], node.moves if node else ())
            places += (row * size + token for token in tokens)
        self._forbid_places(log_probs, places)

    def _unfinished_characters(self, log_probs: Tensor, paths: Ints) -> list[tuple[Tensor, list[int], Tensor]]:
        """The row of each path that stops inside a character, the bytes that may follow, and their values."""
        found = []
        for sentence, beam in np.argwhere(self._is_byte[paths[..., -1]]).tolist():
            if tokens := self.rules.lexicon.continuations(paths[sentence, beam, -LONGEST_CHARACTER:].tolist()):
                found.append((log_probs[sentence, beam], tokens, log_probs[sentence, beam, tokens]))
        return found

    def _tensor(self, values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.int64)).to(self.device)
