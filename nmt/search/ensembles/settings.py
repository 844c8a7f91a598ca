"""The settings of an ensemble, and the checks of its members that need no model to be loaded."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from nmt.base.settings import Settings
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError

MixName = Literal["linear", "log-linear"]  # the keys of `MIXES` in interpolation.py
Method = Literal[MixName, "average"]


def shares(weights: list[float] | None, members: int) -> list[float]:
    """Returns the members' weights, scaled to sum to one. They are equal if none are given."""
    weights = [1.0] * members if weights is None else weights
    if len(weights) != members or not (all(weight >= 0 for weight in weights) and 0 < sum(weights) < float("inf")):
        raise NmtError(f"weights must be {members} numbers, one for each member, none negative and not all zero")
    return [weight / sum(weights) for weight in weights]


def shared_directions(members: Sequence[Sequence[Languages]]) -> list[Languages]:
    """Returns the directions that all the members translate, given each member's own."""
    shared = list(members[0])
    for number, own in enumerate(members[1:], 2):
        if not any(direction in own for direction in shared):
            raise NmtError(
                f"Members 1 and {number} translate between different languages: {in_words(shared)} and {in_words(own)}."
            )
        shared = [direction for direction in shared if direction in own]
    return shared


class EnsembleSettings(Settings):
    """Holds one entry of `ensembles` in params.yaml."""

    method: Method
    members: Annotated[list[str], Field(min_length=1)]
    weights: list[float] | Literal["tune"] | None = None
    last: PositiveInt | None = None  # the number of each member's last snapshots to average
    baseline: str | None = Field(default=None, exclude=True)  # only the report reads it

    @field_validator("weights", mode="before")
    @classmethod
    def _numbers_or_tune(cls, weights: Any) -> Any:
        if not (weights in (None, "tune") or isinstance(weights, list)):
            raise ValueError("must be a list of numbers, or tune")
        return weights

    @model_validator(mode="after")
    def _fits_the_method(self) -> Self:
        if self.method != "average" and self.last:
            raise ValueError("last is for the method average")
        if self.method == "average" and self.weights == "tune":
            raise ValueError("weights: tune is for the methods linear and log-linear")
        if isinstance(self.weights, list):
            try:
                shares(self.weights, len(self.members))
            except NmtError as error:
                raise ValueError(error) from None
        return self
