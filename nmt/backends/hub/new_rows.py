"""Learns the embeddings of tokens that were added to a trained model.

A new row has far to go, while the old weights must only be nudged, or are frozen under `lora`. T5's embeddings have a
standard deviation of 23, and an update of Adam moves a weight by about the learning rate. So a new row is computed as

    starting value + SPEED × the table's standard deviation × a weight of its own

and only that last weight is learnt. Saving adds the two parts up.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

SPEED = 30  # at a rate of 0.001, an update moves a new row by 3% of the table's spread


def token_tables(model: Any) -> list[Tensor]:
    """Returns the weights (vocab, width) of both embeddings and the output layer. Those that are tied come once."""
    modules = (model.get_input_embeddings(), *embeddings(model), model.lm_head)
    return list(dict.fromkeys(module.weight for module in modules))


def embeddings(model: Any) -> list[nn.Embedding]:
    """Returns the embedding modules of the encoder and the decoder, or the one that they share."""
    return list(dict.fromkeys([model.get_encoder().embed_tokens, model.get_decoder().embed_tokens]))


class NewRows(nn.Module):
    """Holds what has been learnt for the new tokens of one table, so that a look-up need not copy the table."""

    tokens: Tensor  # (new tokens,): their ids
    places: Tensor  # (vocab,): each token's row in `learnt`

    def __init__(self, table: Tensor, tokens: Sequence[int]) -> None:
        super().__init__()
        self.scale = SPEED * float(table.detach().std())
        # Row 0 stays zero, and serves all the old tokens.
        self.learnt = nn.Embedding.from_pretrained(
            torch.zeros(1 + len(tokens), table.shape[1]), freeze=False, padding_idx=0
        )
        places = torch.zeros(len(table), dtype=torch.long)
        places[list(tokens)] = torch.arange(1, 1 + len(tokens))
        self.register_buffer("tokens", torch.tensor(tokens), persistent=False)
        self.register_buffer("places", places, persistent=False)

    def offsets(self) -> Tensor:
        """Returns how far the new rows have moved: (new tokens, width)."""
        return self.scale * self.learnt.weight[1:]

    def added_to(self, table: Tensor) -> Tensor:
        """Returns a copy of the table (vocab, width) with the new rows as they are now."""
        return table.index_add(0, self.tokens, self.offsets())

    def after_lookup(self, embedding: nn.Module, inputs: tuple[Tensor], vectors: Tensor) -> Tensor:
        """Moves the new tokens' `vectors` (batch, length, width). It is a forward hook of the table's embedding."""
        scale = self.scale * getattr(embedding, "embed_scale", 1)  # by which the embedding has multiplied its rows
        return vectors + scale * self.learnt(self.places[inputs[0]])
