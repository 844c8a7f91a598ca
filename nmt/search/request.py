"""The requests that a search is given and the hypotheses that it returns, in types that need no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil
from typing import TYPE_CHECKING, Protocol

import numpy as np

from nmt.search.constrained.constraints import Constraints
from nmt.search.trace import BeamTrace

if TYPE_CHECKING:
    import torch

    from nmt.base.text import Pair
    from nmt.data.preparation.tokenizer import Tokenizer
    from nmt.models.interface import Decoder
    from nmt.search.lexicon import Lexicon

# An output may have `stretch` tokens for each token of its source, and SLACK more, but never more than LONGEST.
LEAST_STRETCH = 2.0
SLACK = 10
LONGEST = 2000


@dataclass(frozen=True)
class Request:
    """Asks for the translation of one source."""

    tokens: Sequence[int]
    constraints: Constraints | None = None
    no_repeats: bool = False  # for a source whose first output repeated itself
    guide: "Guide | None" = None
    avoided: frozenset[int] = frozenset()  # tokens to do without, as the first output was in another language
    trace: BeamTrace | None = None  # if given, beam search records its steps there


@dataclass(frozen=True)
class Hypothesis:
    """Holds one output of a search, with its scores."""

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
    def examples(self) -> Sequence["Pair"]:
        """The known pairs, the most helpful first."""

    def misled(self, source: str, translation: str) -> bool:
        """Tells whether a translation follows an example where its source does not."""

    def search(
        self, tools: SearchTools, requests: Sequence[Request], n_best: int, tried: int
    ) -> list[list[Hypothesis]]:
        """Returns the `n_best` of `tried` outputs for each request of a batch, all of which have such a guide."""


def length_limit(source: Sequence[int], max_length: int | None, stretch: float = LEAST_STRETCH) -> int:
    """Returns the most tokens that an output for `source` may have before its end token."""
    return max_length or min(ceil(stretch * len(source)) + SLACK, LONGEST)


def stretch_of(length_counts: Mapping[int, Mapping[int, int]]) -> float:
    """Returns how many target tokens to allow for each source token, given the lengths of the training pairs.

    It is at least one and a half times their mean ratio, and enough for 99% of them.
    """
    rows = length_counts.values()
    if not any(rows):
        return LEAST_STRETCH
    # Each has an entry for every pair of lengths that occurs.
    sources = np.repeat(list(length_counts), [len(row) for row in rows])
    targets = np.fromiter(chain.from_iterable(rows), dtype=int)
    pairs = np.fromiter(chain.from_iterable(row.values() for row in rows), dtype=int)
    mean_ratio = (targets @ pairs) / max(sources @ pairs, 1)
    high_ratio = np.quantile(targets / (sources + 1), 0.99, weights=pairs, method="inverted_cdf")
    return float(max(LEAST_STRETCH, high_ratio, 1.5 * mean_ratio))
