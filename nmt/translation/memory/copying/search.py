"""Search with a memory's near matches that lets no output hide a changed word.

It searches with `Copying`, and keeps the outputs that pass the checks in `checks.py`. A sentence that has none is
searched again with more cautious copying, up to twice. If that fails too, it gets the model's own translation.
"""

from collections.abc import Callable, Sequence

import torch

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.interface import Decoder
from nmt.search.lexicon import Lexicon
from nmt.search.request import Hypothesis, Recalled, Request
from nmt.translation.memory.copying.bidders import find_bidders, keep_sentences
from nmt.translation.memory.copying.checks import Candidate, Checker, Sentence
from nmt.translation.memory.copying.decoder import WEIGHTS, Copying

# The weights of each search. A later one copies less, and least where the model finds a token unfit for the new source.
ATTEMPTS = (
    WEIGHTS,
    WEIGHTS | {"always": WEIGHTS["always"] - 1, "as likely as at home": 1.0},
    WEIGHTS | {"always": WEIGHTS["always"] - 2, "as likely as at home": 2.0},
)

# From a decoder, a batch of requests and a number of outputs, to each request's outputs, best first.
Search = Callable[[Decoder, Sequence[Request], int], list[list[Hypothesis]]]


class CopyingSearch:
    def __init__(
        self, search: Search, decoder: Decoder, vocab: Tokenizer, lexicon: Lexicon, device: torch.device
    ) -> None:
        self._search, self._decoder, self._vocab, self._lexicon, self._device = search, decoder, vocab, lexicon, device
        self._checker = Checker(decoder, vocab, lexicon, device)

    def __call__(self, requests: Sequence[Request], n_best: int, tried: int) -> list[list[Hypothesis]]:
        """Returns each request's `n_best` outputs: those that pass, of `tried` in each search, then the model's own."""
        alone = self._search(self._decoder, requests, n_best)
        sentences = [
            Sentence(self._vocab.decode(request.tokens), request.recalled or Recalled(), outputs[0])
            for request, outputs in zip(requests, alone, strict=True)
        ]
        bidders = find_bidders(self._decoder, requests, self._vocab, self._lexicon, self._device)
        passed: list[list[Hypothesis]] = [[] for _ in requests]
        for weights in ATTEMPTS:
            if not (waiting := [index for index, outputs in enumerate(passed) if not outputs]):
                break
            copying = Copying(self._decoder, keep_sentences(bidders, torch.tensor(waiting)), weights)
            found = self._search(copying, [requests[index] for index in waiting], tried)
            candidates = [
                [Candidate(sentences[index], output, self._vocab.decode(output.tokens)) for output in outputs]
                for index, outputs in zip(waiting, found, strict=True)
            ]
            for index, outputs in zip(waiting, self._passing(candidates, n_best), strict=True):
                passed[index] = outputs
        return [_filled_up(outputs, own)[:n_best] for outputs, own in zip(passed, alone, strict=True)]

    def _passing(self, candidates: Sequence[Sequence[Candidate]], n_best: int) -> list[list[Hypothesis]]:
        """Checks each sentence's first `n_best` candidates, and its others only if one of those fails."""
        faithful = set(self._checker.faithful([candidate for own in candidates for candidate in own[:n_best]]))
        short = [own for own in candidates if not faithful.issuperset(own[:n_best])]
        faithful.update(self._checker.faithful([candidate for own in short for candidate in own[n_best:]]))
        return [[candidate.output for candidate in own if candidate in faithful] for own in candidates]


def _filled_up(outputs: list[Hypothesis], further: list[Hypothesis]) -> list[Hypothesis]:
    present = [output.tokens for output in outputs]
    return outputs + [output for output in further if output.tokens not in present]
