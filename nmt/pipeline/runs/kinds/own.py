"""The plan of one of our own models: an entry with `arch`, or with an `init` that is such a model."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from nmt.base import layout, params
from nmt.base.files import stable_hash
from nmt.base.processes import Processes
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.preparation.vocab import Vocabulary
from nmt.data.preparation.vocab_learning import USUAL_SUBWORDS, TokenizeSettings, learn_from_experiment
from nmt.models.architectures import source_files
from nmt.models.config import read_config
from nmt.models.directions import tagged
from nmt.models.settings import Architecture, parse_architecture, same_shape
from nmt.pipeline.runs.plan import Entry, ModelPlan
from nmt.pipeline.runs.seeds import curves_folder
from nmt.pipeline.runs.shared_work import made_once
from nmt.pipeline.runs.trained_plan import Shape, StartingPoint, TrainedPlan, read_training
from nmt.training import auto

if TYPE_CHECKING:
    from nmt.models.folder import Model

TRAINING_BYTES = 16  # for each parameter: itself, its gradient, the optimiser's state and the best weights
SMALL = 1024  # a built-in architecture whose sizes add up to no more than this surely fits in memory


@dataclass(frozen=True)
class OwnPlan(TrainedPlan):
    """Trains a built-in architecture or the user's, from random weights or from an earlier model's."""

    architecture: Architecture

    description = "one of nmt's own models"
    allows_auto_dropout = True

    @classmethod
    def read_architecture(cls, entry: Entry) -> Architecture:
        if entry.init is None:
            return parse_architecture(entry.own_keys, entry.key)
        try:
            start = (entry.parent or read_config(entry.init)).architecture
        except NmtError as error:
            raise NmtError(f"{entry.key}.init: {error}") from None
        assert isinstance(start, Architecture)  # an entry is of the kind of its `init`
        architecture = parse_architecture(start.model_dump() | entry.own_keys, entry.key)
        if not same_shape(architecture, start):
            raise NmtError(f"{entry.key}: with init, the architecture is that of {entry.init}; only dropout may differ")
        return architecture

    @classmethod
    def training_keys(cls, entry: Entry, shared: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        """Trained weights get no weight decay and a gentle learning rate, unless the entry says otherwise."""
        if entry.init is None:
            return shared | overrides
        gentle = {"weight_decay": 0.0}
        usual, automatic = read_training(shared, "train")
        if "learning_rate" not in automatic:
            own, _ = read_training(shared | gentle | overrides, entry.key)
            gentle["learning_rate"] = min(usual.learning_rate, auto.GENTLE_RATES[own.optimizer])
        return shared | gentle | overrides

    def check(self) -> None:
        """Stops at a model that is too large for this machine, and tries out an architecture of the user's."""
        users_code = source_files(self.architecture.arch)
        if not users_code and sum(size for _, size in self.architecture if isinstance(size, int)) <= SMALL:
            return  # which spares the seconds that torch takes to import
        from nmt.models.folder import count_parameters
        from nmt.models.trial import try_architecture

        parameters = count_parameters(self.architecture, self._rough_vocab_size())
        needed, memory = TRAINING_BYTES * parameters, psutil.virtual_memory().total
        if needed > memory:
            raise NmtError(
                f"{self.key}.width: this model has {parameters / 1e6:,.0f} million parameters. Training it takes over "
                f"{needed / 2**30:,.0f} GB, and this machine has {memory / 2**30:,.0f}. "
                "Lower its width, its layers or its other sizes."
            )
        if users_code:
            try_architecture(self.architecture, self.key)

    def origin(self, seed: int, vocab_size: int) -> str:
        if self.init:
            return read_config(self.init).origin
        shape = self.architecture.model_dump(exclude={"dropout"})
        return f"{stable_hash(seed, shape, vocab_size, self.train.shares_spelling):x}"

    @property
    def from_scratch(self) -> bool:
        return self.init is None

    def start_directions(self) -> list[Languages]:
        return read_config(self.init).directions if self.init else []

    def start_vocab_size(self) -> int | None:
        return len(Vocabulary.load(self.init)) if self.init else None

    def further_inputs(self) -> list[Path]:
        """Returns the files of the user's architecture."""
        return [Path(os.path.relpath(path)) for path in source_files(self.architecture.arch)]

    def differs_in_shape(self, other: ModelPlan) -> bool:
        return not (isinstance(other, OwnPlan) and same_shape(self.architecture, other.architecture))

    def rough_shape(self) -> Shape:
        """An architecture of the user's that names its sizes differently is taken for one of the usual size."""
        sizes = {key: size for key, size in self.architecture if isinstance(size, int)}
        return Shape(sizes.get("width", 256), sizes.get("layers", 2), self._rough_vocab_size())

    def _rough_vocab_size(self) -> int:
        # The studies' params.yaml has no `tokenize`, as they take the main pipeline's vocabulary.
        vocab_size = (self.tokenize or validate(TokenizeSettings, params.section("tokenize"), "tokenize")).vocab_size
        return USUAL_SUBWORDS if vocab_size == "auto" else vocab_size

    def make_run(self, seed: int, processes: Processes) -> None:
        from nmt.pipeline.runs.training import train_seed

        train_seed(self, seed, processes, curves=curves_folder(self, seed))

    def starting_point(self, seed: int) -> StartingPoint:
        from nmt.models.folder import Model
        from nmt.models.trial import try_architecture

        if source_files(self.architecture.arch):
            try_architecture(self.architecture, self.name)  # a run by hand may have skipped the stage `check`
        if self.init:
            parent = Model.load(self.init)
            build = partial(self._from_trained_weights, self.init, parent)
            return StartingPoint(parent.vocab, build, auto.GENTLE_RATES[self.train.optimizer], parent.directions)
        vocab = Vocabulary.load(_own_vocabulary(self.tokenize, self.batch_seed) if self.tokenize else layout.TOKENS)
        build = partial(self._from_random_weights, seed, vocab)
        return StartingPoint(vocab, build, auto.RATES[self.train.optimizer], learned=[])

    def _from_random_weights(self, seed: int, vocab: Vocabulary, architecture: Architecture) -> "Model":
        import torch

        from nmt.models.folder import Model, build_network
        from nmt.training.spelling import Spelling

        torch.manual_seed(seed)
        network = build_network(architecture, len(vocab))
        network.prepare_to_learn()
        if self.train.shares_spelling and (table := network.output_layer()[0]).requires_grad:
            Spelling(vocab.pieces, network.device).relate(table)
        directions = tagged(self.sets.directions, vocab)
        return Model(network, architecture, vocab, directions, self.origin(seed, len(vocab)))

    def _from_trained_weights(self, folder: Path, parent: "Model", architecture: Architecture) -> "Model":
        from nmt.models.folder import build_network

        network = build_network(architecture, len(parent.vocab))  # anew, as its dropout may differ
        network.set_weights(parent.network.copy_weights())
        directions = tagged(self.sets.directions, Vocabulary.load(folder), parent.directions)
        known_frames = [direction.frame for direction in parent.directions]
        for direction in directions:
            if not self.train.epochs and direction.frame not in known_frames:
                target = direction.languages.target
                raise NmtError(f"{self.key}: {folder} has no tag for {target}; it needs training.")
        return replace(parent, network=network, architecture=architecture, directions=directions)


def _own_vocabulary(settings: TokenizeSettings, seed: int) -> Path:
    """Returns a folder with a model's own vocabulary, which is learned only once."""
    texts = [path for text in settings.texts() for path in text.paths("train")]
    decided_by = {"vocabulary": settings, "seed": seed}
    return made_once(lambda folder: learn_from_experiment(settings, seed).save(folder), decided_by, texts)
