"""The training loop. A step is a function of its number and the saved state, so a run resumes exactly."""

import math
import time
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch

from nmt.base.files import stable_hash
from nmt.base.processes import Processes
from nmt.base.records import TrainingLog
from nmt.console.errors import NmtError
from nmt.console.progress import say, track
from nmt.data.preparation.batching import Batches
from nmt.data.preparation.mixing import Mixture
from nmt.models.folder import Model
from nmt.models.hardware import choose_device, choose_dtype, describe, precision_for, true_fp32
from nmt.models.interface import Weights
from nmt.models.threads import MOST_THREADS, Threads
from nmt.training.gradients import Gradients
from nmt.training.likelihood import Likelihood, Objective
from nmt.training.noise import JoinedPairs, MadeUpNames, Noise, SubwordDropout
from nmt.training.optimizers import Optimizer
from nmt.training.risk import Risk
from nmt.training.saves import Saves
from nmt.training.selection import Point, best_point, scores_of
from nmt.training.settings import TrainSettings
from nmt.training.spelling import Spelling
from nmt.training.validation import Validation

SECONDS_BETWEEN_SAVES = 45
STEPS_BETWEEN_CHECKS = 50  # reading the loss waits for a GPU
SNAPSHOTS_PER_RUN = 40  # of which the last few are kept
FEWEST_USEFUL_STEPS = 50


@dataclass
class TrainingHistory:
    step: int = 0
    tokens: int = 0
    seconds: float = 0.0  # spent on updates; validating and saving are not counted
    loss: float = 0.0  # summed since the last validation
    loss_tokens: int = 0
    points: list[Point] = field(default_factory=list)  # one for each validation
    hardware: list[str] = field(default_factory=list)  # more than one if it went on with another


def objective_for(model: Model, settings: TrainSettings, dtype: torch.dtype) -> Objective:
    if settings.objective == "risk":
        return Risk(model, dtype, settings.risk_samples, settings.risk_sharpness)
    noise: list[Noise] = []
    if settings.made_up_names:
        noise.append(MadeUpNames(model.vocab, settings.made_up_names))
    if settings.subword_dropout:
        noise.append(SubwordDropout(model.vocab, settings.subword_dropout))
    if settings.joined_pairs:
        noise.append(JoinedPairs(model.vocab.special, settings.joined_pairs))
    frames = [each.frame for each in model.directions]
    return Likelihood(
        model.network,
        dtype,
        settings.label_smoothing,
        settings.token_dropout,
        noise,
        frames,
        settings.sampled_vocabulary,
    )


