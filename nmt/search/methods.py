"""From options to the search that they name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import torch
from more_itertools import map_reduce

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.models.padding import by_length
from nmt.models.threads import Threads
from nmt.search.beam import beam_search
from nmt.search.exact import exact_search
from nmt.search.forced import token_log_probabilities
from nmt.search.greedy import greedy_search
from nmt.search.length import LengthRule, Normalize, Prior, no_correction
from nmt.search.lexicon import Lexicon
from nmt.search.mbr import chrf_matrix, rank_by_consensus
from nmt.search.request import Hypothesis, Request, SearchTools, stretch_of
from nmt.search.sampling import Sampler
from nmt.search.settings import SearchOptions
from nmt.search.source_batch import Rules, SourceBatch

PATHS_PER_SENTENCE = 8  # a search that follows more gets smaller batches, so memory stays level
MOST_MIXED = 32


class BatchedSearch:
    def __init__(
        self,
        decoder: Decoder,
        vocab: Tokenizer,
        lexicon: Lexicon,
        length_counts: dict[int, dict[int, int]],
        device: torch.device,
        options: SearchOptions,
        fitted_alpha: float = 1.0,
    ) -> None:
        self.decoder, self.vocab, self.device, self.options = decoder, vocab, device, options
        self.rules = Rules(
            vocab.special, lexicon, options.length == "none", options.max_length, stretch_of(length_counts)
        )
        self.sampler = Sampler(options.seed, options.temperature, options.top_k, options.top_p)
        self.rule: LengthRule = no_correction
        if options.length != "none":
            alpha = options.alpha_for(fitted_alpha)
            self.rule = Prior(length_counts, device) if options.length == "prior" else Normalize(alpha)

    def __call__(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """Each request's outputs, in the requests' order."""
        batches = list(self._batches(requests))[::-1]  # the slowest first, so that the threads finish together
        work = [[requests[index] for index in batch] for batch in batches]
        if len(work) > 1:
            with Threads(self.device) as threads:
                found = threads.map(self._solve, work)
        else:
            found = [self._solve(batch) for batch in work]
        results = dict(zip(chain(*batches), chain(*found), strict=True))
        return [results[index] for index in range(len(requests))]

    def _batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        options = self.options
        paths = {"greedy": 1, "sample": options.n_best, "mbr": options.samples}.get(options.search, options.beam)
        batch_size = max(1, options.batch_size * PATHS_PER_SENTENCE // max(paths, PATHS_PER_SENTENCE))
        # With few sentences, a step costs much the same however many take it, so those with constraints share it.
        apart = options.search != "beam" or len(requests) > MOST_MIXED
        kinds = [(apart and bool(request.constraints), request.no_repeats, bool(request.guide)) for request in requests]
        for (*_, copies), group in sorted(map_reduce(range(len(requests)), kinds.__getitem__).items()):
            size = 1 if copies and options.search == "exact" else batch_size  # it starts each sentence anew
            for batch in by_length([requests[index].tokens for index in group], size):
                yield sorted((group[place] for place in batch), key=lambda index: not requests[index].constraints)

    def _solve(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        n_best = self.options.n_best
        guide = requests[0].guide
        if guide is None:
            return self._search(self.decoder, requests, n_best)
        tools = SearchTools(self._search, self.decoder, self.vocab, self.rules.lexicon, self.device)
        found = guide.search(tools, requests, n_best, tried=max(n_best, self.options.beam))
        return self._scored_by_model(requests, found)

    def _search(self, decoder: Decoder, requests: Sequence[Request], n_best: int) -> list[list[Hypothesis]]:
        batch = self._source_batch(requests)
        return [
            [replace(output, cut_off=len(output.tokens) == limit) for output in found]
            for found, limit in zip(self._run_method(decoder, batch, n_best), batch.limits.tolist(), strict=True)
        ]

    def _source_batch(self, requests: Sequence[Request]) -> SourceBatch:
        constraints = [request.constraints for request in requests if request.constraints]
        rules = replace(self.rules, no_repeats=requests[0].no_repeats)
        avoided = [request.avoided for request in requests]
        return SourceBatch([request.tokens for request in requests], rules, self.device, constraints, avoided)

    def _run_method(self, decoder: Decoder, batch: SourceBatch, n_best: int) -> list[list[Hypothesis]]:
        options = self.options
        match options.search:
            case "greedy":
                return greedy_search(decoder, batch)
            case "beam":
                return beam_search(decoder, batch, self.rule, options.beam, n_best)
            case "exact":
                return exact_search(decoder, batch, self.rule, options.beam, options.budget)
            case "sample":
                return self.sampler(decoder, batch, n_best)
            case "mbr":
                drawn = self.sampler(decoder, batch, options.samples)
                return [rank_by_consensus(samples, self.vocab)[:n_best] for samples in drawn]

    def _scored_by_model(self, requests: Sequence[Request], found: list[list[Hypothesis]]) -> list[list[Hypothesis]]:
        """Gives each output the scores that the method would give it without a guide, and keeps their order.

        Copying makes any output probable, so with its scores a near match would pass for the surest translation.
        """
        owners = [index for index, outputs in enumerate(found) for _ in outputs]
        sources, targets = [requests[index].tokens for index in owners], [output.tokens for output in chain(*found)]
        rows = token_log_probabilities(self.decoder, sources, targets, self.options.batch_size, self.device)
        scores = totals = [sum(row) for row in rows]
        if self.options.search in ("beam", "exact"):
            columns = totals, list(map(len, targets)), list(map(len, sources))
            scores = self.rule(*(torch.tensor(column, device=self.device) for column in columns)).tolist()
        elif self.options.search == "mbr":
            drawn = self.sampler(self.decoder, self._source_batch(requests), self.options.samples)
            samples = [[self.vocab.decode(sample.tokens) for sample in own] for own in drawn]
            scores = [
                float(chrf_matrix([self.vocab.decode(target), *samples[index]])[0, 1:].mean())
                for index, target in zip(owners, targets, strict=True)
            ]
        rescored: list[list[Hypothesis]] = [[] for _ in requests]
        for index, output, total, score in zip(owners, chain(*found), totals, scores, strict=True):
            rescored[index].append(replace(output, log_probability=total, score=score))
        return rescored
