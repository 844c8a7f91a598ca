"""The plan of a Hub model: an entry with `hub`, or with an `init` that is such a model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nmt.backends.hub.directions import learnt_directions
from nmt.backends.hub.files import CONFIG_FILE, fetch_description, local_folder
from nmt.backends.hub.record import read_record
from nmt.backends.hub.revisions import pinned_revision, revision_to_record
from nmt.backends.hub.settings import HubSettings
from nmt.base.files import read_json
from nmt.base.processes import Processes
from nmt.base.sets import training_text
from nmt.base.settings import AUTO, validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.pipeline.runs.plan import Entry
from nmt.pipeline.runs.seeds import curves_folder
from nmt.pipeline.runs.trained_plan import Shape, StartingPoint, TrainedPlan
from nmt.training import auto

if TYPE_CHECKING:
    from nmt.models.folder import Model

# These take the place of the keys of `train`, which suit training from random weights and would wreck a Hub model.
FINE_TUNING = {
    "optimizer": "adam",
    "learning_rate": AUTO,
    "weight_decay": 0.0,
    "snapshots": 0,
    "shared_spelling": False,
    "sampled_vocabulary": 1.0,
    "token_dropout": 0.0,
    "subword_dropout": 0.0,
    "joined_pairs": 0.0,
    "made_up_names": 0.0,
}


@dataclass(frozen=True)
class HubPlan(TrainedPlan):
    """Fine-tunes a model of `transformers`, or with `epochs: 0` takes it as it is."""

    architecture: HubSettings

    description = "a Hub model"
    keeps_earlier_directions = True

    @classmethod
    def read_architecture(cls, entry: Entry) -> HubSettings:
        if entry.init is None:
            return validate(HubSettings, entry.own_keys, entry.key)
        if "hub" in entry.own_keys:
            raise NmtError(f"{entry.key}: give init or hub, not both")
        return validate(HubSettings, entry.own_keys | {"hub": entry.init.as_posix()}, entry.key)

    @classmethod
    def training_keys(cls, entry: Entry, shared: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        return shared | FINE_TUNING | overrides

    def check(self) -> None:
        """Does nothing: the stage `check` fetches the model's description later, and a wrong name shows then."""

    def origin(self, seed: int, vocab_size: int) -> str:
        record = read_record(fetch_description(self.architecture))
        return record.origin if record else str(self.architecture.revision)

    @property
    def start_name(self) -> str:
        return self.architecture.hub

    def start_folder(self) -> Path | None:
        return self.init or local_folder(self.architecture)

    def start_directions(self) -> list[Languages]:
        return learnt_directions(fetch_description(self.architecture), self.architecture.prefix)

    def revisions(self) -> dict[str, str]:
        return {} if self.init else revision_to_record(self.architecture)

    def pinned(self) -> Self:
        revision = pinned_revision(self.architecture)
        return replace(self, architecture=self.architecture.model_copy(update={"revision": revision}))

    def snapshot_obstacle(self) -> str | None:
        if self.architecture.lora:
            return f"the snapshots of {self.name} hold adapters, whose mean is not that of the models"
        return None

    def make_run(self, seed: int, processes: Processes) -> None:
        from nmt.pipeline.runs.training import train_seed

        train_seed(self, seed, processes, curves=curves_folder(self, seed))

    def starting_point(self, seed: int) -> StartingPoint:
        import torch

        from nmt.backends.hub.model import open_hub

        torch.manual_seed(seed)  # for new adapters
        texts = (training_text(name).read_as(direction) for name, direction in self.sets.training.items())
        pairs = (pair for text in texts for pair in text.pairs("train"))
        model = open_hub(self.architecture, self.sets.directions, to_train=self.train.epochs > 0, pairs=pairs)
        rate = self._suitable_rate(model) if "learning_rate" in self.auto else self.train.learning_rate
        additions = model.additions_in_words()
        return StartingPoint(model.vocab, lambda _: model, rate, model.directions, bool(model.new_languages), additions)

    def rough_shape(self) -> Shape:
        """Families name their sizes differently. One whose names are not known here is taken for a large one."""
        config = read_json(fetch_description(self.architecture) / CONFIG_FILE)
        layers = config.get("encoder_layers") or config.get("num_layers") or 12
        return Shape(config.get("d_model", 1024), layers, config.get("vocab_size", 250_000))

    def _suitable_rate(self, start: "Model") -> float:
        """Adam's rate follows the size of the weights, which differs greatly from one family of models to the next."""
        import torch

        if self.train.optimizer != "adam":
            return auto.GENTLE_RATES[self.train.optimizer]
        spreads = [weight.detach().float().std() for weight in start.network.parameters() if weight.ndim == 2]
        return auto.rate_for_hub_model(float(torch.stack(spreads).quantile(0.75)), lora=bool(self.architecture.lora))

    def recorded_settings(self, trained: "Model") -> dict[str, Any]:
        """The model has filled in the prefix and the language tokens that the entry left open."""
        return self.settings() | trained.architecture.model_dump()
