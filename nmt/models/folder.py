"""A model with all that translating needs, and its folder. Loading runs no code from the folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from nmt.base.files import write_bytes, write_json
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.models.architectures import class_in, located, user_files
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
from nmt.models.settings import Architecture
from nmt.models.transformer import Transformer
from nmt.preparation.tokenizer import Tokenizer
from nmt.preparation.vocab import Vocabulary

NETWORKS: dict[str, Callable[[Any, int], Network]] = {"rnn": Rnn, "transformer": Transformer}


def build_network(architecture: Architecture, vocab_size: int) -> Network:
    kind = NETWORKS.get(architecture.arch) or class_in(user_files()[architecture.arch], Network)
    return kind(architecture, vocab_size)


def count_parameters(architecture: Architecture, vocab_size: int) -> int:
    """On the meta device, where tensors have shapes and take no memory."""
    with located(user_files().get(architecture.arch, architecture.arch)):
        try:
            with torch.device("meta"):
                network = build_network(architecture, vocab_size)
        except RuntimeError:  # it reads a tensor's values while it is built
            network = build_network(architecture, vocab_size)
    return sum(weight.numel() for weight in network.parameters())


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
        write_json(folder / CONFIG_FILE, config.model_dump(mode="json"))
