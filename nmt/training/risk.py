"""Minimum-risk training: raise the expected sentence BLEU of the model's own samples."""

from copy import deepcopy

import torch
from torch import Tensor

from nmt.models.folder import Model
from nmt.models.interface import shift_right
from nmt.preparation.vocab import EOS, PAD
from nmt.scoring.metrics import bleu_metric
from nmt.search.problem import Problem, Rules, pad
from nmt.search.sampling import Sampler
from nmt.training.likelihood import Batch, Objective

Candidates = list[list[tuple[int, ...]]]  # for each source, distinct outputs


class Risk(Objective):
    """A pair's risk is Σ q(E) · (1 − BLEU(E) / 100) over its candidates, where q ∝ P(E | F) ** sharpness."""

    def __init__(self, model: Model, dtype: torch.dtype, samples: int, sharpness: float) -> None:
        super().__init__(model.network, dtype)
        self.vocab, self.samples, self.sharpness = model.vocab, samples, sharpness
        self.bleu = bleu_metric(model.languages, per_sentence=True)

    def forward(self, batch: Batch) -> Tensor:
        return self.risk(batch, self.draw(batch))

    def draw(self, batch: Batch) -> Candidates:
        problem = Problem(_unpad(batch.source), Rules.for_vocab(self.vocab), self.network.embedding.device)
        sampler = Sampler(seed=int(torch.randint(2**31, ())))
        drawn = sampler(deepcopy(self.network).eval().to(self.dtype), problem, self.samples)
        return [list(dict.fromkeys(tuple(sample.tokens) for sample in samples)) for samples in drawn]

    def risk(self, batch: Batch, candidates: Candidates) -> Tensor:
        sizes = [len(outputs) for outputs in candidates]
        target = pad([output for outputs in candidates for output in outputs], batch.source.device)
        hidden = self.hidden(batch.source.repeat_interleave(torch.tensor(sizes), 0), shift_right(target))
        logits = hidden @ self.network.embedding.to(self.dtype).T  # (candidates, tgt_len, vocab)
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), self.send(target.flatten()), ignore_index=PAD, reduction="none"
        )
        sharpened = -self.sharpness * losses.view(target.shape).sum(1)
        references = [self.vocab.decode(row) for row in _unpad(batch.target)]
        costs = [
            1 - self.bleu.sentence_score(self.vocab.decode(output), [reference]).score / 100
            for outputs, reference in zip(candidates, references, strict=True)
            for output in outputs
        ]
        return torch.cat([scores.softmax(0) for scores in sharpened.split(sizes)]) @ self.send(torch.tensor(costs))


def _unpad(rows: Tensor) -> list[list[int]]:
    return [row[: row.index(EOS)] for row in rows.tolist()]