class Trainer:
    """Trains `model` in place, keeping its saves and snapshots in `folder`."""

    def __init__(
        self,
        model: Model,
        data: Mixture,
        batches: Batches,
        validation: Validation,
        settings: TrainSettings,
        seed: int,
        folder: Path,
        processes: Processes | None = None,
    ) -> None:
        self.data, self.validation, self.settings, self.seed = data, validation, settings, seed
        self.processes, self.saves = processes or Processes(), Saves(folder)
        device = choose_device(settings.device)
        self.dtype = choose_dtype(precision_for([model.network], settings.precision, device), device)
        self.network = model.network.to(device).train()
        side_by_side = settings.regime != "online" and not self.network.draws_on_torch()
        self.threads = Threads(device, MOST_THREADS if side_by_side else 1)
        self.gradients = Gradients(objective_for(model, settings, self.dtype), self.processes, self.threads)
        spelling = Spelling(model.vocab.pieces, device) if settings.shares_spelling else None
        self.optimizer = Optimizer(self.network, settings, self.dtype, self.threads, spelling)

        self.batches = batches.singly() if settings.regime == "online" else batches
        # With fewer GPUs than `processes`, each takes more batches, so that the update stays the same.
        shares = max(settings.processes, self.processes.size)
        self.batches_per_step = len(batches) if settings.regime == "batch" else settings.accumulate * shares
        self.steps_per_epoch = math.ceil(len(self.batches) / self.batches_per_step)
        self.steps = self.steps_per_epoch * settings.epochs
        self.steps = min(self.steps, settings.max_steps or self.steps)

        each = f"{self.processes.size} processes, each: " if self.processes.size > 1 else ""
        self.hardware = each + describe(device, self.dtype)
        self.history = TrainingHistory(hardware=[self.hardware])
        self.best_weights: Weights = {}
        self._loss = torch.zeros((), dtype=torch.float64, device=device)

    @property
    def best(self) -> Point:
        return best_point(self.history.points, self.settings.select)

    def run(self, label: str, tuning: bool = False) -> TrainingHistory:
        """Train from the last save, if any, to the end, and leave the best weights in the network.

        With `tuning`, the starting weights can do the task already: they compete, and a few updates may be enough.
        """
        chosen = self.settings.regime == "batch" or self.steps == self.settings.max_steps
        if self.steps < FEWEST_USEFUL_STEPS and not (chosen or tuning) and self.processes.leads:
            warnings.warn(
                f"{label} gets only {self.steps} updates, too few to learn much. "
                "Lower batch.tokens or accumulate, or raise epochs.",
                stacklevel=2,
            )
        self._resume(label)
        with self.threads, true_fp32():
            if tuning and not self.history.points:
                self._validate(label)
            self._loop(label)
        if self.processes.leads:
            self.network.set_weights(self.best_weights)
        return self.history

    def snapshots(self) -> list[Path]:
        return self.saves.snapshots(self.history.step)

    def log(self) -> TrainingLog:
        return TrainingLog(
            hardware=", then ".join(self.history.hardware),
            seconds=self.history.seconds,
            padding=self.batches.padding_share(self.data.in_epoch(0)),
            points=self.history.points,
            kept_step=int(self.best["step"]),
            kept_by=self.settings.select,
        )

    def _loop(self, label: str) -> None:
        history, steps = self.history, range(self.history.step, self.steps)
        validate_every = max(1, round(self.settings.validate_every * self.steps_per_epoch))
        last_save = time.monotonic()
        for step in track(steps, label) if self.processes.leads else steps:
            if self._out_of_patience():
                break
            epoch, place = divmod(step, self.steps_per_epoch)
            if step == steps.start or place == 0:
                pairs, order = self.data.in_epoch(epoch), self.batches.shuffled(self.seed, epoch)
            start = time.perf_counter()
            batches = [self.batches[index] for index in order[place * self.batches_per_step :][: self.batches_per_step]]
            loss, tokens = self.gradients.add_up(pairs, batches, stable_hash(self.seed, step))
            self.optimizer.step(step, self.steps)
            self._loss += loss
            history.tokens += tokens
            history.loss_tokens += tokens
            done = history.step = step + 1
            validating = done % validate_every == 0 or done == self.steps
            if validating or done % STEPS_BETWEEN_CHECKS == 0:
                self._check_finite()
            history.seconds += time.perf_counter() - start

            if validating:
                self._validate(label)
            if self.processes.leads:
                self._snapshot()
                overdue = time.monotonic() - last_save > SECONDS_BETWEEN_SAVES
                if overdue or done % self.steps_per_epoch == 0 or done == self.steps:
                    self._save()
                    last_save = time.monotonic()

    def _out_of_patience(self) -> bool:
        points = self.history.points
        return bool(points) and 0 < self.settings.patience < len(points) - points.index(self.best)

    def _check_finite(self) -> None:
        sums = (weight.detach().sum() for weight in self.network.trainable().values())
        if not torch.stack([self._loss, *sums]).isfinite().all():
            raise NmtError(
                f"The loss became NaN or infinite by step {self.history.step}. Lower train.learning_rate. "
                f"The last good save, if there was one, is kept in {self.saves.folder}."
            )

    def _validate(self, label: str) -> None:
        history = self.history
        point = {
            "step": history.step,
            "epoch": history.step / self.steps_per_epoch,
            "tokens": history.tokens,
            "seconds": history.seconds,
        }
        if history.step:
            point["train_loss"] = float(self._loss) / history.loss_tokens
        point |= self.processes.from_leader(lambda: self.validation(self.network, self.threads))
        self._loss.zero_()
        history.loss_tokens = 0
        history.points.append(point)
        if self.processes.leads:
            if self.best is point:
                self.best_weights = self.network.copy_weights()
            say(
                f"{label}: epoch {point['epoch']:.1f}, step {history.step:,}, {scores_of(point)}"
                + (f", {history.tokens / history.seconds:,.0f} tokens/s" if history.step else "")
                + (", stopping early" if self._out_of_patience() else "")
            )

    def _snapshot(self) -> None:
        """Keep the last few of evenly spaced weights. With early stopping, any step may turn out to be near the end."""
        keep = self.settings.snapshots
        remaining, offset = divmod(self.steps - self.history.step, max(1, self.steps // max(SNAPSHOTS_PER_RUN, keep)))
        due = not offset and (remaining < keep or self.settings.patience)
        if keep and (due or self._out_of_patience()):
            self._check_finite()
            self.saves.write_snapshot(self.history.step, self.network.copy_weights(), keep)

    def _save(self) -> None:
        self._check_finite()
        self.history.loss = float(self._loss)
        self.saves.write_state(
            {
                "history": asdict(self.history),
                "network": {name: weight.detach() for name, weight in self.network.stored().items()},
                "optimizer": self.optimizer.state_dict(),
                "best": self.best_weights,
            }
        )

    def _resume(self, label: str) -> None:
        if state := self.processes.from_leader(self.saves.read_state):
            self.history, self.best_weights = TrainingHistory(**state["history"]), state["best"]
            self.network.set_weights(state["network"])
            self.optimizer.load_state_dict(state["optimizer"])
            self._loss += self.history.loss
            message = f"{label}: going on from step {self.history.step:,} of {self.steps:,}"
            if (saved_on := self.history.hardware[-1]) != self.hardware:
                self.history.hardware.append(self.hardware)
                message += f". It was saved on {saved_on}, so it will not end in the very bytes of an unbroken run."
            if self.processes.leads:
                say(message)
