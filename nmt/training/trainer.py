"""The training loop: for each minibatch compute the loss, backpropagate and step; validate; keep the best weights.

`Trainer._train` is the usual PyTorch loop, and each of its lines lives here:

    for batch in batches:        # `Schedule.updates` in schedule.py
        loss = objective(batch)  # `Trainer.compute_gradient`, which calls `Likelihood.forward` in likelihood.py
        loss.backward()          # `Trainer.compute_gradient`
        optimizer.step()         # `Optimizer.step` in optimizers.py, at the rate from learning_rate.py
        optimizer.zero_grad()    # the end of that same step

An update depends only on its number, the seed and the `TrainingState`, so a run that was stopped goes on from its last
save to exactly the same result.
"""

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import assert_never

import torch
from torch import Tensor

from nmt.base.files import stable_hash
from nmt.base.processes import Processes
from nmt.base.records import TrainingLog
from nmt.console.progress import say, track
from nmt.data.preparation.batching import Batches
from nmt.data.preparation.mixing import Mixture
from nmt.models.folder import Model
from nmt.models.hardware import choose_device, choose_dtype, describe, precision_for, true_fp32
from nmt.models.threads import MOST_THREADS, Threads
from nmt.training.checkpoints import Checkpoints
from nmt.training.curves import write_curves
from nmt.training.data_parallel import Workers
from nmt.training.likelihood import Likelihood
from nmt.training.noise import Batch, noise_for
from nmt.training.objective import Objective
from nmt.training.optimizers import Optimizer
from nmt.training.risk import Risk
from nmt.training.schedule import Schedule, Update
from nmt.training.selection import Point, best_point, scores_in_words
from nmt.training.settings import TrainSettings
from nmt.training.spelling import Spelling
from nmt.training.state import TrainingHistory, TrainingState
from nmt.training.validation import Validation

STEPS_BETWEEN_LOSSES = 50  # reading the loss waits for a GPU, so it is not done at every step
MOST_LOSSES = 1000  # in the curve of a long run
FEWEST_USEFUL_STEPS = 50

# Is called after each update with the history and the steps of the whole run. It may end the run with an exception.
Watcher = Callable[[TrainingHistory, int], None]


def objective_for(model: Model, settings: TrainSettings, dtype: torch.dtype) -> Objective:
    """Returns the loss that `settings.objective` names."""
    match settings.objective:
        case "likelihood":
            return Likelihood(
                model.network,
                dtype,
                smoothing=settings.label_smoothing,
                token_dropout=settings.token_dropout,
                noise=noise_for(model.vocab, settings),
                frames=[direction.frame for direction in model.directions],
                sampled=settings.sampled_vocabulary,
            )
        case "risk":
            return Risk(model, dtype, settings.risk_samples, settings.risk_sharpness)
        case objective_without_a_case:
            assert_never(objective_without_a_case)


