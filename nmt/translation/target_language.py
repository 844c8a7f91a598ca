"""Keeps a model with several target languages from writing in the wrong one.

Where a model has seen too little of a language, it fills the gaps with the words of a related one. Training records
each target's *foreign tokens*, which only its other targets have. A sentence whose output has one is searched again,
with all of them penalised. A token that the source, the glossary or a memory supplies, as in a name, is no fault.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.directions import Direction
from nmt.search.request import Hypothesis, Request
from nmt.translation.engine import SentenceRequest
from nmt.translation.outputs import Note

WRONG_LANGUAGE = Note("wrong language", "has a translation with words of another of the model's languages")


def foreign_tokens_of(directions: Sequence[Direction]) -> frozenset[int]:
    """Returns the tokens that are foreign to all members of an ensemble. A member with one target has no say."""
    by_member = [frozenset(direction.measured.foreign_tokens) for direction in directions]
    known = [tokens for tokens in by_member if tokens]
    return frozenset.intersection(*known) if known else frozenset()


def search_in_target_language(
    search: Callable[[Sequence[Request]], list[list[Hypothesis]]],
    requests: Sequence[SentenceRequest],
    foreign_tokens: frozenset[int],
    vocab: Tokenizer,
) -> tuple[list[list[Hypothesis]], set[int]]:
    """Returns each request's outputs, and the indices of those whose best has a foreign token even after a retry."""
    found = search(requests)
    if not foreign_tokens:
        return found, set()
    retries = {}
    for index, (request, outputs) in enumerate(zip(requests, found, strict=True)):
        if written := foreign_tokens.intersection(token for output in outputs for token in output.tokens):
            supplied = _supplied_tokens(request, vocab)
            if written - supplied:
                retries[index] = replace(request, avoided=foreign_tokens - supplied)
    still_wrong = set()
    found_again = search(list(retries.values())) if retries else []
    for (index, request), outputs in zip(retries.items(), found_again, strict=True):
        if outputs:
            found[index] = outputs
            if not request.avoided.isdisjoint(outputs[0].tokens):
                still_wrong.add(index)
    return found, still_wrong


def _supplied_tokens(request: SentenceRequest, vocab: Tokenizer) -> set[int]:
    """Returns the tokens that an output may take from its source, from the glossary or from a guide's examples."""
    pairs = [*request.terms, *(request.guide.examples if request.guide else ())]
    return set(request.tokens).union(*vocab.encode_targets([target for _, target in pairs]))
