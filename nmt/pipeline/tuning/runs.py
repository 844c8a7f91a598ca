"""A run that a search asks for, and the record of how it went.

That record is stored under all that decides it: the model's settings, data and code, the seed, and what it may be
pruned against. That is all there is to resuming a search, and to keeping the results for other data out of it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from pydantic import Field

from nmt.base.checksums import code_checksum
from nmt.base.plans import Plan
from nmt.base.records import Record
from nmt.base.text import Languages
from nmt.pipeline.runs.trained_plan import TrainedPlan
from nmt.pipeline.tuning.pruning import Curve, Pruner

State = Literal["complete", "pruned", "diverged", "failed"]


class Outputs(Record):
    """A model's greedy translation of one validation set."""

    languages: Languages
    lines: list[str]
    references: list[list[str]]


class Run(Record):
    """How the training of one seed with some settings went."""

    state: State
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    points: list[dict[str, float]] = Field(default_factory=list)  # each validation's scores, and its `share` of the run
    kept: dict[str, float] = Field(default_factory=dict)  # the one of them that counts, unless it diverged or failed
    chosen: dict[str, int | float] = Field(default_factory=dict)  # for `auto`
    outputs: list[Outputs] = Field(default_factory=list)  # if they were asked for
    error: str = ""

    @property
    def is_complete(self) -> bool:
        return self.state == "complete"

    def score(self, metric: str) -> float | None:
        return self.kept.get(f"val_{metric}")

    def curve(self, metric: str) -> Curve:
        return [(point["share"], point[f"val_{metric}"]) for point in self.points]


@dataclass(frozen=True, eq=False)
class Request:
    """A run that is asked for."""

    plan: TrainedPlan  # with one seed, and a name that tells the trial. The store does not go by names
    pruner: Pruner | None
    with_outputs: bool

    @classmethod
    def of(
        cls, plan: TrainedPlan, trial: int, seed: int, pruner: Pruner | None = None, with_outputs: bool = False
    ) -> Self:
        name = f"{plan.name}, trial {trial}, seed {seed}"
        return cls(replace(plan, name=name, seeds=[seed]), pruner, with_outputs)

    @property
    def seed(self) -> int:
        return self.plan.seeds[0]

    @cached_property
    def record_plan(self) -> Plan:
        """The plan under which its `Run` is stored. The model itself is stored as `nmt train` would store it."""
        asked = {"pruner": self.pruner, "with_outputs": self.with_outputs, "by": code_checksum("nmt/pipeline/tuning")}
        return self.plan.run_plan(self.seed).with_settings(tuning=asked)
