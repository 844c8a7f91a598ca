"""Defines the settings of an entry under `metrics` in params.yaml, and the segments that such a metric scores."""

import shlex
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field, field_validator

from nmt.backends.hub.settings import HubSettings
from nmt.base.settings import Settings
from nmt.models.settings import Device

Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # of a command line, which cannot hold a NUL


class Triple(NamedTuple):
    """One segment to score: a translation, with its source and one of its references."""

    source: str
    output: str
    reference: str


class BertScoreSettings(Settings):
    """Chooses the encoder and the layer for BERTScore."""

    hub: Annotated[str, Field(min_length=1)]  # a name on the Hub, or a folder
    revision: str | None = None  # a branch, tag or commit
    layer: Annotated[int, Field(ge=0)] | None = None  # 0 is the embeddings; without it, the last
    device: Device = "auto"

    lower_is_better: ClassVar[bool] = False

    @property
    def model(self) -> HubSettings:
        return HubSettings(hub=self.hub, revision=self.revision)

    def describe(self) -> str:
        model = self.hub + (f"@{self.revision[:12]}" if self.revision else "")
        return f"BERTScore F1, {model}, layer {'last' if self.layer is None else self.layer}, no idf, not rescaled"


class CommandSettings(Settings):
    """Names a program that prints a score for each line."""

    command: list[Word]  # {source}, {output} and {reference} stand for files with a line for each segment
    files: list[Annotated[Word, Field(min_length=1)]] = Field(default_factory=list)  # that its scores depend on
    lower_is_better: bool = False

    @field_validator("command")
    @classmethod
    def _is_given_the_output(cls, command: list[str]) -> list[str]:
        if not any("{output}" in argument for argument in command[1:]):
            raise ValueError('give a program and its arguments, with "{output}" for the file of translations')
        return command

    def describe(self) -> str:
        return shlex.join(self.command) + (" (lower is better)" if self.lower_is_better else "")


MetricSettings = BertScoreSettings | CommandSettings
