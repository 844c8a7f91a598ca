"""Loss, and greedy BLEU and chrF++, on a sample of each direction's validation set."""

import heapq
from collections.abc import Sequence
from functools import partial
from itertools import chain
from statistics import fmean
from typing import Any

import torch
from sacrebleu import CHRF

from nmt.base.bleu import bleu_metric, scored_as
from nmt.base.files import stable_hash
from nmt.base.records import point_key
from nmt.base.text import ParallelText, Row, normalize
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.directions import Frame
from nmt.models.folder import Model
from nmt.models.framing import Framed
from nmt.models.interface import Network, shift_right
from nmt.models.padding import by_length, pad
from nmt.models.threads import Threads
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
    """Each direction counts the same, however much text it has."""

    def __init__(self, texts: Sequence[ParallelText], model: Model) -> None:
        self.samples = {
            text.languages: Sample(text, model.vocab, model.only([text.languages]).direction.frame) for text in texts
        }
        self.several = len(model.directions) > 1

    def __call__(self, network: Network, threads: Threads) -> dict[str, float]:
        found = {direction: sample(network, threads) for direction, sample in self.samples.items()}
        apart = {point_key(key, direction): score for direction in found for key, score in found[direction].items()}
        means = {key: fmean(scores[key] for scores in found.values()) for key in next(iter(found.values()))}
        return means | apart if self.several else means


class Sample:
    def __init__(self, text: ParallelText, vocab: Tokenizer, frame: Frame) -> None:
        sources, *self.references = zip(*sample_rows(text), strict=True)
        self.sources, self.targets = (
            [row[:MAX_TOKENS] for row in side]
            for side in (vocab.encode(sources), vocab.encode_targets(self.references[0]))
        )
        self.vocab, self.frame, self.languages = vocab, frame, scored_as(text.languages, self.references[0])
        self.metrics = {"val_bleu": bleu_metric(self.languages), "val_chrfpp": CHRF(word_order=2)}

    def __call__(self, network: Network, threads: Threads) -> dict[str, float]:
        """The negative log-likelihood per target token, unsmoothed, and the corpus's BLEU and chrF++.

        In fp32: in bf16, the ever-changing shapes of a search would push training's kernels out of their cache.
        """
        batches = list(by_length(self.sources, max(1, min(BATCH_SIZE, MAX_LOGITS // len(self.vocab)))))
        losses, found = zip(*threads.map(partial(self._run, network.eval()), batches), strict=True)
        network.train()
        outputs = [normalize(text) for _, text in sorted(zip(chain(*batches), chain(*found), strict=True))]
        tokens = sum(len(target) + 1 for target in self.targets)
        return {"val_loss": sum(losses) / tokens} | self.scores(outputs, range(len(outputs)))

    def scores(self, outputs: list[str], rows: Sequence[int]) -> dict[str, float]:
        """BLEU and chrF++ of the translations of these rows."""
        # None stands where a sentence has fewer references.
        references: list[Any] = [[lines[row] or None for row in rows] for lines in self.references]
        return {key: metric.corpus_score(outputs, references).score for key, metric in self.metrics.items()}

    @torch.no_grad()
    def _run(self, network: Network, batch: list[int]) -> tuple[float, list[str]]:
        framed = Framed(network, self.frame)
        special = framed.special
        source, target = (
            pad([side[index] for index in batch], special, network.device) for side in (self.sources, self.targets)
        )
        real, rows = target != special.pad, max(1, MAX_LOGITS // len(self.vocab))
        hidden = framed(source, shift_right(target, special))[real]
        loss = -sum(
            float(network.log_probabilities(states).gather(1, gold[:, None]).sum())
            for states, gold in zip(hidden.split(rows), target[real].split(rows), strict=True)
        )
        outputs = roll_out(framed, self.vocab, source, lambda log_probs: log_probs.max(-1).indices)
        return loss, [self.vocab.decode(tokens) for tokens in outputs]
