"""Searches with a memory's near matches, and lets no output hide a changed word.

It searches with a `CopyingDecoder`, and keeps the outputs that pass the checks in checks.py. A sentence that has none
is searched again with more cautious copying, up to twice. If that fails too, it gets the model's own translation.
"""

from collections.abc import Sequence

import torch

from nmt.search.request import Hypothesis, Request, SearchTools
from nmt.translation.memory.copying.checks import Candidate, Checker, GuidedSentence
from nmt.translation.memory.copying.decoder import WEIGHTS, CopyingDecoder
from nmt.translation.memory.copying.match_tokens import find_match_tokens, keep_sentences
from nmt.translation.memory.index import NearMatches

# The weights of each search. A later one copies less, and least where the model finds a token unfit for the new source.
ATTEMPTS = (
    WEIGHTS,
    WEIGHTS | {"always": WEIGHTS["always"] - 1, "as likely as at home": 1.0},
    WEIGHTS | {"always": WEIGHTS["always"] - 2, "as likely as at home": 2.0},
)


def copying_search(
    tools: SearchTools, requests: Sequence[Request], near: Sequence[NearMatches], n_best: int, tried: int
) -> list[list[Hypothesis]]:
    """Returns each request's `n_best` outputs: those that pass, of `tried` in each search, then the model's own."""
    decoder, vocab = tools.decoder, tools.vocab
    unguided = tools.search(decoder, requests, n_best)
    sentences = [
        GuidedSentence(vocab.decode(request.tokens), matches, outputs[0])
        for request, matches, outputs in zip(requests, near, unguided, strict=True)
    ]
    sources = [request.tokens for request in requests]
    match_tokens = find_match_tokens(decoder, sources, near, vocab, tools.lexicon, tools.device)
    checker = Checker(decoder, vocab, tools.lexicon, tools.device)

    passed: list[list[Hypothesis]] = [[] for _ in requests]
    for weights in ATTEMPTS:
        waiting = [index for index, outputs in enumerate(passed) if not outputs]
        if not waiting:
            break
        copying = CopyingDecoder(decoder, keep_sentences(match_tokens, torch.tensor(waiting)), weights)
        found = tools.search(copying, [requests[index] for index in waiting], tried)
        candidates = [
            [Candidate(sentences[index], output, vocab.decode(output.tokens)) for output in outputs]
            for index, outputs in zip(waiting, found, strict=True)
        ]
        for index, outputs in zip(waiting, _passing(candidates, checker, n_best), strict=True):
            passed[index] = outputs
    return [_filled_up(outputs, own)[:n_best] for outputs, own in zip(passed, unguided, strict=True)]


def _passing(candidates: Sequence[Sequence[Candidate]], checker: Checker, n_best: int) -> list[list[Hypothesis]]:
    """Returns each sentence's outputs that pass. Those after the first `n_best` are checked only if one fails."""
    faithful = set(checker.faithful([candidate for own in candidates for candidate in own[:n_best]]))
    too_few = [own for own in candidates if not faithful.issuperset(own[:n_best])]
    faithful.update(checker.faithful([candidate for own in too_few for candidate in own[n_best:]]))
    return [[candidate.output for candidate in own if candidate in faithful] for own in candidates]


def _filled_up(outputs: list[Hypothesis], further: list[Hypothesis]) -> list[Hypothesis]:
    """Returns the outputs, and after them the `further` ones that differ from them."""
    present = [output.tokens for output in outputs]
    return outputs + [output for output in further if output.tokens not in present]
