"""The training loop. A step is a function of its number and the saved state, so a run resumes exactly."""

import io
import math
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from nmt.base.errors import NmtError
from nmt.base.files import stable_hash, write_bytes
from nmt.base.progress import say, track
from nmt.models.dropout import generator
from nmt.models.folder import Model
from nmt.models.hardware import choose_device, choose_dtype
from nmt.models.interface import Weights
from nmt.preparation.batching import Batches, Ints, TokenPairs
from nmt.training.likelihood import Batch, Likelihood
from nmt.training.optimizers import Optimizer
from nmt.training.risk import Risk
from nmt.training.settings import TrainSettings
from nmt.training.team import Team
from nmt.training.validation import Validation

SECONDS_BETWEEN_SAVES = 45
STEPS_BETWEEN_CHECKS = 50  # reading the loss waits for a GPU
SNAPSHOTS_PER_RUN = 40  # of which the last few are kept


@dataclass
class History:
    step: int = 0
    tokens: int = 0
    seconds: float = 0.0  # spent on updates; validating and saving are not counted
    loss: float = 0.0  # the leader's, summed since the last validation
    loss_tokens: int = 0
    points: list[dict[str, float]] = field(default_factory=list)  # one for each validation

    @property
    def best(self) -> dict[str, float]:
        return max(self.points, key=lambda point: (point["val_bleu"], -point["val_loss"]))

    @property
    def validations_since_best(self) -> int:
        return len(self.points) - 1 - self.points.index(self.best) if self.points else 0


