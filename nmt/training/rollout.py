"""The plain decoding that training needs. It shares no code with search, so an edit there retrains nothing."""

from collections.abc import Callable

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.preparation.tokenizer import Tokenizer

Choice = Callable[[Tensor], Tensor]  # from log-probabilities (rows, vocab) to tokens (rows,)


@torch.no_grad()
def roll_out(network: Decoder, vocab: Tokenizer, source: Tensor, choose: Choice) -> list[list[int]]:
    """An output for each row of `source` (rows, src_len), of one token or more and at most twice its own plus 10."""
    special, device = network.special, source.device
    limits = 2 * (source != special.pad).sum(1) + 8
    banned = torch.tensor(vocab.unprintable, device=device)
    outputs = source.new_full((len(source), int(limits.max()) + 1), special.end)
    rows, state = torch.arange(len(source), device=device), network.start(source)
    tokens = torch.full_like(rows, special.start)
    for length in range(outputs.shape[1] - 1):
        log_probs, state = network.step(tokens[:, None], state)
        log_probs = log_probs[:, 0].index_fill_(1, banned, -torch.inf)
        if length == 0:
            log_probs[:, special.end] = -torch.inf
        outputs[rows, length] = tokens = choose(log_probs)
        going = ((tokens != special.end) & (limits[rows] > length + 1)).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(rows):
            rows, tokens, state = rows[going], tokens[going], network.reorder(state, going[:, None] * 0, going)
    return [row[: row.index(special.end)] for row in outputs.tolist()]
