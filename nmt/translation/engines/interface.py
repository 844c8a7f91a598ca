"""What turns a source's tokens into a translation's."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from nmt.base.text import Languages
from nmt.hub.loading import ModelName
from nmt.models.config import read_config
from nmt.preparation.tokenizer import Tokenizer
from nmt.search.request import Hypothesis, Request
from nmt.search.settings import EngineName, Length, Search, SearchOptions

if TYPE_CHECKING:
    from nmt.translation.engines.torch_engine import TorchEngine


class Engine(Protocol):
    name: EngineName

    @property
    def vocab(self) -> Tokenizer: ...

    @property
    def languages(self) -> Languages: ...

    @property
    def hardware(self) -> str:
        """What a time was measured on."""

    @property
    def in_torch(self) -> "TorchEngine":
        """The same models in torch, which alone can score and show attention."""

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        """Each request's `n_best` outputs, best first. Its constraints accept every one."""


def model_obstacle(names: Sequence[ModelName]) -> str | None:
    """Why CTranslate2 cannot run these models, if it cannot."""
    if len(names) != 1:
        return "CTranslate2 runs one model, not an ensemble (unless that is the folder of an average)."
    place = names[0].locate()
    if isinstance(place, Path) and (arch := read_config(place).architecture.arch) != "transformer":
        return f"{place} has the architecture {arch}; CTranslate2 runs only nmt's own transformer, and Hub models."
    return None


def search_obstacle(search: Search, length: Length) -> str | None:
    """Its sampling is left out because a seed would not give one result."""
    if search not in ("greedy", "beam"):
        return f"CTranslate2 runs only greedy and beam search, not {search}."
    return "CTranslate2 has no length prior." if (search, length) == ("beam", "prior") else None
