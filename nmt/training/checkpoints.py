"""What a run keeps on disk as it goes.

The *save* holds the whole `TrainingState`, so that a run that was killed can go on. A *snapshot* holds weights alone;
those from the end of a run can be averaged into a better model.
"""

import io
import time
from pathlib import Path

import safetensors.torch
import torch

from nmt.base.files import write_bytes
from nmt.base.processes import Processes
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.models.hardware import computes_alike
from nmt.training.schedule import Schedule
from nmt.training.settings import TrainSettings
from nmt.training.state import TrainingState

SECONDS_BETWEEN_SAVES = 45
SNAPSHOTS_PER_RUN = 40  # the places at which one may be taken; only the last few are kept


class DivergedError(NmtError):
    """Is raised when the loss or the weights of a run are no longer finite."""


class Checkpoints:
    """Writes a run's save and snapshots into `folder` when they are due. Of several processes, the leader writes."""

    def __init__(
        self, folder: Path, state: TrainingState, schedule: Schedule, settings: TrainSettings, processes: Processes
    ) -> None:
        self.folder, self.state, self.schedule = folder, state, schedule
        self.settings, self.processes = settings, processes
        self._save_path = folder / "state.pt"
        self._last_save = time.monotonic()

    def resume(self, label: str) -> None:
        """Loads the last save into the state, if there is one, and says so."""
        saved = self.processes.from_leader(
            lambda: self._save_path.exists() and torch.load(self._save_path, map_location="cpu", weights_only=True)
        )
        if not saved:
            return
        hardware = self.state.history.hardware[-1]
        self.state.load_state_dict(saved)
        history = self.state.history
        message = f"{label}: going on from step {history.step:,} of {self.schedule.steps:,}"
        if history.hardware[-1] != hardware:
            if not computes_alike(before := history.hardware[-1], hardware):
                message += f". It was saved on {before}, so its result will differ from an unbroken run's."
            history.hardware.append(hardware)
        if self.processes.leads:
            say(message)

    def write_if_due(self, stopping_early: bool) -> None:
        """Writes a snapshot, the save, both or neither. It is called after every update."""
        if not self.processes.leads:
            return
        if self.settings.snapshots and (stopping_early or self._snapshot_is_due()):
            self._write_snapshot()
        overdue = time.monotonic() - self._last_save > SECONDS_BETWEEN_SAVES
        if overdue or self.schedule.ends_an_epoch(self.state.history.step):
            self._write_save()

    def snapshots(self) -> list[Path]:
        """Returns the snapshots up to the present step, oldest first. A killed run may have left later ones."""
        return sorted(path for path in self.folder.glob("step-*.safetensors") if path <= self._snapshot_path())

    def stop_if_diverged(self) -> None:
        """Raises an error if training has reached NaN or infinity, so that no good save is overwritten."""
        if not self.state.is_finite():
            raise DivergedError(
                f"The loss became NaN or infinite by step {self.state.history.step}. Lower train.learning_rate. "
                f"The last good save, if there was one, is kept in {self.folder}."
            )

    def _snapshot_is_due(self) -> bool:
        """Tells whether this is one of the last few of evenly spaced steps, counted back from the run's end."""
        spacing = max(1, self.schedule.steps // max(SNAPSHOTS_PER_RUN, self.settings.snapshots))
        later_snapshots, offset = divmod(self.schedule.steps - self.state.history.step, spacing)
        # With early stopping, any step may turn out to be near the end.
        return offset == 0 and (later_snapshots < self.settings.snapshots or self.settings.patience > 0)

    def _write_snapshot(self) -> None:
        self.stop_if_diverged()
        write_bytes(self._snapshot_path(), safetensors.torch.save(self.state.network.copy_weights()))
        for old in self.snapshots()[: -self.settings.snapshots]:
            old.unlink()

    def _write_save(self) -> None:
        self.stop_if_diverged()
        buffer = io.BytesIO()  # if torch wrote the file itself, its error for a full disk would not name the cause
        torch.save(self.state.state_dict(), buffer)
        write_bytes(self._save_path, buffer.getbuffer())
        self._last_save = time.monotonic()

    def _snapshot_path(self) -> Path:
        return self.folder / f"step-{self.state.history.step:09}.safetensors"
