"""The plain decoding that training needs, for validation, minimum-risk training and fitting the length rule.

Translating uses nmt/search/ instead. The two share no code, so that editing a search does not retrain any model.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder

Choice = Callable[[Tensor], Tensor]  # from log-probabilities (rows, vocab) to tokens (rows,)


@torch.no_grad()
def roll_out(network: Decoder, vocab: Tokenizer, source: Tensor, choose: Choice) -> list[list[int]]:
    """Returns an output for each row of `source` (rows, src_len), with each token picked by `choose`.

    An output has at least one token, and at most twice as many as its source, plus 10.
    """
    special, device = network.special, source.device
    limits = _length_limits(source, special.pad)
    banned = torch.tensor(vocab.unprintable, device=device)
    outputs = source.new_full((len(source), int(limits.max()) + 1), special.end)
    rows = torch.arange(len(source), device=device)  # those that are still being translated
    state = network.start(source)
    tokens = torch.full_like(rows, special.start)
    for length in range(outputs.shape[1] - 1):
        log_probs, state = network.step(tokens[:, None], state)
        log_probs = log_probs[:, 0].index_fill_(1, banned, -torch.inf)
        if length == 0:
            log_probs[:, special.end] = -torch.inf
        tokens = choose(log_probs)
        outputs[rows, length] = tokens
        unfinished = ((tokens != special.end) & (limits[rows] > length + 1)).nonzero()[:, 0]
        if not len(unfinished):
            break
        if len(unfinished) < len(rows):
            only_beam = torch.zeros_like(unfinished)[:, None]
            rows, tokens, state = rows[unfinished], tokens[unfinished], network.reorder(state, only_beam, unfinished)
    return [row[: row.index(special.end)] for row in outputs.tolist()]


@dataclass(frozen=True)
class Output:
    """An output that beam search finished."""

    tokens: list[int]  # without the end token
    log_probability: float

    def score(self, alpha: float) -> float:
        """Returns the log-probability, normalised by the length with the end token."""
        return self.log_probability / (len(self.tokens) + 1) ** alpha


def finished_outputs(decoder: Decoder, vocab: Tokenizer, source: Tensor, beam: int) -> list[list[Output]]:
    """Runs beam search, and returns for each row of `source` (rows, src_len) all outputs that end, unranked.

    An output that ends keeps its place in the beam. A row on which none ends in time gets one empty output.
    """
    special, device = decoder.special, source.device
    limits, banned = _length_limits(source, special.pad), torch.tensor(vocab.unprintable, device=device)
    found: list[list[Output]] = [[] for _ in source]
    rows, state = torch.arange(len(source), device=device), decoder.start(source)
    paths = torch.full((len(source), 1, 1), special.start, device=device)  # (rows, beams, 1 + length)
    totals = torch.zeros(len(source), 1, device=device)  # (rows, beams); -inf marks an empty beam
    free = torch.full_like(rows, beam)[:, None]  # (rows, 1): the places that no finished output has taken
    for length in range(int(limits.max()) + 1):
        log_probs, state = decoder.step(paths[..., -1], state)
        log_probs.index_fill_(-1, banned, -torch.inf)
        if length == 0:
            log_probs[..., special.end] = -torch.inf
        totals, best = (totals[..., None] + log_probs).flatten(1).topk(beam)
        origins, tokens = best // log_probs.shape[-1], best % log_probs.shape[-1]
        totals.masked_fill_(torch.arange(beam, device=device) >= free, -torch.inf)
        paths = torch.cat([paths.take_along_dim(origins[..., None], 1), tokens[..., None]], -1)

        ended = (tokens == special.end) & totals.isfinite()
        owners = rows[ended.nonzero()[:, 0]].tolist()
        for owner, path, total in zip(owners, paths[ended].tolist(), totals[ended].tolist(), strict=True):
            found[owner].append(Output(path[1:-1], total))
        totals, free = totals.masked_fill(ended, -torch.inf), free - ended.sum(1, keepdim=True)

        unfinished = (totals.isfinite().any(1) & (limits[rows] > length)).nonzero()[:, 0]
        if not len(unfinished):
            break
        state = decoder.reorder(state, origins[unfinished], unfinished)
        rows, paths, totals, free = rows[unfinished], paths[unfinished], totals[unfinished], free[unfinished]
    return [outputs or [Output([], 0.0)] for outputs in found]


def _length_limits(source: Tensor, pad: int) -> Tensor:
    """Returns the most tokens (rows,) that each output may have. The count of the source includes its end token."""
    return 2 * (source != pad).sum(1) + 8
