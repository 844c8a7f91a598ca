"""Runs the search method that the options name, on any number of requests.

It sorts the requests into batches of similar length, so that little of a batch is padding. It searches the batches side
by side, each on one core of the CPU, and returns the outputs in the requests' order. So the number of cores changes no
result, not even in its last digit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pkgutil import resolve_name
from typing import Any

import torch
from more_itertools import map_reduce

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.models.padding import by_length
from nmt.models.threads import Threads
from nmt.search.forced import token_log_probabilities
from nmt.search.length import LENGTH_RULES, LengthCounts, RuleInputs
from nmt.search.lexicon import Lexicon
from nmt.search.methods import METHODS
from nmt.search.request import Hypothesis, Request, SearchTools, length_limit, stretch_of
from nmt.search.sampling import Sampler
from nmt.search.settings import SearchOptions
from nmt.search.source_batch import Rules, SourceBatch

# A search that follows more outputs of each sentence than this gets smaller batches, so that its memory stays level.
WIDEST_FULL_BATCH = 8


class BatchedSearch:
    """Searches with one decoder and one set of options. Call it with the requests.

    With `shares_cores`, a lone batch is computed by all cores together, which can change the last digits of its scores.
    """

    def __init__(
        self,
        decoder: Decoder,
        vocab: Tokenizer,
        lexicon: Lexicon,
        length_counts: LengthCounts,
        device: torch.device,
        options: SearchOptions,
        fitted_alpha: float = 1.0,
        shares_cores: bool = False,
    ) -> None:
        self.decoder, self.vocab, self.device, self.options = decoder, vocab, device, options
        self.shares_cores = shares_cores
        self.method = METHODS[options.search]
        self.rule = LENGTH_RULES[options.length](RuleInputs(options.alpha_for(fitted_alpha), length_counts, device))
        self.sampler = Sampler.of(options)
        self.rules = Rules(
            vocab.special,
            lexicon,
            # `none` shows what the model itself prefers, and its most probable output is often the empty one.
            allow_empty=options.length == "none",
            max_length=options.max_length,
            stretch=stretch_of(length_counts),
        )

    def __call__(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """Returns each request's outputs, in the requests' order."""
        batches = list(self._batches(requests))[::-1]  # the slowest first, so that the threads finish together
        work = [[requests[index] for index in batch] for batch in batches]
        if len(work) == 1 and self.shares_cores:
            found = [self._search_batch(work[0])]
        else:
            with Threads(self.device) as threads:
                found = threads.map(self._search_batch, work)
        outputs_of = dict(zip(chain(*batches), chain(*found), strict=True))
        return [outputs_of[index] for index in range(len(requests))]

    def force(self, sources: Sequence[Sequence[int]], targets: Sequence[list[int]]) -> list[Hypothesis]:
        """Returns given outputs with the scores that the method would give them, had it found them.

        An output that is longer than search allows is scored only up to that limit, and is marked as `cut_off`.
        """
        given = []
        for source, target in zip(sources, targets, strict=True):
            limit = length_limit(source, self.rules.max_length, self.rules.stretch)
            given.append([Hypothesis(target[:limit], log_probability=0.0, score=0.0, cut_off=len(target) > limit)])
        return [output for [output] in self._scored_without_guide([Request(source) for source in sources], given)]

    def _batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        """Yields the indices of each batch's requests. Those with constraints come first, as `SourceBatch` needs."""
        width = max(self.options.search_width, WIDEST_FULL_BATCH)
        batch_size = max(1, self.options.batch_size * WIDEST_FULL_BATCH // width)

        def shared_by_batch(index: int) -> tuple[bool, bool]:
            # Constraints make each step of their batch slower, and their outputs often run longest. So they get
            # batches of their own, unless one batch can hold everything.
            is_apart = requests[index].constraints is not None and len(requests) > batch_size
            return requests[index].guide is not None, is_apart

        for _, group in sorted(map_reduce(range(len(requests)), shared_by_batch).items()):
            for places in by_length([requests[index].tokens for index in group], batch_size):
                batch = [group[place] for place in places]
                yield sorted(batch, key=lambda index: requests[index].constraints is None)

    def _search_batch(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """Searches one batch. If its requests have a guide, the guide runs the searches."""
        n_best, guide = self.options.n_best, requests[0].guide
        if guide is None:
            return self._run_method(self.decoder, requests, n_best)
        tools = SearchTools(self._run_method, self.decoder, self.vocab, self.rules.lexicon, self.device)
        found = guide.search(tools, requests, n_best, tried=max(n_best, self.options.beam))
        return self._scored_without_guide(requests, found)

    def _run_method(self, decoder: Decoder, requests: Sequence[Request], n_best: int) -> list[list[Hypothesis]]:
        """Calls the method's function with the arguments that its line in `METHODS` names."""
        batch = self._source_batch(requests)
        found = resolve_name(self.method.function)(decoder, batch, **self._arguments(n_best))
        return [
            [replace(output, cut_off=len(output.tokens) == limit) for output in outputs]
            for outputs, limit in zip(found, batch.limits.tolist(), strict=True)
        ]

    def _arguments(self, n_best: int) -> dict[str, Any]:
        available = dict(self.options, n_best=n_best, rule=self.rule, sampler=self.sampler, vocab=self.vocab)
        return {name: available[name] for name in self.method.arguments}

    def _source_batch(self, requests: Sequence[Request]) -> SourceBatch:
        return SourceBatch(
            [request.tokens for request in requests],
            self.rules,
            self.device,
            constraints=[request.constraints for request in requests if request.constraints],
            avoided=[request.avoided for request in requests],
            no_repeats={index for index, request in enumerate(requests) if request.no_repeats},
            traces={index: request.trace for index, request in enumerate(requests) if request.trace},
        )

    def _scored_without_guide(
        self, requests: Sequence[Request], found: list[list[Hypothesis]]
    ) -> list[list[Hypothesis]]:
        """Gives each output the scores that the method would give it without a guide, and keeps their order.

        A guide raises the probability of the outputs that it favours, so their scores would overstate how sure the
        model is of them.
        """
        owners = [index for index, outputs in enumerate(found) for _ in outputs]  # each output's request
        sources = [requests[index].tokens for index in owners]
        targets = [output.tokens for output in chain(*found)]
        rows = token_log_probabilities(self.decoder, sources, targets, self.options.batch_size, self.device)
        totals = [sum(row) for row in rows]

        if self.method.scorer:
            scorer = resolve_name(self.method.scorer)
            scores = scorer(self.decoder, self._source_batch(requests), found, **self._arguments(self.options.n_best))
        elif "rule" in self.method.arguments:
            scores = self.rule(
                torch.tensor(totals, device=self.device),
                torch.tensor([len(target) for target in targets], device=self.device),
                torch.tensor([len(source) for source in sources], device=self.device),
            ).tolist()
        else:
            scores = totals

        rescored: list[list[Hypothesis]] = [[] for _ in requests]
        for index, output, total, score in zip(owners, chain(*found), totals, scores, strict=True):
            rescored[index].append(replace(output, log_probability=total, score=score))
        return rescored
