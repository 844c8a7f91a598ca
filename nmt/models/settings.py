"""The architectures' settings, as they stand in params.yaml and in a model's config.json."""

from typing import Any, Literal, Self

from pydantic import Json, PositiveInt, model_validator
from pydantic_core import to_json

from nmt.base.settings import Settings, Share, validate
from nmt.console.errors import NmtError
from nmt.models.architectures import class_in, located, user_files

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "fp32", "bf16"]


class Architecture(Settings):
    """The base of each architecture's settings."""

    arch: str  # a built-in one's name, or that of a file in architectures/

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the values and not the class, as another process has not imported the user's file yet."""
        return parse_architecture, (self.model_dump(mode="json"), "arch")


class RnnSettings(Architecture):
    """The settings of `arch: rnn`, which rnn.py builds."""

    arch: str = "rnn"
    cell: Literal["elman", "gru", "lstm"] = "lstm"
    layers: PositiveInt = 1
    bidirectional: bool = True
    attention: Literal["none", "dot", "additive"] = "dot"
    readout: bool = False  # one more recurrent layer, after attention: it remembers what was attended to
    summary: bool = False  # the decoder sees two fixed vectors of the source at every step; see rnn_summary.py
    width: PositiveInt = 256
    dropout: Share = 0.1

    @model_validator(mode="after")
    def _directions_share_the_width(self) -> Self:
        if self.bidirectional and self.width % 2:
            raise ValueError("width must be even when bidirectional is true")
        return self


class TransformerSettings(Architecture):
    """The settings of `arch: transformer`, which transformer.py builds."""

    arch: str = "transformer"
    layers: PositiveInt = 2
    decoder_layers: PositiveInt | None = None  # as `layers` unless given
    heads: PositiveInt = 4
    width: PositiveInt = 256
    feedforward: PositiveInt = 512
    gated: bool = False  # SwiGLU feed-forward layers
    positions: Literal["sinusoidal", "rotary"] = "sinusoidal"
    dropout: Share = 0.1

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError("width must be even and a multiple of heads")
        if self.positions == "rotary" and self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice the heads when positions is rotary")
        return self


BUILT_IN: dict[str, type[Architecture]] = {"rnn": RnnSettings, "transformer": TransformerSettings}


def parse_architecture(values: dict[str, Any], key: str) -> Architecture:
    """Returns the checked settings of the architecture that `values` names. `key` starts each error message.

    Torch is not imported, unless the architecture is the user's own, whose file has to be run.
    """
    files = user_files()
    names = ", ".join(BUILT_IN | files)
    if "arch" not in values:
        raise NmtError(f"{key}.arch: missing. Give one of {names}, or a model to start from in init or hub")
    arch = str(values["arch"])
    path = files.get(arch)
    if not path:
        if arch not in BUILT_IN:
            raise NmtError(f"{key}.arch: must be one of {names}, or a file's name in architectures/, not {arch!r}")
        return validate(BUILT_IN[arch], values, key)
    if arch in BUILT_IN:
        raise NmtError(f"{path} has the name of a built-in architecture. Rename the file.")
    kind = class_in(path, Architecture)
    with located(path):
        try:  # they are checked as JSON, as config.json holds them, so that a list may stand for a tuple
            return validate(Json[kind], to_json(values | {"arch": arch}), key)  # type: ignore[misc, valid-type]
        except NmtError as error:
            raise NmtError(f"{error} (the settings are in {path})") from None


def same_shape(one: Settings, other: Settings) -> bool:
    """Tells whether the weights of one architecture fit the other."""
    return one.model_dump(exclude={"dropout"}) == other.model_dump(exclude={"dropout"})
