"""What training needs from a kind of model, beyond `ModelPlan`. It needs no torch."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from nmt.base.settings import AUTO, validate
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.directions import Direction
from nmt.pipeline.runs.plan import ModelPlan
from nmt.training import auto
from nmt.training.settings import TrainSettings

if TYPE_CHECKING:
    from nmt.models.folder import Model


@dataclass(frozen=True)
class StartingPoint:
    """What is known of a run's starting model before the data has decided its settings, and a way to build it then."""

    vocab: Tokenizer
    build: Callable[[Any], "Model"]  # returns the model, given the final settings of its architecture
    learning_rate: float  # which `learning_rate: auto` starts from, for these starting weights
    learned: list[Direction]  # the directions that its weights were trained in: none, if they are random
    has_new_languages: bool = False  # whether it has just gained tokens for languages that it has not learnt
    additions: str = ""  # what its vocabulary has gained, in words


class Shape(NamedTuple):
    """The main sizes of a network."""

    width: int
    layers: int  # of the encoder
    vocab_size: int


class TrainedPlan(ModelPlan):
    """The plan of a model whose weights nmt trains. training.py carries it out."""

    @abstractmethod
    def starting_point(self, seed: int) -> StartingPoint:
        """Learns or opens the vocabulary that a run starts from, and any trained weights."""

    @abstractmethod
    def rough_shape(self) -> Shape:
        """Returns about how large its network is, without building it. A run's time and memory follow from that."""

    def recorded_settings(self, trained: "Model") -> dict[str, Any]:
        """Returns the settings that the report shows for the finished model."""
        return self.settings()

    def with_chosen(self, values: Mapping[str, float]) -> Self:
        """Returns the same plan with numbers in the place of `auto`."""
        of_training = {key: value for key, value in values.items() if key in TrainSettings.model_fields}
        of_network = {key: value for key, value in values.items() if key not in of_training}
        train, architecture = self.train.model_copy(update=of_training), self.architecture.model_copy(update=of_network)
        return replace(self, train=train, architecture=architecture, auto=self.auto.difference(values))


def read_training(values: dict[str, Any], key: str) -> tuple[TrainSettings, set[str]]:
    """Returns the checked settings of training, with defaults where `auto` stood, and the keys where it did."""
    automatic = {name for name in auto.KEYS if name in TrainSettings.model_fields and values.get(name) == AUTO}
    given = {name: value for name, value in values.items() if name not in automatic}
    return validate(TrainSettings, given, key), automatic
