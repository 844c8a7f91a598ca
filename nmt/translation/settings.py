"""Defines the options of opening a model, which are the keywords of `Translator.load` and the commands' flags."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AllowInfNan, BeforeValidator

from nmt.search.ensembles.settings import Method
from nmt.search.settings import EngineSettings, Length, Search

# Any sequence of numbers is let through, as `shares` has the better messages for bad weights.
MemberWeights = Annotated[
    list[Annotated[float, AllowInfNan()]],
    BeforeValidator(lambda weights: list(weights) if isinstance(weights, Iterable) else weights),
]


class LoadOptions(EngineSettings):
    """Says how to combine several models, which task a model is to do, and where a language model's server is."""

    method: Method | None = None  # linear, unless an ensemble's folder has its own
    weights: MemberWeights | None = None
    prefix: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    endpoint: str | None = None  # this and the next take the place of those in a language model's folder
    key_variable: str | None = None


def search_obstacle(search: Search, length: Length) -> str | None:
    """Says why CTranslate2 cannot run this search, or returns None if it can.

    It could sample, but a seed would not give one result.
    """
    if search not in ("greedy", "beam"):
        return f"CTranslate2 runs only greedy and beam search, not {search}."
    if search == "beam" and length not in ("none", "normalize"):
        return f"CTranslate2 has no length {length}."
    return None
