"""The input of every search method: a batch of sources, and the rules that their outputs must follow."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.models.padding import pad
from nmt.search.constrained.automaton import TokenAutomaton
from nmt.search.constrained.constraints import Constraints
from nmt.search.lexicon import Lexicon
from nmt.search.request import LEAST_STRETCH, length_limit
from nmt.search.trace import BeamTrace


@dataclass(frozen=True)
class Rules:
    """Says which outputs are allowed, for all sentences of a batch. `MaskedDecoder` enforces it."""

    special: SpecialTokens
    lexicon: Lexicon
    allow_empty: bool = False
    max_length: int | None = None  # in tokens; unless it is given, `stretch` sets the limit
    stretch: float = LEAST_STRETCH  # target tokens allowed for each source token


class SourceBatch:
    """Holds the sources that are searched together, each with its length limit.

    `constraints` belong to the first sources, and any further sources have none. `avoided` is empty, or has for each
    source the tokens that its output should do without. `no_repeats` has the indices of the sources whose outputs may
    not repeat themselves. `traces` has, by index, those that beam search is to fill in.
    """

    def __init__(
        self,
        sources: Sequence[Sequence[int]],
        rules: Rules,
        device: torch.device,
        constraints: Sequence[Constraints] = (),
        avoided: Sequence[Collection[int]] = (),
        no_repeats: Collection[int] = (),
        traces: Mapping[int, BeamTrace] | None = None,
    ) -> None:
        self.sources, self.rules, self.device = sources, rules, device
        self.avoided, self.no_repeats, self.traces = avoided, no_repeats, traces or {}
        self.source = pad(sources, rules.special, device)  # (sentences, src_len)
        self.source_lengths = torch.tensor([len(source) for source in sources], device=device)  # (sentences,)
        self.automata = [TokenAutomaton(required, rules.lexicon) for required in constraints]

        limits = [length_limit(source, rules.max_length, rules.stretch) for source in sources]
        for sentence, automaton in enumerate(self.automata):
            limits[sentence] = max(limits[sentence], automaton.start.tokens_needed)  # the constraints must fit
        self.limits = torch.tensor(limits, device=device)  # (sentences,): the most tokens before the end token
        self.most_steps = max(limits) + 1  # the end token takes a step too

    def __len__(self) -> int:
        return len(self.sources)

    def start_tokens(self, beams: int = 1) -> Tensor:
        """Returns the decoder's first input (sentences, beams)."""
        return torch.full((len(self), beams), self.rules.special.start, device=self.device)
