"""The two layers that a memory adds to a translator.

`MemoryTranslator` is the outermost. It answers the lines that the memory has, before anything takes them apart.
`MemoryEngine` is the innermost, as near matches are found sentence by sentence and must be shown to the model with
the same stand-ins as their sentence.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from nmt.search.settings import SearchOptions
from nmt.translation.core import LineTranslator, translate_the_rest
from nmt.translation.engine import Engine, EngineWrapper, SentenceRequest
from nmt.translation.memory.guide import MemoryGuide
from nmt.translation.memory.index import ALMOST, RECENT, Memory, NearMatches
from nmt.translation.memory.recall import recall, with_stand_ins
from nmt.translation.outputs import Result, Translation
from nmt.translation.protection.lines import ProtectedTranslator, indent_of
from nmt.translation.protection.markup.decorations import find_lead
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.stand_ins import MaskedRequest


class MemoryTranslator:
    """Takes a line's translations from the memory if it has this very line, and passes the other lines on."""

    def __init__(self, inner: LineTranslator, memory: Memory, n_best: int) -> None:
        self._inner, self._memory, self._n_best = inner, memory, n_best
        self._protection = inner.protection if isinstance(inner, ProtectedTranslator) else None

    def translate(self, lines: Sequence[str]) -> list[Result]:
        return translate_the_rest(lines, [self._known(line) for line in lines], self._translate_unknown)

    def _known(self, line: str) -> Result | None:
        """Returns the memory's translations of the line, if any. Protection drops those that would break a program."""
        texts = self._memory.translations(line)
        if texts and self._protection:
            indent = indent_of(line) if find_lead(line.lstrip(), numbered=True) else ""
            texts = [indent + text for text in texts if self._protection.check(line, text).intact]
        return _from_memory(texts[: self._n_best])

    def _translate_unknown(self, lines: Sequence[str]) -> list[Result]:
        """Translates with the model, and records how close the memory came to each line."""
        results = []
        for line, result in zip(lines, self._inner.translate(lines), strict=True):
            closest = max((match.similarity for match in self._memory.closest(line)), default=0.0)
            results.append(_with_similarity(result, closest))
        return results


class MemoryEngine(EngineWrapper):
    """Takes a sentence's translation from the memory if it has one, and otherwise guides the engine by near matches."""

    def __init__(self, inner: Engine, memory: Memory) -> None:
        super().__init__(inner)

        @lru_cache(RECENT)  # protection may make several attempts at one sentence
        def near_matches(sentence: str, protection: Protection | None) -> NearMatches | None:
            return recall(memory, sentence, protection, inner.languages)

        self._near_matches = near_matches

    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        def search(rest: Sequence[tuple[SentenceRequest, NearMatches | None]]) -> list[Result]:
            results = self.inner.translate([_guided(request, near) for request, near in rest], options)
            return [
                _with_similarity(result, near.matches[0].similarity) if near else result
                for result, (_, near) in zip(results, rest, strict=True)
            ]

        recalled = [(request, self._near_matches(request.original, _protection_of(request))) for request in requests]
        return translate_the_rest(recalled, [_known_sentence(request, near) for request, near in recalled], search)


def _protection_of(request: SentenceRequest) -> Protection | None:
    return request.masker.protection if isinstance(request, MaskedRequest) else None


def _known_sentence(request: SentenceRequest, near: NearMatches | None) -> Result | None:
    """Returns the translation of a match that is this very sentence, if there is one that keeps all that it must."""
    texts = [match.target for match in near.matches if match.similarity == 1] if near else []
    if protection := _protection_of(request):
        texts = [text for text in texts if protection.check(request.original, text).perfect]
    return _from_memory(texts[:1])


def _guided(request: SentenceRequest, near: NearMatches | None) -> SentenceRequest:
    """Returns the request with its near matches as a guide. They get stand-ins in the same way as it did."""
    if near is None:
        return request
    if isinstance(request, MaskedRequest):
        near = replace(near, matches=[with_stand_ins(match, request.masker) for match in near.matches])
    return replace(request, guide=MemoryGuide(near))


def _from_memory(texts: Sequence[str]) -> Result | None:
    return Result([Translation(text, 0.0, 0.0, match=1.0) for text in texts], []) if texts else None


def _with_similarity(result: Result, similarity: float) -> Result:
    """Records in the model's translations how close the memory came. That stays below 1, which marks its own text."""
    match = min(similarity, ALMOST)
    return Result([replace(translation, match=match) for translation in result.translations], result.notes)
