"""The architectures' settings, as they stand in params.yaml and in a model's config.json."""

from typing import Any, Literal, Self

from pydantic import PositiveInt, model_validator

from nmt.base.settings import Settings, Share, validate
from nmt.console.errors import NmtError

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "fp32", "bf16"]


class RnnSettings(Settings):
    arch: Literal["rnn"] = "rnn"
    cell: Literal["elman", "gru", "lstm"] = "lstm"
    layers: PositiveInt = 1
    bidirectional: bool = True
    attention: Literal["none", "dot", "additive"] = "dot"
    readout: bool = False  # one more recurrent layer, after attention: it remembers what was attended to
    width: PositiveInt = 256
    dropout: Share = 0.1

    def parameters(self, vocab_size: int) -> int:
        """Those of its matrices, which are nearly all."""
        cell = {"elman": 2, "gru": 6, "lstm": 8}[self.cell]
        encoder = 0.75 * cell + 1 if self.bidirectional else cell
        rest = {"none": 1, "dot": 3, "additive": 4}[self.attention] + cell * self.readout
        return int(vocab_size * self.width + (self.layers * (encoder + cell) + rest) * self.width**2)

    @model_validator(mode="after")
    def _directions_share_the_width(self) -> Self:
        if self.bidirectional and self.width % 2:
            raise ValueError("width must be even when bidirectional is true")
        return self


class TransformerSettings(Settings):
    arch: Literal["transformer"] = "transformer"
    layers: PositiveInt = 2
    decoder_layers: PositiveInt | None = None  # as `layers` unless given
    heads: PositiveInt = 4
    width: PositiveInt = 256
    feedforward: PositiveInt = 512
    gated: bool = False  # SwiGLU feed-forward layers
    positions: Literal["sinusoidal", "rotary"] = "sinusoidal"
    dropout: Share = 0.1

    def parameters(self, vocab_size: int) -> int:
        """Those of its matrices, which are nearly all."""
        decoders = self.decoder_layers or self.layers
        attentions, feedforwards = self.layers + 2 * decoders, self.layers + decoders
        inner = (3 if self.gated else 2) * self.feedforward
        return self.width * (vocab_size + 4 * attentions * self.width + feedforwards * inner)

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError("width must be even and a multiple of heads")
        if self.positions == "rotary" and self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice the heads when positions is rotary")
        return self


Architecture = RnnSettings | TransformerSettings
ARCHITECTURES: dict[str, type[Architecture]] = {"rnn": RnnSettings, "transformer": TransformerSettings}


def parse_architecture(values: dict[str, Any], key: str) -> Architecture:
    if "arch" not in values:
        raise NmtError(
            f"{key}.arch: missing. Give {' or '.join(ARCHITECTURES)}, or a model to start from in init or hub"
        )
    if (arch := str(values["arch"])) not in ARCHITECTURES:
        raise NmtError(f"{key}.arch: must be one of {', '.join(ARCHITECTURES)}, not {arch!r}")
    return validate(ARCHITECTURES[arch], values, key)


def same_shape(one: Settings, other: Settings) -> bool:
    """Whether one's weights fit the other."""
    return one.model_dump(exclude={"dropout"}) == other.model_dump(exclude={"dropout"})
