"""One entry of `synthetic` in params.yaml: which models translate which text."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from nmt.base import layout, params
from nmt.base.text import Languages, ParallelText
from nmt.experiment.sets import CORPUS, training_text
from nmt.search.settings import DecodeSettings, Paths, SearchOptions

USUAL_TAG = "[BT]"


class SyntheticSettings(DecodeSettings):
    """It has search settings of its own, so that a change to `decode` or `beam` retrains no student."""

    by: Annotated[list[str], BeforeValidator(lambda by: [by] if isinstance(by, str) else by), Field(min_length=1)]
    text: str  # a training set's name, `spare`, or a file
    method: Literal["linear", "log-linear"] = "linear"
    weights: list[float] | None = None
    beam: Paths = SearchOptions().beam
    lines: PositiveInt | None = None  # only the first so many
    tag: Annotated[str | None, BeforeValidator(lambda tag: USUAL_TAG if tag is True else tag or None)] = None

    @property
    def teachers(self) -> list[Path]:
        return [layout.MODELS / name for name in self.by]

    @property
    def names_a_set(self) -> bool:
        return self.text in (CORPUS, layout.SPARE) or self.text in params.section("data")

    def input(self, direction: Languages) -> Path:
        """Of a set, the side that teachers of this direction can read."""
        if self.text == layout.SPARE:
            return ParallelText.open(layout.RAW).towards(direction).paths(layout.SPARE)[0]
        return training_text(self.text).towards(direction).paths("train")[0] if self.names_a_set else Path(self.text)


def read_synthetic(name: str) -> SyntheticSettings:
    return params.read(f"synthetic.{name}", SyntheticSettings)
