"""Everything that changes while a network trains, which is what a stopped run needs in order to go on."""

from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from nmt.models.interface import Network, Weights
from nmt.training.optimizers import Optimizer
from nmt.training.selection import Point


@dataclass
class TrainingHistory:
    """How far a run has come, and what its validations found."""

    step: int = 0  # the updates that are done
    tokens: int = 0  # the target tokens that they learned from
    seconds: float = 0.0  # spent on updates; validating and saving are not counted
    points: list[Point] = field(default_factory=list)  # one for each validation
    losses: list[Point] = field(default_factory=list)  # the mean training loss of every few updates
    hardware: list[str] = field(default_factory=list)  # more than one if the run went on with other hardware


class TrainingState:
    """The network, the optimiser, the history and the best weights so far."""

    def __init__(self, network: Network, optimizer: Optimizer, hardware: str) -> None:
        self.network, self.optimizer = network, optimizer
        self.history = TrainingHistory(hardware=[hardware])
        self.best_weights: Weights = {}
        # This is summed since the last of `history.losses`. It stays on the device, as reading it would wait for a GPU.
        self._recent_loss = torch.zeros((), dtype=torch.float64, device=network.device)
        self._recent_tokens = 0

    def count_update(self, loss: Tensor, tokens: int) -> None:
        """Counts one more update, whose `loss` is summed over its target `tokens`."""
        self.history.step += 1
        self.history.tokens += tokens
        self._recent_loss += loss
        self._recent_tokens += tokens

    def add_loss(self) -> None:
        """Records the mean training loss of the updates since the last call. It waits for a GPU."""
        mean = float(self._recent_loss) / self._recent_tokens
        self.history.losses.append({"step": self.history.step, "train_loss": mean, "tokens": self._recent_tokens})
        self._recent_loss.zero_()
        self._recent_tokens = 0

    def add_point(self, scores: dict[str, float], steps_per_epoch: int) -> Point:
        """Records a validation's `scores`, with the mean training loss since the last one, and returns that point."""
        history = self.history
        point = {
            "step": history.step,
            "epoch": history.step / steps_per_epoch,
            "tokens": history.tokens,
            "seconds": history.seconds,
        }
        last_step = history.points[-1]["step"] if history.points else 0
        if since := [loss for loss in history.losses if loss["step"] > last_step]:
            point["train_loss"] = fmean([loss["train_loss"] for loss in since], [loss["tokens"] for loss in since])
        point |= scores
        history.points.append(point)
        return point

    def is_finite(self) -> bool:
        """Tells whether the loss and all weights are free of NaN and infinity. It waits for a GPU."""
        weight_sums = [weight.detach().sum() for weight in self.network.trainable().values()]
        return bool(torch.stack([self._recent_loss, *weight_sums]).isfinite().all())

    def state_dict(self) -> dict[str, Any]:
        return {
            "history": asdict(self.history),
            "recent_loss": float(self._recent_loss),
            "recent_tokens": self._recent_tokens,
            "network": {name: weight.detach() for name, weight in self.network.stored().items()},
            "optimizer": self.optimizer.state_dict(),
            "best": self.best_weights,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.history = TrainingHistory(**saved["history"])
        self._recent_loss.fill_(saved["recent_loss"])
        self._recent_tokens = saved["recent_tokens"]
        self.network.set_weights(saved["network"])
        self.optimizer.load_state_dict(saved["optimizer"])
        self.best_weights = saved["best"]
