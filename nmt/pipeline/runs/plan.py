"""The plan of a model: all that decides how one entry of `models` or `students` is made. It needs no torch.

`ModelPlan` is also the interface that each kind of model implements, in kinds/. An entry goes through four steps:
it is read (`read_model` in nmt/pipeline/models.py), checked (`check`), written down with the checksums of its
inputs, so that DVC knows when to make it again (`in_full`), and made, a seed at a time (`make_run`).
"""

import os
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from nmt.base import layout, params
from nmt.base.files import checksum
from nmt.base.plans import Plan, run_files
from nmt.base.processes import Processes
from nmt.base.sets import CORPUS, DescribeSet, describe_set, training_text
from nmt.base.settings import AUTO, Settings
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import BatchSettings
from nmt.data.preparation.vocab import VOCAB_FILE
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.models.direction_matching import can_translate
from nmt.pipeline.runs.directed_sets import DirectedSets, direct_sets
from nmt.training.settings import TrainSettings

# The code that the stage `train` depends on in dvc.yaml. After an edit to any of it, every model is trained again.
CODE = (
    "stages/train.py",
    "nmt/base",
    "nmt/data/preparation",
    "nmt/models",
    "nmt/training",
    "nmt/pipeline/runs",
    "nmt/backends/hub",
    "nmt/backends/endpoint/settings.py",
    "nmt/backends/endpoint/consent.py",
    "nmt/translation/protection/markup",
)


@dataclass(frozen=True)
class Entry:
    """An entry of `models` or `students` as it is written, with its keys sorted into two groups."""

    key: str  # such as `models.transformer`
    common_keys: dict[str, Any]  # those that any model may have: `data`, `seeds`, the keys of `train` and so on
    own_keys: dict[str, Any]  # the rest, which its kind reads
    init: Path | None
    parent: "ModelPlan | None"


