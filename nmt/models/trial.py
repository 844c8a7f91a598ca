"""Testing an architecture at a tiny size, to find the mistakes that would otherwise show only as a poor score."""

import pickle
import random
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

from nmt.console.errors import NmtError
from nmt.models.architectures import located, source_of
from nmt.models.folder import build_network
from nmt.models.interface import Network, shift_right
from nmt.models.padding import pad
from nmt.models.settings import Architecture, parse_architecture

VOCAB_SIZE = 50
SMALL_WIDTH = 64
SOURCE_LENGTHS, TARGET_LENGTHS = (24, 1, 6), (4, 12, 1)
TOLERANCE = 2e-4  # as a share of the largest number; rounding stays far below it
# For each step of a search: how many beams go on, and which sentences if some are dropped.
Steps = list[tuple[int, list[int] | None]]
# The searches to imitate, each with the end of the message for a network that fails it.
SEARCHES: dict[str, Steps] = {
    ". See start and advance": [(1, None)] * 12,
    " once beams are reordered. See advance and reorder": [(beams, None) for beams in (3, 3, 2, 30, 26, 4, 1, 1)],
    " once sentences are dropped. See reorder": [(2, None), (2, [0, 2]), (3, None), (1, [1]), (2, None), (1, None)],
}


def try_architecture(architecture: Architecture, key: str) -> None:
    """Raises an `NmtError` that starts with `key` and names the architecture's first mistake, if it has any."""
    small = _narrowed(architecture)
    if small != architecture:
        with suppress(NmtError):  # narrowing may itself cause a failure, so that is tried again at the true width
            return Trial(small).run()
    try:
        return Trial(architecture).run()
    except NmtError as error:
        raise NmtError(f"{key}: {error}") from None


def _narrowed(architecture: Architecture) -> Architecture:
    """Returns the architecture with its width halved until it is small, so that the trial is quick.

    Halving hides no mistake: if the heads do not divide a width, they do not divide its half.
    """
    width = getattr(architecture, "width", None)
    with suppress(NmtError):  # the settings may refuse a narrower one
        while isinstance(width, int) and width > SMALL_WIDTH and width % 2 == 0:
            width //= 2
            architecture = parse_architecture(architecture.model_dump() | {"width": width}, "")
    return architecture


