"""Loss, and greedy BLEU and chrF++, on a sample of the validation set."""

import heapq
from functools import partial
from itertools import chain
from typing import Any

import torch
from sacrebleu import CHRF

from nmt.base.bleu import bleu_metric, scored_as
from nmt.base.files import stable_hash
from nmt.base.text import ParallelText, Row, normalize
from nmt.models.interface import Network, shift_right
from nmt.models.padding import by_length, pad
from nmt.models.threads import Threads
from nmt.preparation.tokenizer import Tokenizer
from nmt.training.rollout import roll_out

MAX_PAIRS = 2000
MAX_TOKENS = 256
BATCH_SIZE = 64
MAX_LOGITS = 4_000_000


def sample_rows(text: ParallelText) -> list[Row]:
    """In their order. Every model and seed gets the same, so that their curves can be compared."""
    drawn = heapq.nsmallest(MAX_PAIRS, enumerate(text.rows("val")), key=lambda numbered: stable_hash(numbered[0]))
    return [row for _, row in sorted(drawn)]


class Validation:
    def __init__(self, text: ParallelText, vocab: Tokenizer) -> None:
        sources, *self.references = zip(*sample_rows(text), strict=True)
        self.sources, self.targets = (
            [row[:MAX_TOKENS] for row in side]
            for side in (vocab.encode(sources), vocab.encode_targets(self.references[0]))
        )
        self.vocab, self.languages = vocab, scored_as(text.languages, self.references[0])
        self.metrics = {"val_bleu": bleu_metric(self.languages), "val_chrfpp": CHRF(word_order=2)}

    def __call__(self, network: Network, threads: Threads) -> dict[str, float]:
        """The negative log-likelihood per target token, unsmoothed, and the corpus's BLEU and chrF++.

        In fp32: in bf16, the ever-changing shapes of a search would push training's kernels out of their cache.
        """
        batches = list(by_length(self.sources, max(1, min(BATCH_SIZE, MAX_LOGITS // len(self.vocab)))))
        losses, found = zip(*threads.map(partial(self._run, network.eval()), batches), strict=True)
        network.train()
        outputs = [normalize(text) for _, text in sorted(zip(chain(*batches), chain(*found), strict=True))]
        references: list[Any] = [[line or None for line in lines] for lines in self.references]  # None: it has fewer
        tokens = sum(len(target) + 1 for target in self.targets)
        scores = {key: metric.corpus_score(outputs, references).score for key, metric in self.metrics.items()}
        return {"val_loss": sum(losses) / tokens} | scores

    @torch.no_grad()
    def _run(self, network: Network, batch: list[int]) -> tuple[float, list[str]]:
        special = network.special
        source, target = (
            pad([side[index] for index in batch], special, network.device) for side in (self.sources, self.targets)
        )
        real, rows = target != special.pad, max(1, MAX_LOGITS // len(self.vocab))
        hidden = network(source, shift_right(target, special))[real]
        loss = -sum(
            float(network.log_probabilities(states).gather(1, gold[:, None]).sum())
            for states, gold in zip(hidden.split(rows), target[real].split(rows), strict=True)
        )
        outputs = roll_out(network, self.vocab, source, lambda log_probs: log_probs.max(-1).indices)
        return loss, [self.vocab.decode(tokens) for tokens in outputs]
