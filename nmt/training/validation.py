"""Loss and greedy BLEU on the validation set."""

from copy import deepcopy
from itertools import islice

import torch

from nmt.base.text import ParallelText
from nmt.models.interface import Network, shift_right
from nmt.preparation.vocab import PAD, Vocabulary
from nmt.scoring.metrics import bleu_metric
from nmt.search.greedy import greedy_search
from nmt.search.problem import Problem, Rules, by_length, pad

MAX_PAIRS = 2000
MAX_TOKENS = 256
BATCH_SIZE = 128


class Validation:
    def __init__(self, text: ParallelText, vocab: Vocabulary) -> None:
        sources, self.references = zip(*islice(text.pairs("val"), MAX_PAIRS), strict=True)
        self.sources, self.targets = (
            [row[:MAX_TOKENS] for row in vocab.encode(side)] for side in (sources, self.references)
        )
        self.vocab, self.bleu = vocab, bleu_metric(text.languages)

    @torch.no_grad()
    def __call__(self, network: Network) -> tuple[float, float]:
        """The negative log-likelihood per target token, unsmoothed, and corpus BLEU.

        In fp32: in bf16, the ever-changing shapes of a search would push training's kernels out of their cache.
        """
        network = deepcopy(network).eval()
        device, rules = network.embedding.device, Rules.for_vocab(self.vocab)
        loss, outputs = 0.0, [""] * len(self.sources)
        for batch in by_length(self.sources, BATCH_SIZE):
            problem = Problem([self.sources[index] for index in batch], rules, device)
            target = pad([self.targets[index] for index in batch], device)
            hidden = network(problem.source, shift_right(target))[target != PAD]
            for rows, gold in zip(hidden.split(1024), target[target != PAD].split(1024), strict=True):
                loss -= float(network.log_probabilities(rows).gather(1, gold[:, None]).sum())
            for index, [best] in zip(batch, greedy_search(network, problem), strict=True):
                outputs[index] = self.vocab.decode(best.tokens)
        tokens = sum(len(target) + 1 for target in self.targets)
        return loss / tokens, self.bleu.corpus_score(outputs, [self.references]).score
