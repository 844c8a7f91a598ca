"""The default engine, which runs our own search, scoring and attention in torch."""

from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import fmean
from typing import Self

import torch

from nmt.console.errors import NmtError
from nmt.models.folder import Model
from nmt.models.hardware import (
    choose_device,
    choose_search_dtype,
    describe,
    out_of_memory_names,
    precision_for,
    true_fp32,
)
from nmt.models.interface import Decoder, shift_right
from nmt.models.padding import pad
from nmt.models.settings import Device, Precision
from nmt.search.batched import BatchedSearch
from nmt.search.ensembles.averaging import average
from nmt.search.ensembles.interpolation import MIXES, Interpolation, check_compatible
from nmt.search.ensembles.settings import Method, shares
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.search.request import Hypothesis, Request
from nmt.search.settings import SearchOptions
from nmt.translation.outputs import Attention, PairScore
from nmt.translation.search_engine import SearchEngine

MAX_PAIR_TOKENS = 2048  # on each side of a pair that is scored
LARGE_NETWORK = 20_000_000  # parameters; a smaller network gains little from several cores on one batch


class TorchEngine(SearchEngine):
    """Runs one model, or several as an ensemble. Either way, search sees one `decoder`."""

    name = "torch"

    def __init__(
        self,
        models: Sequence[Model],
        method: Method = "linear",
        weights: list[float] | None = None,
        device: Device = "auto",
        precision: Precision = "auto",
    ) -> None:
        """`method` and `weights` say how several models are combined."""
        check_compatible(models)
        mixture = shares(weights, len(models))
        self.vocab = models[0].vocab
        self._learn_languages([model.direction for model in models])
        self.fitted_alpha = fmean([model.direction.measured.alpha for model in models], mixture)
        if method == "average":
            models = [average(models, mixture)]
        self.device = choose_device(device)
        precision = precision_for([model.network for model in models], precision, self.device)
        dtype = choose_search_dtype(precision, self.device)
        self.hardware = describe(self.device, dtype)
        direction = models[0].direction
        self.languages, self._length_counts = direction.languages, direction.length_counts
        self.networks = [model.network.to(self.device, dtype).eval() for model in models]
        self._is_large = sum(weight.numel() for weight in self.networks[0].parameters()) >= LARGE_NETWORK
        self.members = [model.decoder for model in models]
        self.decoder: Decoder = self.members[0]
        if len(models) > 1:
            self.decoder = Interpolation(self.members, MIXES[method], torch.tensor(mixture, device=self.device))

    @property
    def in_torch(self) -> Self:
        return self

    @true_fp32()
    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        with out_of_memory_names("the batch size (decode.batch_size, --batch-size)"):
            return self._batched_search(options)(requests)

    @true_fp32()
    def force(self, sources: Sequence[str], targets: Sequence[str], options: SearchOptions) -> list[Hypothesis]:
        """Returns each target with the scores that a search with these options would give it."""
        return self._batched_search(options).force(self.vocab.encode(sources), self.vocab.encode_targets(targets))

    @true_fp32()
    def score(self, sources: Sequence[str], targets: Sequence[str], batch_size: int) -> list[PairScore]:
        """Returns the log-probability of each target given its source."""
        source_ids, target_ids = _encode(sources, self.vocab.encode), _encode(targets, self.vocab.encode_targets)
        scores = token_log_probabilities(self.decoder, source_ids, target_ids, batch_size, self.device)
        return [PairScore(sum(row), self._pieces(target), row) for target, row in zip(target_ids, scores, strict=True)]

    def attention(self, source: str, target: str) -> Attention | None:
        """Returns the mean attention of the members that have any, while they are fed the target."""
        [source_ids], [target_ids] = _encode([source], self.vocab.encode), _encode([target], self.vocab.encode_targets)
        return self.attention_of_tokens(source_ids, target_ids)

    @torch.no_grad()
    def attention_of_tokens(self, source_ids: list[int], target_ids: list[int]) -> Attention | None:
        """Does what `attention` does, for a target that is cut into given tokens."""
        special = self.vocab.special
        inputs = pad([source_ids], special, self.device), shift_right(pad([target_ids], special, self.device), special)
        alignments = [member.alignment(*inputs) for member in self.members]
        maps = [weights[0] for weights in alignments if weights is not None]  # each is (tgt_len, src_len)
        if not maps:
            return None
        return Attention(self._pieces(source_ids), self._pieces(target_ids), torch.stack(maps).mean(0).tolist())

    def _batched_search(self, options: SearchOptions) -> BatchedSearch:
        shares_cores = self.may_share_cores and self._is_large
        return BatchedSearch(
            self.decoder,
            self.vocab,
            self._lexicon,
            self._length_counts,
            self.device,
            options,
            self.fitted_alpha,
            shares_cores,
        )

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.vocab.pieces, [*self.vocab.unprintable, self.vocab.special.end])

    def _pieces(self, tokens: list[int]) -> list[str]:
        """Returns the tokens' texts, with the end token's."""
        return [self.vocab.pieces[token] for token in (*tokens, self.vocab.special.end)]


def _encode(lines: Sequence[str], encode: Callable[[Sequence[str]], list[list[int]]]) -> list[list[int]]:
    """Encodes lines for scoring. Unlike a source to translate, one that is too long cannot be cut, and is an error."""
    rows = encode(lines)
    for line, row in zip(lines, rows, strict=True):
        if len(row) > MAX_PAIR_TOKENS:
            raise NmtError(
                f"{line[:40]!r}… has {len(row):,} tokens; the limit for scoring and attention is {MAX_PAIR_TOKENS:,}."
            )
    return rows
