"""Search with a memory's near matches that lets no output hide a changed word.

It searches with `Copying`, and keeps the outputs that pass the checks in `checks.py`. A sentence that has none is
searched again with more cautious copying, up to twice. If that fails too, it gets the model's own translation.
"""

from collections.abc import Sequence

import torch

from nmt.search.request import Hypothesis, Request, SearchTools
from nmt.translation.memory.copying.bidders import find_bidders, keep_sentences
from nmt.translation.memory.copying.checks import Candidate, Checker, Sentence
from nmt.translation.memory.copying.decoder import WEIGHTS, Copying
from nmt.translation.memory.index import NearMatches

# The weights of each search. A later one copies less, and least where the model finds a token unfit for the new source.
ATTEMPTS = (
    WEIGHTS,
    WEIGHTS | {"always": WEIGHTS["always"] - 1, "as likely as at home": 1.0},
    WEIGHTS | {"always": WEIGHTS["always"] - 2, "as likely as at home": 2.0},
)


class CopyingSearch:
    def __init__(self, tools: SearchTools) -> None:
        self._search, self._decoder, self._vocab = tools.search, tools.decoder, tools.vocab
        self._lexicon, self._device = tools.lexicon, tools.device
        self._checker = Checker(tools.decoder, tools.vocab, tools.lexicon, tools.device)

    def __call__(
        self, requests: Sequence[Request], near: Sequence[NearMatches], n_best: int, tried: int
    ) -> list[list[Hypothesis]]:
        """Returns each request's `n_best` outputs: those that pass, of `tried` in each search, then the model's own."""
        alone = self._search(self._decoder, requests, n_best)
        sentences = [
            Sentence(self._vocab.decode(request.tokens), own, outputs[0])
            for request, own, outputs in zip(requests, near, alone, strict=True)
        ]
        bidders = find_bidders(
            self._decoder, [request.tokens for request in requests], near, self._vocab, self._lexicon, self._device
        )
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