@dataclass(frozen=True)
class ModelPlan(ABC):
    """One model's settings in full, and what its kind of model does with them."""

    name: str
    folder: Path
    architecture: Settings  # the settings that belong to its kind: a network's sizes, a Hub name, or an address
    init: Path | None  # the folder of the trained model that it starts from
    parent: "ModelPlan | None"  # the model of this experiment that `init` names
    reverse: bool  # whether it reads its sets from their targets to their sources
    states_direction: bool  # whether its entry has the key `reverse`
    data: dict[str, float]  # each training set's weight
    val: list[str]  # the sets that its entry names to validate it
    train: TrainSettings
    auto: frozenset[str]  # the keys that are `auto`. Until the corpus has decided them, they hold their defaults
    tokenize: TokenizeSettings | None  # if it has a vocabulary of its own
    batch: BatchSettings
    own_batches: bool  # whether its entry overrides `batch`
    batch_seed: int  # all of its seeds share one grouping into batches
    seeds: list[int]

    description: ClassVar[str]  # completes "This is …" in messages
    has_weights: ClassVar[bool] = True  # whether it runs on this machine, so that it can be in an ensemble
    allows_auto_dropout: ClassVar[bool] = False
    keeps_earlier_directions: ClassVar[bool] = False  # whether it can still do, once tuned, what it could before

    # What every kind must implement.

    @classmethod
    @abstractmethod
    def read_architecture(cls, entry: Entry) -> Settings:
        """Reads and checks the keys of an entry that belong to this kind."""

    @classmethod
    @abstractmethod
    def training_keys(cls, entry: Entry, shared: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        """Merges the `shared` section `train` with an entry's `overrides`, and with this kind's own defaults."""

    @abstractmethod
    def check(self) -> None:
        """Stops at a problem that would otherwise show only when the model is made or used."""

    @abstractmethod
    def origin(self, seed: int, vocab_size: int) -> str:
        """Returns a text that is equal for runs that descend from the same initial weights, and so can be averaged."""

    @abstractmethod
    def make_run(self, seed: int, processes: Processes) -> None:
        """Leaves one seed's model, snapshots and log in the store of finished jobs."""

    # What a kind may change.

    def prepare(self) -> None:  # noqa: B027
        """Does what the model needs done on the user's own machine, even if all its runs are finished."""

    @property
    def from_scratch(self) -> bool:
        """Tells whether it starts from random weights."""
        return False

    @property
    def start_name(self) -> str:
        """The trained model that it starts from, as its entry names it."""
        return str(self.init)

    def start_folder(self) -> Path | None:
        """Returns the folder on this machine that holds the trained weights that it starts from, if there is one."""
        return self.init

    def start_checksum(self) -> str:
        """Returns the checksum of the trained weights that it starts from; empty for none, and for public ones."""
        if self.parent and not self.parent.train.epochs:
            return self.parent.start_checksum()
        folder = self.start_folder()
        return weights_checksum(folder) if folder else ""

    def start_directions(self) -> list[Languages]:
        """Returns the directions of the model that it starts from; none if they are unknown, or if there is none."""
        return []

    def start_vocab_size(self) -> int | None:
        """Returns the size of the vocabulary that it takes over from one of our own models, if it does."""
        return None

    def further_inputs(self) -> list[Path]:
        """Returns the files that it is made from, other than its sets, its vocabulary and its starting weights."""
        return []

    def revisions(self) -> dict[str, str]:
        """Returns the commit of each model that it downloads, for data/revisions.json."""
        return {}

    def pinned(self) -> Self:
        """Returns the plan with the exact revision of the model that it downloads, if it does."""
        return self

    def snapshot_obstacle(self) -> str | None:
        """Says why its snapshots cannot be averaged, or returns None if they can."""
        return None

    def differs_in_shape(self, other: "ModelPlan") -> bool:
        """Tells whether the settings alone show that the two models' weights do not fit each other."""
        return False

    def settings(self) -> dict[str, Any]:
        """Returns its settings in full, as an entry that would give the same model."""
        val = list(dict.fromkeys(self.sets.validation.values()))
        extras = {
            "init": self.init and self.init.as_posix(),
            "reverse": self.reverse,
            "data": self.data,
            "val": val if len(val) != 1 else val[0],
        }
        settings = self.architecture.model_dump() | extras | self.train.model_dump() | dict.fromkeys(self.auto, AUTO)
        own_vocabulary = {"tokenize": self.tokenize.model_dump()} if self.tokenize else {}
        return settings | own_vocabulary | {"batch": self.batch.model_dump()}

    # What is the same for all kinds.

    @property
    def key(self) -> str:
        """Its place in params.yaml, such as `models.transformer`."""
        return f"{self.folder.parent}.{self.name}"

    @property
    def uses_vocabulary(self) -> bool:
        """Tells whether it takes the experiment's vocabulary, having none of its own."""
        return self.from_scratch and self.tokenize is None

    @property
    def uses_tokens(self) -> bool:
        """Tells whether it trains on the tokens that the stage `tokenize` wrote."""
        return self.uses_vocabulary and not self.reverse and self.data == {CORPUS: 1}

    @property
    def uses_batches(self) -> bool:
        """Tells whether it trains on the minibatches that the stage `batch` wrote."""
        return self.uses_tokens and not self.own_batches and not self.train.pairs

    @property
    def trained_on(self) -> list[str]:
        """The names of the sets that its weights have seen, those of its parent included."""
        inherited = self.parent.trained_on if self.parent else []
        own = list(self.data) if self.train.epochs else []
        return list(dict.fromkeys(inherited + own))

    @cached_property
    def sets(self) -> DirectedSets:
        """Its sets with their directions. The sets must have been made; before that, use `sets_by`."""
        return self.sets_by(describe_set)

    def sets_by(self, describe: DescribeSet) -> DirectedSets:
        """Returns its sets with their directions, going by what `describe` says of each set.

        Unless its entry names others, a new model is validated on the corpus, and a fine-tuned one on the real set
        that has the largest weight. On any other set, the weights that it starts from would score best.
        """
        real = [name for name in self.data if name not in params.section("synthetic")]
        usual = sorted(real, key=lambda name: -self.data[name])
        if self.from_scratch:
            usual.insert(0, CORPUS)
        return direct_sets(self.data, self.reverse, [*self.val, *usual], describe)

    def check_start(self, learnt: list[Languages], directions: list[Languages]) -> None:
        """Stops if it starts from a model that has `learnt` other directions than its own, and that looks like a slip.

        Training may teach a model other languages. It turns a model round only if the entry says so.
        """
        wanted = next((direction for direction in directions if not can_translate(learnt, direction)), None)
        if wanted is None:
            return
        problem = (
            f"{self.key}: {self.start_name} translates {in_words(learnt)}, but {self.name} is to translate {wanted}."
        )
        keep, turn = (f"`reverse: {str(value).lower()}`" for value in (not self.reverse, self.reverse))
        backwards = can_translate(learnt, wanted.reversed())
        if not self.train.epochs:
            advice = f"Give it {keep}" if backwards else "Name a model of these languages, or its pairs in `data`"
            raise NmtError(f"{problem} {advice}, or train it with epochs above 0.")
        if backwards and len(learnt) == len(directions) == 1 and not self.states_direction:
            raise NmtError(
                f"{problem} Give it {keep} to keep its direction, or {turn} to train it the other way round."
            )

    @cached_property
    def in_full(self) -> Plan:
        """Its settings and seeds, with the checksums of the files that it reads and of the code that trains it.

        The files of a model on the Hub get no checksums, as its revision stands for them.
        """
        paths = run_files(self.init) if self.init else []
        if self.train.epochs:
            paths += [path for name in self.data for path in training_text(name).paths("train")]
            paths += [path for name in self.sets.validation.values() for path in training_text(name).all_paths("val")]
        if self.uses_vocabulary:
            paths += [layout.TOKENS if self.uses_tokens else layout.TOKENS / VOCAB_FILE]
        if self.tokenize:
            paths += [path for text in self.tokenize.texts() for path in text.paths("train")]
        paths += self.further_inputs()
        if self.uses_batches:
            paths.append(layout.BATCHES)
        directions = {name: asdict(direction) for name, direction in self.sets.training.items()}
        derived = {"batch_seed": self.batch_seed, "trained_on": self.trained_on, "directions": directions}
        # A `torchrun` by hand with more processes than the settings ask for takes other steps.
        processes = max(self.train.processes, int(os.environ.get("WORLD_SIZE", 1)))
        return Plan.of(self.settings() | derived | {"processes": processes, "seeds": self.seeds}, paths, CODE)

    def run_plan(self, seed: int) -> Plan:
        """Returns the plan of one seed's run. It is the same under any name, and beside any other seeds."""
        return self.in_full.with_settings(seeds=[seed])

    def label(self, seed: int) -> str:
        """Returns what messages call one seed's run."""
        return self.name if len(self.seeds) == 1 else f"{self.name}, seed {seed}"


def weights_checksum(model: Path) -> str:
    """Returns a short checksum of the weights in a model's folder, without those of its further seeds."""
    return checksum(*(path for path in run_files(model) if path.suffix in (".safetensors", ".bin")))[:16]