class Trainer:
    """Trains `model` in place, keeping its saves and snapshots in `folder`."""

    def __init__(
        self,
        model: Model,
        pairs: TokenPairs,
        batches: Batches,
        validation: Validation,
        settings: TrainSettings,
        seed: int,
        folder: Path,
        team: Team | None = None,
    ) -> None:
        self.pairs, self.validation, self.settings, self.seed, self.folder = pairs, validation, settings, seed, folder
        self.team = team or Team()
        device = choose_device(settings.device)
        self.dtype = choose_dtype(settings.precision, device)
        self.network = model.network.to(device).train()
        self.objective = self.team.wrap(
            Risk(model, self.dtype, settings.risk_samples, settings.risk_sharpness)
            if settings.objective == "risk"
            else Likelihood(self.network, self.dtype, settings.label_smoothing, settings.token_dropout)
        )
        self.optimizer = Optimizer(self.network, settings, self.dtype)

        self.batches = batches.singly() if settings.regime == "online" else batches
        # With fewer GPUs than `processes`, each takes more batches, so that the update stays the same.
        shares = max(settings.processes, self.team.size)
        self.batches_per_step = len(batches) if settings.regime == "batch" else settings.accumulate * shares
        self.steps_per_epoch = math.ceil(len(self.batches) / self.batches_per_step)
        self.steps = self.steps_per_epoch * settings.epochs
        self.steps = min(self.steps, settings.max_steps or self.steps)

        self.history = History()
        self.best_weights: Weights = {}
        self._loss = torch.zeros((), dtype=torch.float64, device=device)

    def run(self, label: str) -> History:
        """Train from the last save, if any, to the end, and leave the best weights in the network."""
        self._resume(label)
        steps = range(self.history.step, self.steps)
        validate_every = max(1, round(self.settings.validate_every * self.steps_per_epoch))
        last_save, order = time.monotonic(), None
        for step in track(steps, label) if self.team.leads else steps:
            if self._out_of_patience():
                break
            epoch, place = divmod(step, self.steps_per_epoch)
            if order is None or place == 0:
                order = self.batches.shuffled(self.seed, epoch)
            start = time.perf_counter()
            self.accumulate(
                [self.batches[index] for index in order[place * self.batches_per_step :][: self.batches_per_step]]
            )
            self.optimizer.step(step, self.steps)
            done = self.history.step = step + 1
            validating = done % validate_every == 0 or done == self.steps
            if validating or done % STEPS_BETWEEN_CHECKS == 0:
                self._check_finite()
            self.history.seconds += time.perf_counter() - start

            if validating:
                self._validate(label)
            if self.team.leads:
                self._snapshot()
                if (
                    done % self.steps_per_epoch == 0
                    or done == self.steps
                    or time.monotonic() - last_save > SECONDS_BETWEEN_SAVES
                ):
                    self._save()
                    last_save = time.monotonic()
        if self.team.leads:
            self.network.load_state_dict(self.best_weights)
        return self.history

    def accumulate(self, groups: list[Ints]) -> None:
        """Add up the gradient of the loss per target token over these batches, shared out among the team."""
        sizes = [int(self.pairs.target.lengths[rows].sum()) for rows in groups]
        tokens = sum(sizes)
        # A process that is left without a batch must still join the exchange, with a gradient of zero.
        mine = groups[self.team.rank :: self.team.size]
        share = 1 if mine else 0
        for index, rows in enumerate(mine or [groups[0][:1]]):
            # Dropout depends on the batch and the step, not on which process got the batch or what ran before.
            generator().manual_seed(stable_hash(self.seed, self.history.step, int(rows[0])))
            exchange = index >= len(mine) - 1 or self.team.size == 1
            with nullcontext() if exchange else self.objective.no_sync():  # type: ignore[operator]
                loss = share * self.objective(Batch.of(self.pairs, rows))
                (loss * self.team.size / tokens).backward()  # the exchange takes the team's mean
            self._loss += loss.detach()
        self.history.tokens += tokens
        self.history.loss_tokens += sum(sizes[:: self.team.size])

    def snapshots(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("step-*.safetensors") if path <= self._snapshot_path())

    def _out_of_patience(self) -> bool:
        return 0 < self.settings.patience <= self.history.validations_since_best

    def _check_finite(self) -> None:
        if (
            not torch.stack([self._loss, *(weight.detach().sum() for weight in self.network.parameters())])
            .isfinite()
            .all()
        ):
            raise NmtError(
                f"The loss became NaN or infinite by step {self.history.step}. Lower train.learning_rate. "
                f"The last good save, if there was one, is kept in {self.folder}."
            )

    def _validate(self, label: str) -> None:
        history = self.history
        val_loss, val_bleu = self.team.from_leader(lambda: self.validation(self.network))
        point = {
            "step": history.step,
            "epoch": history.step / self.steps_per_epoch,
            "tokens": history.tokens,
            "seconds": history.seconds,
            "train_loss": float(self._loss) / history.loss_tokens,
            "val_loss": val_loss,
            "val_bleu": val_bleu,
        }
        self._loss.zero_()
        history.loss_tokens = 0
        history.points.append(point)
        if self.team.leads:
            if history.best is point:
                self.best_weights = self.network.copy_weights()
            say(
                f"{label}: epoch {point['epoch']:.1f}, step {history.step:,}, "
                f"val loss {val_loss:.3f}, val BLEU {val_bleu:.1f}, "
                f"{history.tokens / history.seconds:,.0f} tokens/s"
                + (", stopping early" if self._out_of_patience() else "")
            )

    def _snapshot_path(self) -> Path:
        return self.folder / f"step-{self.history.step:09}.safetensors"

    def _snapshot(self) -> None:
        """Keep the last few of evenly spaced weights. With early stopping, any step may turn out to be near the end."""
        keep = self.settings.snapshots
        remaining, offset = divmod(self.steps - self.history.step, max(1, self.steps // max(SNAPSHOTS_PER_RUN, keep)))
        if (keep and not offset and (remaining < keep or self.settings.patience)) or (keep and self._out_of_patience()):
            self._check_finite()
            write_bytes(self._snapshot_path(), safetensors.torch.save(self.network.copy_weights()))
            for old in self.snapshots()[:-keep]:
                old.unlink()

    def _save(self) -> None:
        self._check_finite()
        self.history.loss = float(self._loss)
        state = {
            "history": asdict(self.history),
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "best": self.best_weights,
        }
        torch.save(state, buffer := io.BytesIO())  # writing to a file itself, torch would hide a full disk's cause
        write_bytes(self.folder / "state.pt", buffer.getvalue())

    def _resume(self, label: str) -> None:
        def read() -> dict[str, Any] | None:
            path = self.folder / "state.pt"
            return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

        if state := self.team.from_leader(read):
            self.history, self.best_weights = History(**state["history"]), state["best"]
            self.network.load_state_dict(state["network"])
            self.optimizer.load_state_dict(state["optimizer"])
            if self.team.leads:
                self._loss += self.history.loss
                say(f"{label}: going on from step {self.history.step:,} of {self.steps:,}")
