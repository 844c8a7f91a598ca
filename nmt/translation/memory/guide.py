"""Hands a sentence's near matches to an engine, as a `Guide` that the engine can follow without knowing of memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from nmt.base.text import Pair
from nmt.search.request import Hypothesis, Request, SearchTools
from nmt.translation.memory.differences import repeats_match
from nmt.translation.memory.index import NearMatches


@dataclass(frozen=True)
class MemoryGuide:
    """Guides a search by letting it copy from the matches. A language model is shown them as examples."""

    near: NearMatches

    @property
    def examples(self) -> list[Pair]:
        return [(match.source, match.target) for match in self.near.matches]

    def misled(self, source: str, translation: str) -> bool:
        return any(repeats_match(source, translation, match) for match in self.near.matches)

    def search(
        self, tools: SearchTools, requests: Sequence[Request], n_best: int, tried: int
    ) -> list[list[Hypothesis]]:
        from nmt.translation.memory.copying.search import copying_search  # it imports torch, which not all engines need

        near = [cast(MemoryGuide, request.guide).near for request in requests]
        return copying_search(tools, requests, near, n_best, tried)
