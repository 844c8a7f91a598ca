"""The options of opening a model: the keywords of `Translator.load`, and the commands' flags."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AllowInfNan, BeforeValidator

from nmt.search.ensembles.settings import Method
from nmt.search.settings import EngineSettings

# Any sequence of numbers. `shares` says which will not do.
MemberWeights = Annotated[
    list[Annotated[float, AllowInfNan()]],
    BeforeValidator(lambda weights: list(weights) if isinstance(weights, Iterable) else weights),
]


class LoadOptions(EngineSettings):
    method: Method | None = None  # linear, unless an ensemble's folder has its own
    weights: MemberWeights | None = None
    prefix: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    endpoint: str | None = None  # these two take the place of those in a language model's folder
    key_variable: str | None = None
