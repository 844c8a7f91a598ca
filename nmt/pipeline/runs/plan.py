"""All that decides how one model is trained. It needs no torch."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.backends.endpoint.settings import EndpointSettings
from nmt.backends.hub.files import local_folder
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout, params
from nmt.base.files import checksum
from nmt.base.plans import Plan, run_files
from nmt.base.resume import work_folder
from nmt.base.sets import CORPUS, DescribeSet, all_sets, describe_set, training_text
from nmt.base.settings import AUTO
from nmt.data.preparation.batching import BatchSettings
from nmt.data.preparation.vocab import VOCAB_FILE
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.models.architectures import source_files
from nmt.models.settings import Architecture
from nmt.pipeline.runs.course import Course, plan_course
from nmt.training.settings import TrainSettings

# The folders that dvc.yaml gives `train`.
CODE = (
    "base",
    "data/preparation",
    "models",
    "training",
    "pipeline/runs",
    "backends/hub",
    "backends/endpoint",
    "translation/protection/markup",
)


@dataclass(frozen=True)
class ModelPlan:
    name: str
    folder: Path
    architecture: Architecture | HubSettings | EndpointSettings
    init: Path | None
    parent: "ModelPlan | None"  # the model of this experiment that `init` names
    reverse: bool  # whether it reads its sets from their targets to their sources
    states_direction: bool  # whether its entry has the key `reverse`
    data: dict[str, float]  # each training set's weight
    val: list[str]  # the sets that its entry names to validate it
    train: TrainSettings
    auto: frozenset[str]  # the keys that are `auto`. Until `with_chosen`, they hold their defaults
    tokenize: TokenizeSettings | None  # if it has a vocabulary of its own
    batch: BatchSettings
    own_batches: bool  # whether its entry overrides `batch`
    batch_seed: int  # all of its seeds share one grouping into batches
    seeds: list[int]

    @property
    def key(self) -> str:
        return f"{self.folder.parent}.{self.name}"

    @property
    def from_scratch(self) -> bool:
        """Whether it starts from random weights."""
        return self.init is None and isinstance(self.architecture, Architecture)

    @property
    def uses_vocabulary(self) -> bool:
        """Whether it takes the experiment's, having none of its own."""
        return self.from_scratch and self.tokenize is None

    def with_chosen(self, values: Mapping[str, float]) -> "ModelPlan":
        """The same plan with numbers in the place of `auto`."""
        of_training = {key: value for key, value in values.items() if key in TrainSettings.model_fields}
        of_network = {key: value for key, value in values.items() if key not in of_training}
        train, architecture = self.train.model_copy(update=of_training), self.architecture.model_copy(update=of_network)
        return replace(self, train=train, architecture=architecture, auto=self.auto.difference(values))

    def start(self) -> str:
        """The checksum of the trained weights that it starts from; empty for none, and for a model on the Hub."""
        if isinstance(self.architecture, EndpointSettings):
            return "" if self.architecture.public else self.architecture.identity
        if self.parent and not self.parent.train.epochs:
            return self.parent.start()
        folder = self.init or (local_folder(self.architecture) if isinstance(self.architecture, HubSettings) else None)
        return weights_checksum(folder) if folder else ""

    @property
    def uses_tokens(self) -> bool:
        """Whether what `tokenize` wrote is what it trains on."""
        return self.uses_vocabulary and not self.reverse and self.data == {CORPUS: 1}

    @property
    def uses_batches(self) -> bool:
        return self.uses_tokens and not self.own_batches and not self.train.pairs

    @property
    def trained_on(self) -> list[str]:
        inherited = self.parent.trained_on if self.parent else []
        return list(dict.fromkeys([*inherited, *(self.data if self.train.epochs else [])]))

    @property
    def example_sets(self) -> list[str]:
        """Those that a language model's examples come from. An entry of `tests` only gives it a direction."""
        shows_any = isinstance(self.architecture, EndpointSettings) and self.architecture.examples
        return [name for name in self.data if shows_any and name not in params.section("tests")]

    def held_out_files(self) -> list[Path]:
        return [path for each in all_sets() for path in each.text.all_paths(each.split)]

    @cached_property
    def course(self) -> Course:
        """By the sets as they are made."""
        return self.course_by(describe_set)

    def course_by(self, describe: DescribeSet) -> Course:
        """Trained weights are validated on the heaviest real set. On another, those that they start from would win."""
        real = [name for name in self.data if name not in params.section("synthetic")]
        usual = sorted(real, key=lambda name: -self.data[name])
        if self.from_scratch:
            usual.insert(0, CORPUS)
        return plan_course(self.data, self.reverse, [*self.val, *usual], describe)

    def settings(self) -> dict[str, Any]:
        """In full, as an entry that would give the same model."""
        if isinstance(self.architecture, EndpointSettings):
            return self.architecture.model_dump() | {"reverse": self.reverse, "data": self.data}
        val = list(dict.fromkeys(self.course.val.values()))
        extras = {
            "init": self.init and self.init.as_posix(),
            "reverse": self.reverse,
            "data": self.data,
            "val": val if len(val) != 1 else val[0],
        }
        settings = self.architecture.model_dump() | extras | self.train.model_dump() | dict.fromkeys(self.auto, AUTO)
        own_vocabulary = {"tokenize": self.tokenize.model_dump()} if self.tokenize else {}
        return settings | own_vocabulary | {"batch": self.batch.model_dump()}

    def of_each_seed(self) -> Plan:
        """A Hub model's files are in its settings, as its revision."""
        paths = run_files(self.init) if self.init else []
        if self.train.epochs:
            paths += [path for name in self.data for path in training_text(name).paths("train")]
            paths += [path for name in self.course.val.values() for path in training_text(name).all_paths("val")]
        if self.example_sets:
            paths += [path for name in self.example_sets for path in training_text(name).paths("train")]
            paths += self.held_out_files()
        if self.uses_vocabulary:
            paths += [layout.TOKENS if self.uses_tokens else layout.TOKENS / VOCAB_FILE]
        if self.tokenize:
            paths += [path for text in self.tokenize.texts() for path in text.paths("train")]
        if isinstance(self.architecture, Architecture):
            paths += [Path(os.path.relpath(path)) for path in source_files(self.architecture)]
        directions = {name: asdict(each) for name, each in self.course.data.items()}
        known = {"batch_seed": self.batch_seed, "trained_on": self.trained_on, "directions": directions}
        settings = self.settings() | known
        return Plan.of(settings, [*paths, layout.BATCHES] if self.uses_batches else paths)

    def work_folder(self, each_seed: Plan) -> Path:
        """The same for any list of seeds. A torchrun by hand with more than `processes` takes other steps."""
        shares = max(self.train.processes, int(os.environ.get("WORLD_SIZE", 1)))
        return work_folder(self.name, each_seed.with_settings(processes=shares), CODE)


def weights_checksum(model: Path) -> str:
    return checksum(*(path for path in run_files(model) if path.suffix in (".safetensors", ".bin")))[:16]
