"""The settings of training, which stand under `train` in params.yaml. docs/settings.md explains each."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from nmt.base.settings import Settings, Share
from nmt.models.settings import Device, Precision

Select = Literal["chrfpp", "bleu", "loss", "last"]


class TrainSettings(Settings):
    """How one model is trained. Every `auto` has been replaced by a number before these are built."""

    regime: Literal["minibatch", "online", "batch"] = "minibatch"
    epochs: NonNegativeInt = 4
    effort: PositiveFloat = 1.0  # multiplies the epochs that `auto` chooses
    max_steps: PositiveInt | None = None
    pairs: PositiveInt | None = None
    accumulate: PositiveInt = 1
    optimizer: Literal["muon", "adam", "sgd"] = "muon"
    shared_spelling: bool = True
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 1.0
    label_smoothing: Share = 0.1
    sampled_vocabulary: Annotated[float, Field(gt=0, le=1)] = 1.0
    token_dropout: Share = 0.0
    subword_dropout: Share = 0.0
    joined_pairs: Share = 0.0
    made_up_names: Share = 0.0
    objective: Literal["likelihood", "risk"] = "likelihood"
    risk_samples: Annotated[int, Field(ge=2)] = 8
    risk_sharpness: PositiveFloat = 0.05
    validate_every: PositiveFloat = 1.0
    select: Select = "chrfpp"
    patience: NonNegativeInt = 0
    snapshots: NonNegativeInt = 5
    device: Device = "auto"
    precision: Precision = "auto"
    processes: PositiveInt = 1

    @property
    def shares_spelling(self) -> bool:
        """Whether spelling.py is used. It goes only with Muon, so `adam` and `sgd` turn it off."""
        return self.shared_spelling and self.optimizer == "muon"
