"""What a search is asked and what it answers, in types that need no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Protocol

import numpy as np

from nmt.base.text import Pair
from nmt.search.constrained.constraints import Constraints

if TYPE_CHECKING:
    import torch

    from nmt.data.preparation.tokenizer import Tokenizer
    from nmt.models.interface import Decoder
    from nmt.search.lexicon import Lexicon

LEAST_STRETCH, SLACK, LONGEST = 2.0, 10, 2000


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    constraints: Constraints | None = None
    no_repeats: bool = False  # for a source whose first output went round in circles
    guide: "Guide | None" = None
    avoided: frozenset[int] = frozenset()  # tokens to do without, as the first output was in another language


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end token
    log_probability: float  # with the end token's
    score: float  # what the search ranked it by
    finished: bool | None = None  # exact search only: whether it ended within its budget
    cut_off: bool = False  # whether it reached the length limit


@dataclass(frozen=True)
class SearchTools:
    """Holds what a `Guide` needs to run searches of its own."""

    # Runs the chosen method with any decoder, and returns up to the given number of outputs for each request.
    search: Callable[["Decoder", Sequence[Request], int], list[list[Hypothesis]]]
    decoder: "Decoder"
    vocab: "Tokenizer"
    lexicon: "Lexicon"
    device: "torch.device"


class Guide(Protocol):
    """Steers the translation of one source towards known translations of similar ones, as a memory does."""

    @property
    def examples(self) -> Sequence[Pair]:
        """The known pairs, the most helpful first."""

    def misled(self, source: str, translation: str) -> bool:
        """Tells whether a translation follows an example where its source does not."""

    def search(
        self, tools: SearchTools, requests: Sequence[Request], n_best: int, tried: int
    ) -> list[list[Hypothesis]]:
        """Returns the `n_best` of `tried` outputs for each request of a batch, all of which have such a guide."""


def length_limit(source: Sequence[int], max_length: int | None, stretch: float = LEAST_STRETCH) -> int:
    """The most tokens before the end token."""
    return max_length or min(ceil(stretch * len(source)) + SLACK, LONGEST)


def stretch_of(length_counts: Mapping[int, Mapping[int, int]]) -> float:
    """Target tokens to allow for a source token: half again the training pairs' mean, and what 99% of them need."""
    cells = [(source, target, pairs) for source, row in length_counts.items() for target, pairs in row.items()]
    if not cells:
        return LEAST_STRETCH
    sources, targets, pairs = np.array(cells).T
    most = np.quantile(targets / (sources + 1), 0.99, weights=pairs, method="inverted_cdf")
    return float(max(LEAST_STRETCH, most, 1.5 * (targets @ pairs) / max(sources @ pairs, 1)))
