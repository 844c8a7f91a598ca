"""Muon, Adam and SGD behind one object, with the learning-rate schedule.

They are not built on `torch.optim.Optimizer`, which imports the compiler: that takes longer than a small model's run.
"""

from collections.abc import Sequence

import torch
from more_itertools import distribute, map_reduce
from torch import Tensor, nn
from torch.optim.adam import adam

from nmt.models.interface import Network
from nmt.models.threads import Threads
from nmt.training.settings import TrainSettings
from nmt.training.spelling import Spelling

State = dict[str, Tensor]

MOMENTUM = 0.95
# Three steps, the first bold and the last gentle, do the work of four with the usual fixed coefficients.
NEWTON_SCHULZ = [(6.9, -18.0, 12.6), (3.3, -2.6, 0.56), (2.3, -1.7, 0.42)]


def rate_factor(step: int, total: int) -> float:
    """The share of the peak rate for update `step` (from 0): a short warm-up, then a straight line to zero."""
    warmup = max(1, min(150, round(0.08 * total)))
    return min((step + 1) / warmup, (total - step) / max(1, total - warmup + 1))


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move the singular values of each of (count, rows, columns) towards 1, by Newton-Schulz steps; rows ≤ columns."""
    matrices = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for a, b, c in NEWTON_SCHULZ:
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        matrices = polynomial @ matrices
    return matrices


class Sgd:
    """Each rule moves its weights against their gradients, and keeps a state for each."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.states = {weight: self.first_state(weight) for weight in weights}

    def first_state(self, weight: Tensor) -> State:
        return {}

    def move(self, rate: float) -> None:
        for weight in self.states:
            weight.sub_(_slope(weight), alpha=rate)


class Adam(Sgd):
    def first_state(self, weight: Tensor) -> State:
        return {"mean": torch.zeros_like(weight), "square": torch.zeros_like(weight), "step": weight.new_zeros(())}

    def move(self, rate: float) -> None:
        _adam(list(self.states), list(map(_slope, self.states)), list(self.states.values()), rate)


class SpelledAdam(Adam):
    """For an embedding. Adam moves its rows and its features of spelling, whose moves are then added to the rows."""

    def __init__(self, embedding: Tensor, spelling: Spelling) -> None:
        super().__init__([embedding])
        self.spelling, self.moves = spelling, embedding.new_zeros(spelling.features, embedding.shape[1])
        self.of_features = self.first_state(self.moves)
        self.states[embedding] |= {f"features' {key}": value for key, value in self.of_features.items()}

    def move(self, rate: float) -> None:
        super().move(rate)
        [embedding] = self.states
        _adam([self.moves.zero_()], [self.spelling.to_features(_slope(embedding))], [self.of_features], rate)
        embedding += self.spelling.to_tokens(self.moves)


class Muon(Sgd):
    """Nesterov momentum, orthogonalised. Unlike `torch.optim.Muon`, it handles all matrices of one shape
    in one call and computes in the given `dtype`, so a CPU without bf16 instructions stays fast.
    """

    def __init__(self, matrices: Sequence[Tensor], dtype: torch.dtype) -> None:
        super().__init__(matrices)
        self.by_shape, self.dtype = map_reduce(matrices, lambda matrix: matrix.shape), dtype

    def first_state(self, weight: Tensor) -> State:
        return {"momentum": torch.zeros_like(weight)}

    def move(self, rate: float) -> None:
        for (rows, columns), matrices in self.by_shape.items():
            slopes, momenta = list(map(_slope, matrices)), [self.states[each]["momentum"] for each in matrices]
            torch._foreach_lerp_(momenta, slopes, 1 - MOMENTUM)
            torch._foreach_lerp_(slopes, momenta, MOMENTUM)
            updates = torch.stack(slopes).to(self.dtype)
            updates = orthogonalize(updates.mT).mT if rows > columns else orthogonalize(updates)
            # This scale gives an update the size of Adam's, so that one learning rate serves both.
            scale = 0.2 * max(rows, columns) ** 0.5
            torch._foreach_sub_(matrices, updates.to(matrices[0].dtype).unbind(), alpha=rate * scale)


class Optimizer:
    """Each thread moves its own share of the weights, many in a call, as each call queues for the interpreter."""

    def __init__(
        self,
        network: Network,
        settings: TrainSettings,
        dtype: torch.dtype,
        threads: Threads,
        spelling: Spelling | None = None,
    ) -> None:
        self.settings, self.threads, self.weights = settings, threads, list(network.trainable().values())
        self.rules: list[Sgd] = []
        output = network.output_layer()[0]
        if settings.optimizer == "muon":
            # Muon is for the hidden matrices: not for tables with a row for each token or position.
            tables = {output, *(each.weight for each in network.modules() if type(each) is nn.Embedding)}
            matrices = sorted((each for each in self.weights if each.ndim == 2 and each not in tables), key=Tensor.size)
            self.rules += (Muon(list(share), dtype) for share in distribute(threads.count, matrices))
        if spelling and output.requires_grad and output.is_leaf:  # with added tokens, a Hub model's is a sum
            self.rules.append(SpelledAdam(output, spelling))
        taken = {weight for rule in self.rules for weight in rule.states}
        rest = [each for each in self.weights if each not in taken]
        self.rules.append(Sgd(rest) if settings.optimizer == "sgd" else Adam(rest))

    def step(self, step: int, total: int) -> None:
        """Clip the accumulated gradient, decay and move the weights, and clear the gradient."""
        rate = self.settings.learning_rate * rate_factor(step, total)

        @torch.no_grad()
        def follow(rule: Sgd) -> None:
            if self.settings.weight_decay and (decaying := [each for each in rule.states if each.ndim > 1]):
                torch._foreach_mul_(decaying, 1 - rate * self.settings.weight_decay)
            rule.move(rate)
            for weight in rule.states:
                weight.grad = None

        nn.utils.clip_grad_norm_(self.weights, self.settings.clip, foreach=True)
        self.threads.map(follow, self.rules)

    def state_dict(self) -> list[State]:
        """By weight and not by rule, so that a save fits any number of threads."""
        states = {weight: state for rule in self.rules for weight, state in rule.states.items()}
        return [states[weight] for weight in self.weights]

    def load_state_dict(self, states: list[State]) -> None:
        for own, saved in zip(self.state_dict(), states, strict=True):
            for key, value in own.items():
                value.copy_(saved[key])


def _slope(weight: Tensor) -> Tensor:
    assert weight.grad is not None
    return weight.grad


def _adam(weights: list[Tensor], slopes: list[Tensor], states: list[State], rate: float) -> None:
    means, squares, steps = ([state[key] for state in states] for key in ("mean", "square", "step"))
    fixed = {"beta1": 0.9, "beta2": 0.98, "eps": 1e-8, "weight_decay": 0.0, "amsgrad": False, "maximize": False}
    adam(weights, slopes, means, squares, [], steps, fused=True, lr=rate, **fixed)  # type: ignore[arg-type]
