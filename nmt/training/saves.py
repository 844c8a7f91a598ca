"""What a run keeps on disk as it goes: all that it needs to go on after a kill, and snapshots of its weights."""

import io
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from nmt.base.files import write_bytes
from nmt.models.interface import Weights


class Saves:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write_state(self, state: dict[str, Any]) -> None:
        torch.save(state, buffer := io.BytesIO())  # writing to a file itself, torch would hide a full disk's cause
        write_bytes(self.folder / "state.pt", buffer.getbuffer())

    def read_state(self) -> dict[str, Any] | None:
        path = self.folder / "state.pt"
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

    def write_snapshot(self, step: int, weights: Weights, keep: int) -> None:
        write_bytes(self._snapshot(step), safetensors.torch.save(weights))
        for old in self.snapshots(step)[:-keep]:
            old.unlink()

    def snapshots(self, step: int) -> list[Path]:
        """Those up to `step`, oldest first. A run that was killed may have left later ones."""
        return sorted(path for path in self.folder.glob("step-*.safetensors") if path <= self._snapshot(step))

    def _snapshot(self, step: int) -> Path:
        return self.folder / f"step-{step:09}.safetensors"
