"""A model with all that translating needs, and its folder. Loading runs no code from the folder."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from pydantic import NonNegativeInt, PositiveInt, TypeAdapter
from safetensors import SafetensorError

from nmt.base.files import write_json
from nmt.base.text import Languages
from nmt.models.config import CONFIG_FILE, LENGTHS_FILE, WEIGHTS_FILE, Config, damaged, read_config
from nmt.models.interface import Network, Weights
from nmt.models.rnn import Rnn
from nmt.models.settings import Architecture, RnnSettings
from nmt.models.transformer import Transformer
from nmt.preparation.vocab import VOCAB_FILE, Vocabulary

LengthCounts = dict[NonNegativeInt, dict[NonNegativeInt, PositiveInt]]  # source length: target length: pairs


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
    network: Network
    architecture: Architecture
    vocab: Vocabulary
    languages: Languages
    length_counts: LengthCounts
    origin: str

    @classmethod
    def load(cls, folder: Path) -> "Model":
        """The model in fp32 on the CPU, ready to decode."""
        config = read_config(folder)
        vocab_bytes = (folder / VOCAB_FILE).read_bytes()
        if hashlib.sha256(vocab_bytes).hexdigest() != config.vocab_sha256:
            raise damaged(folder / VOCAB_FILE)
        vocab = Vocabulary(vocab_bytes)
        try:
            counts = TypeAdapter(LengthCounts).validate_json((folder / LENGTHS_FILE).read_bytes())
        except ValueError:
            raise damaged(folder / LENGTHS_FILE) from None
        network = build_network(config.architecture, len(vocab))
        try:
            network.load_state_dict(read_weights(folder / WEIGHTS_FILE))
        except RuntimeError:
            raise damaged(folder / WEIGHTS_FILE) from None
        return cls(network.eval(), config.architecture, vocab, config.languages, counts, config.origin)

    def save(self, folder: Path) -> None:
        """Fill `folder`. Inside `atomic_folder`, the files appear together or not at all."""
        vocab_sha256 = hashlib.sha256(self.vocab.model).hexdigest()
        config = Config(
            architecture=self.architecture, languages=self.languages, vocab_sha256=vocab_sha256, origin=self.origin
        )
        write_json(folder / CONFIG_FILE, config.model_dump())
        (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(self.network.copy_weights()))
        (folder / LENGTHS_FILE).write_text(json.dumps(self.length_counts))
        self.vocab.save(folder)
