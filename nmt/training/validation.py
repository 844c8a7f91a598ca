"""Scoring a network on the validation set while it trains: its loss, and the BLEU and chrF++ of its greedy output."""

import heapq
from collections.abc import Sequence
from functools import partial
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
MAX_TOKENS = 256  # a longer sentence is cut off
BATCH_SIZE = 64
MAX_LOGITS = 4_000_000  # at one time, so that a large vocabulary does not fill the memory


def sample_rows(text: ParallelText) -> list[Row]:
    """Returns up to `MAX_PAIRS` random rows of the validation set, in their order.

    Every model and seed gets the same, so that their curves can be compared.
    """
    drawn = heapq.nsmallest(MAX_PAIRS, enumerate(text.rows("val")), key=lambda numbered: stable_hash(numbered[0]))
    return [row for _, row in sorted(drawn)]


class Validation:
    """Scores a network in each of its directions. Each counts the same in the mean, however much text it has."""

    def __init__(self, texts: Sequence[ParallelText], model: Model) -> None:
        self.samples = {
            text.languages: ValidationSample(text, model.vocab, model.only([text.languages]).direction.frame)
            for text in texts
        }
        self.has_several_directions = len(model.directions) > 1

    def __call__(self, network: Network, threads: Threads) -> dict[str, float]:
        """Returns the means of `val_loss`, `val_bleu` and `val_chrfpp`, and each direction's if there are several."""
        by_direction = {direction: sample(network, threads) for direction, sample in self.samples.items()}
        keys = next(iter(by_direction.values()))
        point = {key: fmean(scores[key] for scores in by_direction.values()) for key in keys}
        if self.has_several_directions:
            for direction, scores in by_direction.items():
                point |= {point_key(key, direction): score for key, score in scores.items()}
        return point


class ValidationSample:
    """The validation pairs of one direction, as tokens and as references."""

    def __init__(self, text: ParallelText, vocab: Tokenizer, frame: Frame) -> None:
        sources, *self.references = zip(*sample_rows(text), strict=True)
        self.sources = [tokens[:MAX_TOKENS] for tokens in vocab.encode(sources)]
        self.targets = [tokens[:MAX_TOKENS] for tokens in vocab.encode_targets(self.references[0])]
        self.vocab, self.frame, self.languages = vocab, frame, scored_as(text.languages, self.references[0])
        self.metrics = {"val_bleu": bleu_metric(self.languages), "val_chrfpp": CHRF(word_order=2)}

    def __call__(self, network: Network, threads: Threads) -> dict[str, float]:
        """Returns the negative log-likelihood per target token, without smoothing, and BLEU and chrF++."""
        loss, outputs = self.loss_and_outputs(network, threads)
        return {"val_loss": loss} | self.scores(outputs, range(len(outputs)))

    def loss_and_outputs(self, network: Network, threads: Threads) -> tuple[float, list[str]]:
        """Returns the loss per target token, and the greedy translation of each source.

        It computes in fp32. In bf16, a search's many shapes would push training's compiled kernels out of their cache.
        """
        batches = list(by_length(self.sources, max(1, min(BATCH_SIZE, MAX_LOGITS // len(self.vocab)))))
        network.eval()
        results = threads.map(partial(self._score_and_translate, network), batches)
        network.train()
        texts: dict[int, str] = {}
        for rows, (_, translations) in zip(batches, results, strict=True):
            texts.update(zip(rows, translations, strict=True))
        outputs = [normalize(texts[row]) for row in range(len(self.sources))]
        tokens = sum(len(target) + 1 for target in self.targets)  # with the end token
        return sum(loss for loss, _ in results) / tokens, outputs

    def scores(self, outputs: list[str], rows: Sequence[int]) -> dict[str, float]:
        """Returns BLEU and chrF++ of `outputs`, which are the translations of these rows."""
        # None stands where a sentence has fewer references.
        references: list[Any] = [[lines[row] or None for row in rows] for lines in self.references]
        return {key: metric.corpus_score(outputs, references).score for key, metric in self.metrics.items()}

    @torch.no_grad()
    def _score_and_translate(self, network: Network, rows: list[int]) -> tuple[float, list[str]]:
        """Returns the summed loss of these rows' references, and their greedy translations."""
        framed = Framed(network, self.frame)
        special = framed.special
        source = pad([self.sources[row] for row in rows], special, network.device)  # (batch, src_len)
        target = pad([self.targets[row] for row in rows], special, network.device)  # (batch, tgt_len)
        is_token = target != special.pad
        hidden = framed(source, shift_right(target, special))[is_token]  # (tokens, width)
        block_size = max(1, MAX_LOGITS // len(self.vocab))
        loss = -sum(
            float(network.log_probabilities(states).gather(1, gold[:, None]).sum())
            for states, gold in zip(hidden.split(block_size), target[is_token].split(block_size), strict=True)
        )
        outputs = roll_out(framed, self.vocab, source, lambda log_probs: log_probs.max(-1).indices)
        return loss, [self.vocab.decode(tokens) for tokens in outputs]