class Trial:
    """The checks of one architecture. Each relies on those before it, so that one mistake is not taken for another."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture, self.path = architecture, source_of(architecture.arch)

    def run(self) -> None:
        with located(self.path), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            generators_before = _other_generators()
            network = build_network(self.architecture, VOCAB_SIZE).eval()
            source, target = (
                pad([_random_tokens(length).tolist() for length in lengths], network.special, network.device)
                for lengths in (SOURCE_LENGTHS, TARGET_LENGTHS)
            )
            previous = shift_right(target, network.special)
            with torch.no_grad():
                for weight in network.trainable().values():  # a layer that starts at zero would hide what it does
                    inputs = weight.shape[1:].numel()
                    weight.add_(torch.randn_like(weight), alpha=0.3 / inputs**0.5)
                self._check_full_pass(network, source, previous)
                for when, steps in SEARCHES.items():
                    self._check_search(network, source, steps, when)
            self._check_training(network, source, previous)
            self._require(
                _other_generators() == generators_before,
                "it draws on `random` or `numpy.random`, so one seed would not give one model. Use torch.rand",
            )
            self._check_bf16(network, source, previous)

    def _check_full_pass(self, network: Network, source: Tensor, previous: Tensor) -> None:
        """Checks that `forward` is repeatable, and sees no other sentence, no padding and no later token."""
        whole = network(source, previous)
        self._check_shape(
            "forward", whole, "batch, tgt_len, width", *previous.shape, network.output_layer()[0].shape[1]
        )
        self._require(bool(whole.isfinite().all()), "forward gives NaN or infinite numbers")
        self._require(
            _close(network(source, previous), whole),
            "two runs on one input differ outside training. Add noise, such as dropout, only if self.training",
        )
        loaded = build_network(self.architecture, VOCAB_SIZE).eval()
        loaded.set_weights(network.copy_weights())
        self._require(
            _close(loaded(source, previous), whole),
            "it holds random numbers that are not saved. Keep them in a parameter, a buffer or an nn.ModuleList",
        )
        for row, length in enumerate(SOURCE_LENGTHS):
            one = slice(row, row + 1)
            self._require(
                _close(network(source[one], previous[one]), whole[one]),
                "the sentences of a batch mix: one's output changes with the others. The batch is the first axis",
            )
            self._require(
                _close(network(source[one, : length + 1], previous[one]), whole[one]),
                "padding leaks: a sentence's output changes with the padding after its source. Mask it",
            )
        self._require(
            all(_close(network(source, previous[:, :end]), whole[:, :end]) for end in (1, 2, 7)),
            "the decoder sees the future: its output at a position changes with later tokens of the target",
        )
        if (weights := network.alignment(source, previous)) is not None:
            self._check_shape("alignment", weights, "batch, tgt_len, src_len", *previous.shape, source.shape[1])

    def _check_search(self, network: Network, source: Tensor, steps: Steps, when: str) -> None:
        """Checks that at each of `steps`, with random tokens and origins, `advance` gives what `forward` does."""
        differs = f"stepwise decoding differs from the full pass{when}"
        state, paths = network.start(source), source.new_full((len(source), 1, 1), network.special.start)
        for beams, kept in steps:  # `paths` is (sentences, beams, steps so far)
            whole = network(source.repeat_interleave(paths.shape[1], 0), paths.flatten(0, 1))[:, -1]
            hidden, following = network.advance(paths[..., -1], state)
            self._check_shape("advance", hidden, "sentences, beams, width", *paths.shape[:2], whole.shape[-1])
            self._require(_close(hidden.flatten(0, 1), whole), differs)
            self._require(
                _close(network.advance(paths[..., -1], state)[0], hidden),
                "advance changes the state that it is given, or the network. It must return a new state",
            )
            network.advance(_random_tokens(*paths.shape[:2]), state)  # another branch must leave `following` alone
            sentences = None if kept is None else torch.tensor(kept)
            if sentences is not None:
                source, paths = source[sentences], paths[sentences]
            origins = torch.randint(paths.shape[1], (len(paths), beams))
            moved = kept or beams > 1 or paths.shape[1] > 1
            state = network.reorder(following, origins, sentences) if moved else following
            paths = torch.cat([paths.take_along_dim(origins[..., None], 1), _random_tokens(len(paths), beams, 1)], -1)

    def _check_training(self, network: Network, source: Tensor, previous: Tensor) -> None:
        """Checks that the gradients are finite, and that a pass in training mode changes no buffer."""
        before = network.copy_weights()
        hidden = network.train()(source, previous)
        hidden.backward(torch.randn_like(hidden))
        after, trainable = network.copy_weights(), network.trainable()
        for name, weight in trainable.items():
            self._require(weight.grad is None or bool(weight.grad.isfinite().all()), f"the gradient of {name} is NaN")
        for name in (name for name, _ in network.named_buffers() if name in before):
            self._require(
                before[name].equal(after[name]),
                f"training changes the buffer {name}, and each thread would have its own. "
                "Running statistics, as in BatchNorm, also count padding: use LayerNorm",
            )

    def _check_bf16(self, network: Network, source: Tensor, previous: Tensor) -> None:
        """Checks that training and searching run in bf16 without an exception."""
        try:
            with located(self.path):
                network.forward_in(torch.bfloat16, source, previous).sum().backward()
                with torch.no_grad():
                    state = network.eval().bfloat16().start(source)
                    for tokens in previous[:, :2].split(1, 1):
                        _, state = network.step(tokens, state)
        except NmtError as error:
            raise NmtError(
                f"{error}. This happens in bf16, which `precision: auto` takes where it is fast. "
                "Give a new tensor the dtype of those it meets, as with `.to(states.dtype)`."
            ) from None

    def _check_shape(self, method: str, found: Tensor, axes: str, *sizes: int) -> None:
        shape = tuple(found.shape) if isinstance(found, Tensor) else f"a {type(found).__name__}"
        self._require(shape == sizes, f"{method} must give the shape ({axes}), here {sizes}, but gives {shape}")

    def _require(self, holds: bool, mistake: str) -> None:
        if not holds:
            raise NmtError(f"{self.path}: {mistake}.")


def _random_tokens(*shape: int) -> Tensor:
    return torch.randint(4, VOCAB_SIZE, shape)


def _close(found: Tensor, expected: Tensor) -> bool:
    return found.shape == expected.shape and bool((found - expected).abs().max() <= TOLERANCE * expected.abs().max())


def _other_generators() -> bytes:
    """Returns the state of the random generators that training does not seed."""
    return pickle.dumps((random.getstate(), np.random.get_state()))
