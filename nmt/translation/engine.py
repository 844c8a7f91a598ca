"""What turns a source's tokens into a translation's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from nmt.base.text import Languages
from nmt.preparation.tokenizer import Tokenizer
from nmt.search.request import Hypothesis, Request
from nmt.search.settings import SearchOptions

if TYPE_CHECKING:
    from nmt.translation.torch_engine import TorchEngine


class Engine(Protocol):
    @property
    def vocab(self) -> Tokenizer: ...

    @property
    def languages(self) -> Languages: ...

    @property
    def in_torch(self) -> "TorchEngine":
        """The same models in torch, which alone can score and show attention."""

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        """Each request's `n_best` outputs, best first. Its constraints accept every one."""
