"""A model with all that translating needs, and its folder. Loading runs no code from the folder."""

import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from nmt.base.files import write_bytes, write_json
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.models.config import (
    CONFIG_FILE,
    FILES,
    LENGTHS_FILE,
    WEIGHTS_FILE,
    Config,
    LengthCounts,
    checksums,
    damaged,
    read_config,
    read_lengths,
    verify,
)
from nmt.models.interface import Network, Weights
from nmt.models.rnn import Rnn
from nmt.models.settings import Architecture, RnnSettings
from nmt.models.transformer import Transformer
from nmt.preparation.tokenizer import Tokenizer
from nmt.preparation.vocab import Vocabulary

HOLE = 16  # zeros in a row; a lost sector of a disk is 128


def build_network(architecture: Architecture, vocab_size: int) -> Network:
    if isinstance(architecture, RnnSettings):
        return Rnn(architecture, vocab_size)
    return Transformer(architecture, vocab_size)


def read_weights(path: Path) -> Weights:
    try:
        return safetensors.torch.load(path.read_bytes())
    except SafetensorError:
        raise damaged(path) from None


@dataclass
class Model:
    """One of our own; `HubModel` is the other kind."""

    network: Network
    architecture: Settings
    vocab: Tokenizer
    languages: Languages
    length_counts: LengthCounts
    origin: str

    @staticmethod
    def load(folder: Path) -> "Model":
        """The model in fp32 on the CPU, ready to decode."""
        config = read_config(folder)
        verify(folder, config.sha256)
        vocab, weights = Vocabulary.load(folder), read_weights(folder / WEIGHTS_FILE)
        if WEIGHTS_FILE not in config.sha256 and any(map(_has_hole, weights.values())):
            raise damaged(folder / WEIGHTS_FILE)
        network = build_network(config.architecture, len(vocab))
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise damaged(folder / WEIGHTS_FILE) from None
        return Model(network.eval(), config.architecture, vocab, config.languages, read_lengths(folder), config.origin)

    def shape(self) -> object:
        """Equal for models whose weights fit each other."""
        return self.architecture.model_dump(exclude={"dropout"})

    def save(self, folder: Path) -> None:
        """Fill `folder`. Inside `atomic_folder`, the files appear together or not at all."""
        assert isinstance(self.vocab, Vocabulary) and isinstance(self.architecture, Architecture)
        write_bytes(folder / WEIGHTS_FILE, safetensors.torch.save(self.network.copy_weights()))
        (folder / LENGTHS_FILE).write_text(json.dumps(self.length_counts))
        self.vocab.save(folder)
        sha256 = checksums(folder / name for name in FILES if name != CONFIG_FILE)
        config = Config(architecture=self.architecture, languages=self.languages, origin=self.origin, sha256=sha256)
        write_json(folder / CONFIG_FILE, config.model_dump())


def _has_hole(weight: Tensor) -> bool:
    """Whether a matrix holds a run of zeros. Matrices start out random, and training makes no number exactly zero."""
    if weight.ndim < 2 or len(zeros := (weight.flatten() == 0).nonzero()[:, 0]) < HOLE:
        return False
    return bool((zeros[HOLE - 1 :] - zeros[: len(zeros) - HOLE + 1] == HOLE - 1).any())