class Trainer:
    """Trains `model` in place, and keeps its save and snapshots in `folder`, and its growing curves in `curves`."""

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
        curves: Path | None = None,
    ) -> None:
        self.validation, self.settings, self.seed = validation, settings, seed
        self.processes, self.curves = processes or Processes(), curves

        device = choose_device(settings.device)
        dtype = choose_dtype(precision_for([model.network], settings.precision, device), device)
        self.network = model.network.to(device).train()
        in_parts = device.type == "cpu" and settings.regime != "online"
        uses_threads = in_parts and not self.network.uses_global_generator()
        self.threads = Threads(device, MOST_THREADS if uses_threads else 1)
        self.workers = Workers(objective_for(model, settings, dtype), self.processes, self.threads)
        self.schedule = Schedule(data, batches, settings, self.processes.size, in_parts)
        spelling = Spelling(model.vocab.pieces, device) if settings.shares_spelling else None
        self.optimizer = Optimizer(self.network, settings, dtype, self.threads, spelling)

        hardware = describe(device, dtype)
        if self.processes.size > 1:
            hardware = f"{self.processes.size} processes, each: {hardware}"
        self.state = TrainingState(self.network, self.optimizer, hardware)
        self.checkpoints = Checkpoints(folder, self.state, self.schedule, settings, self.processes)

    def run(self, label: str, tuning: bool = False, watch: Watcher | None = None) -> TrainingHistory:
        """Trains from the last save, if any, to the end, and leaves the best weights in the network.

        `label` starts each message. With `tuning`, the starting weights can do the task already, so they are validated
        too and may be kept.
        """
        if not tuning:
            self._warn_of_too_few_updates(label)
        self.checkpoints.resume(label)
        with self.threads, true_fp32():
            if tuning and not self.history.points:
                self._validate_and_keep_best(label)
            self._train(label, watch)
        if self.processes.leads:
            self.network.set_weights(self.state.best_weights)
        return self.history

    def _train(self, label: str, watch: Watcher | None) -> None:
        """Runs the training loop."""
        steps = range(self.history.step, self.schedule.steps)
        updates = self.schedule.updates(self.seed, steps.start)
        for step, update in zip(track(steps, label) if self.processes.leads else steps, updates, strict=True):
            if self._out_of_patience():
                break
            started = time.perf_counter()
            loss, tokens = self.compute_gradient(update, stable_hash(self.seed, step))
            self.optimizer.step(step, self.schedule.steps)
            self._record_update(loss, tokens, started)

            if self.schedule.validates_after(self.history.step):
                self._validate_and_keep_best(label)
            self.checkpoints.write_if_due(stopping_early=self._out_of_patience())
            if watch:
                watch(self.history, self.schedule.steps)

    def compute_gradient(self, update: Update, seed: int) -> tuple[Tensor, int]:
        """Leaves in the network the gradient of the mean loss per target token. Returns the summed loss and the tokens.

        Each part's loss is divided by the tokens of all, so the parts together equal one large minibatch.
        """
        tokens = sum(int(update.pairs.target.lengths[rows].sum()) for rows in update.parts)

        def loss_and_backward(objective: Objective, batch: Batch) -> Tensor:
            loss = objective(batch)
            (loss / tokens).backward()
            return loss

        return self.workers.backpropagate(loss_and_backward, update, seed), tokens

    def _validate_and_keep_best(self, label: str) -> None:
        """Scores the network on the validation set, and copies its weights if they are the best so far."""
        scores = self.processes.from_leader(lambda: self.validation(self.network, self.threads))
        point = self.state.add_point(scores, self.schedule.steps_per_epoch)
        if self.processes.leads:
            if point is self.best:
                self.state.best_weights = self.network.copy_weights()
            self._announce(label, point)
        self._write_curves()

    def _out_of_patience(self) -> bool:
        """Tells whether to stop early, as `patience` validations have gone by without a new best."""
        points = self.history.points
        if not (self.settings.patience and points):
            return False
        validations_since_best = len(points) - 1 - points.index(self.best)
        return validations_since_best >= self.settings.patience

    def _record_update(self, loss: Tensor, tokens: int, started: float) -> None:
        """Adds an update to the history, and now and then checks the loss and adds it to the curve."""
        self.state.count_update(loss, tokens)
        spacing = max(STEPS_BETWEEN_LOSSES, self.schedule.steps // MOST_LOSSES)
        if self.history.step % spacing == 0 or self.schedule.validates_after(self.history.step):
            self.checkpoints.stop_if_diverged()
            self.state.add_loss()
            self._write_curves()
        self.history.seconds += time.perf_counter() - started  # after the check, so that a GPU's queued work counts

    def _write_curves(self) -> None:
        if self.curves and self.processes.leads:
            write_curves(self.curves, self.history.losses, self.history.points)

    @property
    def history(self) -> TrainingHistory:
        return self.state.history

    @property
    def best(self) -> Point:
        """The validation whose weights are kept."""
        return best_point(self.history.points, self.settings.select)

    def snapshots(self) -> list[Path]:
        return self.checkpoints.snapshots()

    def log(self) -> TrainingLog:
        """Returns the record of the run from which the report draws its curves."""
        return TrainingLog(
            hardware=", then ".join(self.history.hardware),
            seconds=self.history.seconds,
            padding=self.schedule.batches.padding_share(self.schedule.data.in_epoch(0)),
            points=self.history.points,
            losses=self.history.losses,
            kept_step=int(self.best["step"]),
            kept_by=self.settings.select,
        )

    def _announce(self, label: str, point: Point) -> None:
        history = self.history
        message = f"{label}: epoch {point['epoch']:.1f}, step {history.step:,}, {scores_in_words(point)}"
        if history.step:
            message += f", {history.tokens / history.seconds:,.0f} tokens/s"
        if self._out_of_patience():
            message += ", stopping early"
        say(message)

    def _warn_of_too_few_updates(self, label: str) -> None:
        steps = self.schedule.steps
        on_purpose = self.settings.regime == "batch" or steps == self.settings.max_steps
        if steps < FEWEST_USEFUL_STEPS and not on_purpose and self.processes.leads:
            warnings.warn(
                f"{label} gets only {steps} updates, too few to learn much. "
                "Lower batch.tokens or accumulate, or raise epochs.",
                stacklevel=3,
            )
