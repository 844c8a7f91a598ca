"""What every kind of model must provide so that nmt can translate with it. table.py lists the kinds."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.models.direction_matching import UNKNOWN_LANGUAGE, best_fitting

if TYPE_CHECKING:
    from nmt.models.folder import Model
    from nmt.translation.engine import Engine
    from nmt.translation.settings import LoadOptions

Folder = str | os.PathLike[str]
HUB_SCHEME = "hub:"  # what starts the name of a model on the Hugging Face Hub


@dataclass(frozen=True)
class NamedModel(ABC):
    """A model as a user names it, with the task that it is asked for if it has several. Only loading imports torch."""

    name: Folder
    prefix: str | None = None
    source_language: str | None = None
    target_language: str | None = None

    description: ClassVar[str]  # completes "This is …" in messages
    has_weights: ClassVar[bool] = True  # whether it runs on this machine, so that it can be loaded and combined

    @property
    def asked(self) -> Languages:
        """The direction that is asked for. A language that was left open is `UNKNOWN_LANGUAGE`."""
        return Languages(self.source_language or UNKNOWN_LANGUAGE, self.target_language or UNKNOWN_LANGUAGE)

    @abstractmethod
    def directions(self) -> list[Languages]:
        """Returns the directions that nmt made it for, as far as they fit what is asked; none for a public model."""

    @abstractmethod
    def load(self) -> "Model":
        """Loads its network and vocabulary, for the one direction that is asked for."""

    @abstractmethod
    def load_all_directions(self) -> "Model":
        """Loads its network and vocabulary, for all the directions that it was made for."""

    @abstractmethod
    def checksum(self) -> str:
        """Returns a text that changes whenever the model does."""

    def own_engine(self, options: "LoadOptions") -> "Engine | None":
        """Opens the engine that this kind of model brings with it. None leaves its weights to torch or CTranslate2."""
        return None

    def ctranslate2_obstacle(self) -> str | None:
        """Says why CTranslate2 cannot run this model, or returns None if it can."""
        return None

    def _choose_among(self, fixed: Sequence[Languages]) -> list[Languages]:
        """Returns the directions that fit what is asked, for a model that can be asked for no other task."""
        if self.prefix:
            raise NmtError(f"{self.name} takes no prefix; only Hub models do.")
        if not (fitting := best_fitting(fixed, self.asked)):
            asked = Languages(self.source_language or fixed[0].source, self.target_language or fixed[0].target)
            raise NmtError(f"{self.name} translates {in_words(fixed)}, so {asked} does not fit.")
        return fitting
