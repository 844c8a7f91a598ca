"""Minimum-risk training (Shen et al. 2016), which raises the expected sentence BLEU of the model's own outputs.

For each source F, a few outputs are sampled. The risk of the pair is Σ q(E) · (1 − BLEU(E) / 100) over the distinct
outputs E, where q(E) is proportional to P(E | F) ** sharpness. Lowering it moves probability to the better ones.
"""

import torch
from more_itertools import chunked, map_reduce
from torch import Tensor

from nmt.base.bleu import bleu_metric
from nmt.models.dropout import generator
from nmt.models.folder import Model
from nmt.models.framing import Framed
from nmt.models.interface import shift_right
from nmt.models.padding import pad
from nmt.training.noise import Batch
from nmt.training.objective import Objective
from nmt.training.rollout import roll_out

Candidates = list[list[tuple[int, ...]]]  # for each source, the tokens of its distinct outputs


class Risk(Objective):
    """The objective that draws `samples` outputs for each source, and returns the summed risk of the batch."""

    def __init__(self, model: Model, dtype: torch.dtype, samples: int, sharpness: float) -> None:
        super().__init__(model.network, dtype, [direction.frame for direction in model.directions])
        self.vocab, self.samples, self.sharpness = model.vocab, samples, sharpness
        self.bleus = [bleu_metric(direction.languages, per_sentence=True) for direction in model.directions]

    def forward(self, batch: Batch) -> Tensor:
        return self.risk(batch, self.draw(batch))

    def draw(self, batch: Batch) -> Candidates:
        """Samples outputs from the network, without dropout, and returns the distinct ones of each source."""
        drawn: dict[int, list[list[int]]] = {}
        self.network.eval()
        rows_by_direction = map_reduce(range(len(batch.source)), lambda row: batch.directions[row])
        for direction, rows in rows_by_direction.items():
            source = self.to_device(batch.source[rows].repeat_interleave(self.samples, 0))
            outputs = roll_out(Framed(self.network, self.frames[direction]), self.vocab, source, self._sample_tokens)
            drawn.update(zip(rows, chunked(outputs, self.samples), strict=True))
        self.network.train()
        return [list(dict.fromkeys(map(tuple, drawn[row]))) for row in sorted(drawn)]

    def _sample_tokens(self, log_probs: Tensor) -> Tensor:
        """Draws a token for each row of `log_probs` (rows, vocab)."""
        uniform = 1 - torch.rand(len(log_probs), 1, generator=generator())  # in (0, 1]
        cumulative = log_probs.softmax(-1).cpu().cumsum_(-1)  # a GPU's running sum is not deterministic
        return self.to_device(torch.searchsorted(cumulative, uniform * cumulative[:, -1:])[:, 0])

    def risk(self, batch: Batch, candidates: Candidates) -> Tensor:
        """Returns the expected cost of each pair's candidates, summed over the pairs."""
        sharpened = self.sharpness * self._log_probabilities(batch, candidates)  # (candidates,)
        by_source = sharpened.split([len(outputs) for outputs in candidates])
        shares = torch.cat([scores.softmax(0) for scores in by_source])  # q(E)
        references = [self.vocab.decode(row[: row.index(self.special.end)]) for row in batch.target.tolist()]
        costs = [
            1 - self.bleus[direction].sentence_score(self.vocab.decode(output), [reference]).score / 100
            for outputs, reference, direction in zip(candidates, references, batch.directions, strict=True)
            for output in outputs
        ]
        return shares @ self.to_device(torch.tensor(costs))

    def _log_probabilities(self, batch: Batch, candidates: Candidates) -> Tensor:
        """Returns log P(E | F) of all candidates in one tensor (candidates,), with a gradient."""
        target = pad([output for outputs in candidates for output in outputs], self.special, batch.source.device)
        source_rows = [row for row, outputs in enumerate(candidates) for _ in outputs]
        directions = [batch.directions[row] for row in source_rows]
        hidden = self.run_network(batch.source[source_rows], shift_right(target, self.special), directions)
        weight, bias = self.network.output_layer()
        logits = hidden @ weight.to(self.dtype).T + (0 if bias is None else bias)  # (candidates, tgt_len, vocab)
        gold = self.to_device(target.flatten())
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), gold, ignore_index=self.special.pad, reduction="none"
        )
        return -losses.view(target.shape).sum(1)
