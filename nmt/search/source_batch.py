"""A batch that a search is given, and which tokens it may choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from nmt.console.errors import NmtError
from nmt.models.padding import pad
from nmt.preparation.tokenizer import SpecialTokens
from nmt.search.constrained.automaton import TokenAutomaton
from nmt.search.constrained.constraints import Constraints
from nmt.search.constrained.guidance import Guidance
from nmt.search.lexicon import LONGEST_CHARACTER, Lexicon
from nmt.search.repeats import repeating
from nmt.search.request import LEAST_STRETCH, length_limit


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
    ) -> None:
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
        self.limits, self._tightest = self._tensor(limits), min(limits)
        self._banned = self._tensor([token for token in lexicon.banned if token != end])
        self._blank, self._leading_bytes = self._tensor(lexicon.blank), self._tensor(lexicon.leading_bytes)
        self._is_blank, self._is_byte = torch.zeros(2, lexicon.size, dtype=torch.bool, device=device)
        self._is_blank[self._blank] = self._is_byte[self._tensor(list(lexicon.bytes))] = True

    def __len__(self) -> int:
        return len(self.sources)

    def only(self, index: int) -> "SourceBatch":
        return SourceBatch([self.sources[index]], self.rules, self.device, self.constraints[index : index + 1])

    def first_tokens(self, beams: int = 1) -> Tensor:
        return torch.full((len(self), beams), self.rules.special.start, device=self.device)

    def mask(self, log_probs: Tensor, paths: Tensor, sentences: Tensor) -> Guidance | None:
        """Forbid, in place in (sentences, beams, vocab), what may not follow `paths` (sentences, beams, 1 + length).

        Any path through what is left ends in time, with its constraints met. If there are any, it returns their state.
        """
        if log_probs[..., 0].isnan().any():  # after a softmax, one NaN fills its row
            raise NmtError("The model gave NaN scores; its weights are damaged or its training diverged.")
        end, length, guidance = self.rules.special.end, paths.shape[-1] - 1, None
        room = (self.limits[sentences] - length)[:, None]
        unfinished = self._unfinished_characters(log_probs, paths)
        if self._automata and (guided := [index for index in sentences.tolist() if index < len(self._automata)]):
            guidance = Guidance([self._automata[index] for index in guided], paths, end)
            guidance.mask(log_probs[: len(guided)], self._reserved[guided], room[:, 0].tolist())
        if self.rules.no_repeats:
            self._forbid_repeats(log_probs, paths, guidance)
        log_probs.index_fill_(-1, self._banned, -torch.inf)
        # A bare space must be followed by text, or an output could look empty.
        after_blank = self._is_blank[paths[..., -1]]
        _forbid(log_probs, self._blank, after_blank | (room == 1))
        log_probs[..., end].masked_fill_(after_blank | (length == 0 and not self.rules.allow_empty), -torch.inf)
        if guidance or self._tightest - length < LONGEST_CHARACTER:
            _forbid(log_probs, self._leading_bytes, room - (guidance.needs if guidance else 0) < LONGEST_CHARACTER)
            full = room[:, 0] == 0
            log_probs[full, :, :end] = log_probs[full, :, end + 1 :] = -torch.inf
        for row, tokens, values in unfinished:
            row.fill_(-torch.inf)[tokens] = values
        return guidance

    def _forbid_repeats(self, log_probs: Tensor, paths: Tensor, guidance: Guidance | None) -> None:
        """What a constraint needs may be repeated."""
        for sentence, rows in enumerate(paths[..., 1:].tolist()):
            for beam, path in enumerate(rows):
                node = guidance.nodes[sentence][beam] if guidance and sentence < len(guidance.nodes) else None
                tokens = set(repeating(path)).difference([self.rules.special.end], node.moves if node else ())
                log_probs[sentence, beam, list(tokens)] = -torch.inf

    def _unfinished_characters(self, log_probs: Tensor, paths: Tensor) -> list[tuple[Tensor, list[int], Tensor]]:
        """The row of each path that stops inside a character, the bytes that may follow, and their values."""
        found = []
        for sentence, beam in self._is_byte[paths[..., -1]].nonzero().tolist():
            if tokens := self.rules.lexicon.continuations(paths[sentence, beam, -LONGEST_CHARACTER:].tolist()):
                found.append((log_probs[sentence, beam], tokens, log_probs[sentence, beam, tokens]))
        return found

    def _tensor(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)


def _forbid(log_probs: Tensor, tokens: Tensor, where: Tensor) -> None:
    """`where` broadcasts to (sentences, beams)."""
    sentences, beams = where.expand(log_probs.shape[:2]).nonzero().T[..., None]
    log_probs[sentences, beams, tokens] = -torch.inf
