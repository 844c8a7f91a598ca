"""The optimisers SGD, Adam and Muon. The learning-rate schedule is in learning_rate.py.

With all three, the gradient is clipped, and weight decay shrinks the weights directly. So `adam` is AdamW (Loshchilov
and Hutter 2019). Its beta2 is 0.98, as in Vaswani et al. (2017), and not the textbook's 0.999.

Only `muon` comes with the shared spelling of spelling.py. To compare optimisers alone, set `shared_spelling: false`.

`Optimizer.step` makes one update, in which each weight is moved by an `UpdateRule`. To add an optimiser:

1. Write its `UpdateRule` here, and give it a case in `Optimizer._choose_rules`.
2. Add its name to `TrainSettings.optimizer` in settings.py.
3. Give it learning rates in `RATES` and `GENTLE_RATES` in auto.py.

The rules are not built on `torch.optim.Optimizer`, which imports torch's compiler: that takes longer than a small
model's run.
"""

from collections.abc import Sequence
from typing import assert_never

import torch
from more_itertools import chunked, map_reduce
from torch import Tensor, nn
from torch.optim.adam import adam

from nmt.models.interface import Network
from nmt.models.threads import Threads
from nmt.training.learning_rate import rate_factor
from nmt.training.settings import TrainSettings
from nmt.training.spelling import Spelling

State = dict[str, Tensor]  # what a rule remembers of one weight, such as its momentum

MOMENTUM = 0.9  # Muon's; the usual 0.95 suits longer runs than ours
MUON_GROUP = 16  # the most matrices in one call, so that threads can share the work of a large network
# The coefficients (a, b, c) of each step. These three do the work of four steps with the usual fixed coefficients.
NEWTON_SCHULZ = [(6.9, -18.0, 12.6), (3.3, -2.6, 0.56), (2.3, -1.7, 0.42)]


class UpdateRule:
    """Moves some of a network's weights against their gradients, and keeps a state for each."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.states = {weight: self.first_state(weight) for weight in weights}

    def first_state(self, weight: Tensor) -> State:
        return {}

    def move(self, rate: float) -> None:
        """Updates the weights in place, at this learning rate."""
        raise NotImplementedError


class Sgd(UpdateRule):
    """Stochastic gradient descent, without momentum."""

    def move(self, rate: float) -> None:
        for weight in self.states:
            weight.sub_(_gradient(weight), alpha=rate)


class Adam(UpdateRule):
    """Adam (Kingma and Ba 2015): the running mean of the gradient, divided by the root of that of its square."""

    def first_state(self, weight: Tensor) -> State:
        return {"mean": torch.zeros_like(weight), "square": torch.zeros_like(weight), "step": weight.new_zeros(())}

    def move(self, rate: float) -> None:
        weights = list(self.states)
        _adam_step(weights, [_gradient(weight) for weight in weights], list(self.states.values()), rate)


class SpelledAdam(Adam):
    """Adam for an embedding whose tokens share vectors for their features of spelling, as spelling.py explains.

    Adam moves each token's own row, and each feature's vector. As only their sum is kept, a feature's move is added to
    the rows of all tokens that have it.
    """

    def __init__(self, embedding: Tensor, spelling: Spelling) -> None:
        super().__init__([embedding])
        self.embedding, self.spelling = embedding, spelling
        self.feature_moves = embedding.new_zeros(spelling.features, embedding.shape[1])
        self.feature_state = self.first_state(self.feature_moves)
        # As part of the embedding's state, it is saved and restored with that.
        self.states[embedding] |= {f"features' {key}": value for key, value in self.feature_state.items()}

    def move(self, rate: float) -> None:
        super().move(rate)
        feature_gradient = self.spelling.to_features(_gradient(self.embedding))
        _adam_step([self.feature_moves.zero_()], [feature_gradient], [self.feature_state], rate)
        self.embedding.add_(self.spelling.to_tokens(self.feature_moves))


class Muon(UpdateRule):
    """Muon (Jordan et al. 2024): Nesterov momentum, orthogonalised so that a matrix moves as much in every direction.

    Unlike `torch.optim.Muon`, it takes matrices of one shape and moves them in one call. It computes in the given
    `dtype`, so that a CPU without bf16 instructions stays fast.
    """

    def __init__(self, matrices: Sequence[Tensor], dtype: torch.dtype) -> None:
        super().__init__(matrices)
        self.dtype = dtype

    def first_state(self, weight: Tensor) -> State:
        return {"momentum": torch.zeros_like(weight)}

    def move(self, rate: float) -> None:
        matrices = list(self.states)
        rows, columns = matrices[0].shape
        gradients = [_gradient(matrix) for matrix in matrices]
        momenta = [self.states[matrix]["momentum"] for matrix in matrices]
        # A `_foreach_` function does its work in place for a whole list of tensors.
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)  # momentum = 0.9 momentum + 0.1 gradient
        torch._foreach_lerp_(gradients, momenta, MOMENTUM)  # the same once more, which is Nesterov's look ahead
        updates = torch.stack(gradients).to(self.dtype)  # (count, rows, columns)
        updates = orthogonalize(updates.mT).mT if rows > columns else orthogonalize(updates)
        # This scale gives an update the size of Adam's, so that one learning rate serves both.
        scale = 0.2 * max(rows, columns) ** 0.5
        torch._foreach_sub_(matrices, updates.to(matrices[0].dtype).unbind(), alpha=rate * scale)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Moves the singular values of each of `matrices` (count, rows, columns) towards 1, where rows ≤ columns.

    A Newton-Schulz step turns X into (a + b G + c G²) X, with G = X Xᵀ. That turns a singular value s into
    a s + b s³ + c s⁵.
    """
    matrices = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for a, b, c in NEWTON_SCHULZ:
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)  # b G + c G²
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        matrices = polynomial @ matrices
    return matrices


