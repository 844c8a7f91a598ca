"""What a costly stage will do. DVC reruns the stage when this changes, and a save is resumed only while it does not."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from nmt.base.files import checksum
from nmt.base.records import Record
from nmt.console.errors import NmtError


class Plan(Record):
    settings: dict[str, Any]  # in full
    reads: dict[str, str]  # each file's checksum

    @classmethod
    def of(cls, settings: dict[str, Any], paths: Iterable[Path] = ()) -> Self:
        """A folder counts file by file, as a file's name may decide its split."""
        files = (file for path in paths for file in files_below(path))
        return cls(settings=settings, reads={file.as_posix(): checksum(file) for file in files})

    def with_settings(self, **settings: object) -> Self:
        return self.model_copy(update={"settings": self.settings | settings})


def files_below(path: Path) -> list[Path]:
    """A folder's files at any depth, or the one file."""
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def run_files(folder: Path) -> list[Path]:
    """A model's own files, without the folders of its further seeds."""
    if not folder.is_dir():
        raise NmtError(f"The model folder {folder} is missing.")
    return sorted(filter(Path.is_file, folder.iterdir()))
