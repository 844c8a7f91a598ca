"""Building a network, and saving and loading a trained model as a folder. Loading runs no code from the folder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import safetensors.torch
import torch
from safetensors import SafetensorError

from nmt.base.files import checksum, write_bytes, write_json
from nmt.base.settings import Settings
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.data.preparation.vocab import Vocabulary
from nmt.models.architectures import class_in, located, source_files, source_of, user_files
from nmt.models.config import (
    CONFIG_FILE,
    FILES,
    LENGTHS_FILE,
    WEIGHTS_FILE,
    Config,
    Measured,
    checksums,
    damaged,
    other_code,
    read_config,
    read_lengths,
    verify,
)
from nmt.models.directions import Direction, Frame
from nmt.models.framing import Framed
from nmt.models.interface import Network, Weights
from nmt.models.probe import TOLERANCE, distance, take_probe
from nmt.models.rnn import Rnn
from nmt.models.settings import Architecture
from nmt.models.threads import one_core
from nmt.models.transformer import Transformer

NETWORKS: dict[str, Callable[[Any, int], Network]] = {"rnn": Rnn, "transformer": Transformer}


def build_network(architecture: Architecture, vocab_size: int) -> Network:
    """Returns a network of this architecture, built in or the user's, with random weights."""
    kind = NETWORKS.get(architecture.arch) or class_in(user_files()[architecture.arch], Network)
    return kind(architecture, vocab_size)


def count_parameters(architecture: Architecture, vocab_size: int) -> int:
    """Returns the size of such a network. It is built on the meta device, where tensors take no memory."""
    with located(source_of(architecture.arch)):
        try:
            with torch.device("meta"):
                network = build_network(architecture, vocab_size)
        except RuntimeError:  # the network reads a tensor's values while it is built, and there are none
            network = build_network(architecture, vocab_size)
    return sum(weight.numel() for weight in network.parameters())


def _restored(architecture: Architecture, vocab_size: int, weights: Weights) -> Network:
    """Returns a network with these weights, in fp32 on the CPU and in evaluation mode."""
    with located(source_of(architecture.arch)), torch.random.fork_rng([]):
        network = build_network(architecture, vocab_size)
    given = {(name, weight.shape) for name, weight in weights.items()}
    expected = {(name, weight.shape) for name, weight in network.stored().items()}
    if given != expected:
        name, _ = min(given.symmetric_difference(expected))
        raise NmtError(f"the weight {name} is new, gone or of another shape")
    network.set_weights(weights)
    return network.eval()


def read_weights(path: Path) -> Weights:
    try:
        return safetensors.torch.load(path.read_bytes())
    except SafetensorError:
        raise damaged(path) from None


@dataclass
class Model:
    """A network with all that translating needs: its vocabulary and its directions. `HubModel` extends it."""

    network: Network
    architecture: Settings
    vocab: Tokenizer
    directions: list[Direction]
    origin: str  # equal for models that descend from the same random weights, and so can be averaged

    # Whether others trained it first. It then knows more than our pairs show, and tuning may have added tokens.
    is_pretrained: ClassVar[bool] = False

    @staticmethod
    def load(folder: Path) -> "Model":
        """Returns the model in fp32 on the CPU, ready to decode, after checking its files and its probe."""
        config = read_config(folder)
        verify(folder, config.sha256)
        vocab, weights = Vocabulary.load(folder), read_weights(folder / WEIGHTS_FILE)
        try:
            network = _restored(config.architecture, len(vocab), weights)
            with located(source_of(config.architecture.arch)):
                gap = distance(config.probe, take_probe(network, vocab)) if config.probe else 0
            if gap > TOLERANCE:
                raise NmtError(f"it scores a test sentence otherwise, by {gap:.2g}")
        except NmtError as error:
            raise other_code(folder, config.architecture.arch, str(error).rstrip(".")) from None
        all_lengths = read_lengths(folder, len(config.directions))
        all_measured = config.measured or [Measured() for _ in config.directions]
        directions = [
            Direction(languages, Frame(config.tags.get(languages.target, [])), lengths, measured)
            for languages, lengths, measured in zip(config.directions, all_lengths, all_measured, strict=True)
        ]
        if any(token >= len(vocab) for tag in config.tags.values() for token in tag):
            raise damaged(folder / CONFIG_FILE)
        return Model(network, config.architecture, vocab, directions, config.origin)

    @property
    def direction(self) -> Direction:
        """The model's one direction. Of several, one must first be chosen with `only`."""
        if len(self.directions) > 1:
            choices = in_words(direction.languages for direction in self.directions)
            raise NmtError(f"Choose one of the directions {choices}.")
        return self.directions[0]

    @property
    def decoder(self) -> Framed:
        """The network as a search sees it, with the tags of the model's direction."""
        return Framed(self.network, self.direction.frame)

    def only(self, wanted: Sequence[Languages]) -> Self:
        """Returns a model with the same network, but only the `wanted` directions."""
        own = {direction.languages: direction for direction in self.directions}
        return replace(self, directions=[own[languages] for languages in wanted])

    def shape(self) -> object:
        """Returns a value that is equal for models whose weights fit each other's networks."""
        return self.architecture.model_dump(exclude={"dropout"})

    def save(self, folder: Path) -> None:
        """Writes the model's files into `folder`. Inside `atomic_folder`, the files appear together or not at all."""
        assert isinstance(self.vocab, Vocabulary) and isinstance(self.architecture, Architecture)
        weights, code = self.network.copy_weights(), source_files(self.architecture.arch)
        with one_core():  # more cores would add up in another order, and change the last digits
            probe = take_probe(_restored(self.architecture, len(self.vocab), weights), self.vocab)
        write_bytes(folder / WEIGHTS_FILE, safetensors.torch.save(weights))
        first, *further = self.directions
        lengths = [direction.length_counts for direction in self.directions]
        (folder / LENGTHS_FILE).write_text(json.dumps(lengths if further else first.length_counts))
        self.vocab.save(folder)
        sha256 = checksums(folder / name for name in FILES if name != CONFIG_FILE)
        tags = {direction.languages.target: direction.frame.before for direction in self.directions}
        config = Config(
            architecture=self.architecture,
            languages=first.languages,
            further_languages=[direction.languages for direction in further],
            tags={target: tag for target, tag in tags.items() if tag},
            origin=self.origin,
            sha256=sha256,
            code_sha256=checksum(*code) if code else None,
            probe=probe,
            measured=[direction.measured for direction in self.directions],
        )
        unused = {key for key in ("further_languages", "tags") if not getattr(config, key)}
        write_json(folder / CONFIG_FILE, config.model_dump(mode="json", exclude=unused))
