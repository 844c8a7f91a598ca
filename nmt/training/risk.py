"""Minimum-risk training: raise the expected sentence BLEU of the model's own samples."""

import torch
from more_itertools import chunked, map_reduce
from torch import Tensor

from nmt.base.bleu import bleu_metric
from nmt.models.dropout import generator
from nmt.models.folder import Model
from nmt.models.framing import Framed
from nmt.models.interface import shift_right
from nmt.models.padding import pad
from nmt.training.likelihood import Objective
from nmt.training.noise import Batch
from nmt.training.rollout import roll_out

Candidates = list[list[tuple[int, ...]]]  # for each source, distinct outputs


class Risk(Objective):
    """A pair's risk is Σ q(E) · (1 − BLEU(E) / 100) over its candidates, where q ∝ P(E | F) ** sharpness."""

    def __init__(self, model: Model, dtype: torch.dtype, samples: int, sharpness: float) -> None:
        super().__init__(model.network, dtype, [each.frame for each in model.directions])
        self.vocab, self.samples, self.sharpness = model.vocab, samples, sharpness
        self.bleus = [bleu_metric(each.languages, per_sentence=True) for each in model.directions]

    def forward(self, batch: Batch) -> Tensor:
        return self.risk(batch, self.draw(batch))

    def draw(self, batch: Batch) -> Candidates:
        def sample(log_probs: Tensor) -> Tensor:
            uniform = 1 - torch.rand(len(log_probs), 1, generator=generator())  # in (0, 1]
            cumulative = log_probs.softmax(-1).cpu().cumsum_(-1)  # a GPU's running sum is not deterministic
            return self.send(torch.searchsorted(cumulative, uniform * cumulative[:, -1:])[:, 0])

        drawn: dict[int, list[list[int]]] = {}
        for place, rows in map_reduce(range(len(batch.source)), batch.directions.__getitem__).items():
            source = self.send(batch.source[rows].repeat_interleave(self.samples, 0))
            outputs = roll_out(Framed(self.network.eval(), self.frames[place]), self.vocab, source, sample)
            drawn.update(zip(rows, chunked(outputs, self.samples), strict=True))
        self.network.train()
        return [list(dict.fromkeys(map(tuple, drawn[row]))) for row in sorted(drawn)]

    def risk(self, batch: Batch, candidates: Candidates) -> Tensor:
        sizes = [len(outputs) for outputs in candidates]
        target = pad([output for outputs in candidates for output in outputs], self.special, batch.source.device)
        rows = [row for row, size in enumerate(sizes) for _ in range(size)]
        directions = list(map(batch.directions.__getitem__, rows))
        hidden = self.hidden(batch.source[rows], shift_right(target, self.special), directions)
        weight, bias = self.network.output_layer()
        logits = hidden @ weight.to(self.dtype).T + (0 if bias is None else bias)  # (candidates, tgt_len, vocab)
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), self.send(target.flatten()), ignore_index=self.special.pad, reduction="none"
        )
        sharpened = -self.sharpness * losses.view(target.shape).sum(1)
        references = [self.vocab.decode(row[: row.index(self.special.end)]) for row in batch.target.tolist()]
        costs = [
            1 - self.bleus[place].sentence_score(self.vocab.decode(output), [reference]).score / 100
            for outputs, reference, place in zip(candidates, references, batch.directions, strict=True)
            for output in outputs
        ]
        return torch.cat([scores.softmax(0) for scores in sharpened.split(sizes)]) @ self.send(torch.tensor(costs))
