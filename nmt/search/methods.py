"""From options to the search that they name."""

from collections.abc import Sequence

import torch

from nmt.models.interface import Decoder
from nmt.models.padding import by_length
from nmt.preparation.tokenizer import Tokenizer
from nmt.search.beam import beam_search
from nmt.search.exact import exact_search
from nmt.search.greedy import greedy_search
from nmt.search.length import LengthRule, Normalize, Prior, no_correction
from nmt.search.mbr import rank_by_consensus
from nmt.search.problem import Hypothesis, Problem, Rules
from nmt.search.sampling import Sampler
from nmt.search.settings import SearchOptions

PATHS_PER_SENTENCE = 8  # a search that follows more gets smaller batches, so memory stays level


class Searcher:
    def __init__(
        self,
        decoder: Decoder,
        vocab: Tokenizer,
        length_counts: dict[int, dict[int, int]],
        device: torch.device,
        options: SearchOptions,
    ) -> None:
        self.decoder, self.vocab, self.device, self.options = decoder, vocab, device, options
        self.rules = Rules.for_vocab(vocab, allow_empty=options.length == "none", max_length=options.max_length)
        self.sampler = Sampler(options.seed, options.temperature, options.top_k, options.top_p)
        self.rule: LengthRule = no_correction
        if options.length != "none":
            self.rule = Prior(length_counts, device) if options.length == "prior" else Normalize(options.alpha)

    def __call__(self, sources: Sequence[Sequence[int]]) -> list[list[Hypothesis]]:
        """Each source's outputs, in the sources' order."""
        options = self.options
        paths = {"greedy": 1, "sample": options.n_best, "mbr": options.samples}.get(options.search, options.beam)
        batch_size = max(1, options.batch_size * PATHS_PER_SENTENCE // max(paths, PATHS_PER_SENTENCE))
        results: dict[int, list[Hypothesis]] = {}
        for batch in by_length(sources, batch_size):
            problem = Problem([sources[index] for index in batch], self.rules, self.device)
            results.update(zip(batch, self._search(problem), strict=True))
        return [results[index] for index in range(len(sources))]

    def _search(self, problem: Problem) -> list[list[Hypothesis]]:
        decoder, options = self.decoder, self.options
        match options.search:
            case "greedy":
                return greedy_search(decoder, problem)
            case "beam":
                return beam_search(decoder, problem, self.rule, options.beam, options.n_best)
            case "exact":
                return exact_search(decoder, problem, self.rule, options.beam, options.budget)
            case "sample":
                return self.sampler(decoder, problem, options.n_best)
            case "mbr":
                drawn = self.sampler(decoder, problem, options.samples)
                return [rank_by_consensus(samples, self.vocab)[: options.n_best] for samples in drawn]