class Optimizer:
    """Updates all of a network's trainable weights, each by the rule that the settings choose for it."""

    def __init__(
        self,
        network: Network,
        settings: TrainSettings,
        dtype: torch.dtype,
        threads: Threads,
        spelling: Spelling | None = None,
    ) -> None:
        self.settings, self.threads = settings, threads
        self.weights = list(network.trainable().values())
        self.rules = self._choose_rules(network, dtype, spelling)

    def step(self, step: int, total: int) -> None:
        """Makes update `step` of `total`: clips the gradient, decays and moves the weights, and clears the gradient."""
        rate = self.settings.learning_rate * rate_factor(step, total)
        nn.utils.clip_grad_norm_(self.weights, self.settings.clip, foreach=True)
        self.threads.map(lambda rule: self._apply(rule, rate), self.rules)

    @torch.no_grad()
    def _apply(self, rule: UpdateRule, rate: float) -> None:
        matrices = [weight for weight in rule.states if weight.ndim > 1]  # biases and gains do not decay
        if self.settings.weight_decay and matrices:
            torch._foreach_mul_(matrices, 1 - rate * self.settings.weight_decay)
        rule.move(rate)
        for weight in rule.states:
            weight.grad = None

    def _choose_rules(self, network: Network, dtype: torch.dtype, spelling: Spelling | None) -> list[UpdateRule]:
        """Returns rules that between them hold each trainable weight once."""
        match self.settings.optimizer:
            case "sgd":
                return [Sgd(self.weights)]
            case "adam":
                return [Adam(self.weights)]
            case "muon":
                return self._muon_and_adam(network, dtype, spelling)
            case optimizer_without_a_case:
                assert_never(optimizer_without_a_case)

    def _muon_and_adam(self, network: Network, dtype: torch.dtype, spelling: Spelling | None) -> list[UpdateRule]:
        """Returns Muon for the hidden matrices, and Adam for vectors and tables with a row per token or position."""
        output_weight, _ = network.output_layer()
        tables = {output_weight, *(module.weight for module in network.modules() if type(module) is nn.Embedding)}
        matrices = [weight for weight in self.weights if weight.ndim == 2 and weight not in tables]
        by_shape = map_reduce(matrices, lambda matrix: matrix.shape)
        groups = [group for alike in by_shape.values() for group in chunked(alike, MUON_GROUP)]
        rules: list[UpdateRule] = [Muon(group, dtype) for group in groups]
        # With added tokens, a Hub model's output layer is computed from two weights, and so is no leaf.
        if spelling and output_weight.requires_grad and output_weight.is_leaf:
            rules.insert(0, SpelledAdam(output_weight, spelling))  # the slowest first, so that threads end together
        taken = {weight for rule in rules for weight in rule.states}
        return [*rules, Adam([weight for weight in self.weights if weight not in taken])]

    def state_dict(self) -> list[State]:
        """Returns the states in the order of the weights."""
        states = {weight: state for rule in self.rules for weight, state in rule.states.items()}
        return [states[weight] for weight in self.weights]

    def load_state_dict(self, states: list[State]) -> None:
        for own, saved in zip(self.state_dict(), states, strict=True):
            for key, value in own.items():
                value.copy_(saved[key])


def _gradient(weight: Tensor) -> Tensor:
    assert weight.grad is not None
    return weight.grad


def _adam_step(weights: list[Tensor], gradients: list[Tensor], states: list[State], rate: float) -> None:
    """Updates the weights and their states in place, with torch's own Adam kernel."""
    means, squares, steps = ([state[key] for state in states] for key in ("mean", "square", "step"))
    fixed = {"beta1": 0.9, "beta2": 0.98, "eps": 1e-8, "weight_decay": 0.0, "amsgrad": False, "maximize": False}
    adam(weights, gradients, means, squares, [], steps, fused=True, lr=rate, **fixed)  # type: ignore[arg-type]
