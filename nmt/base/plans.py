"""Plans: records of all the settings and files that a costly stage will use.

DVC reruns the stage when its plan changes, and only then. Unfinished work is resumed only while the plan is the same.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from nmt.base.files import checksum
from nmt.base.records import Record
from nmt.console.errors import NmtError


class Plan(Record):
    """The settings of one job, and the checksums of the files that it reads."""

    settings: dict[str, Any]  # in full
    reads: dict[str, str]  # each file's checksum

    @classmethod
    def of(cls, settings: dict[str, Any], paths: Iterable[Path] = ()) -> Self:
        """Makes a plan. A folder among `paths` is listed file by file, as a file's name may decide its split."""
        files = (file for path in paths for file in files_below(path))
        return cls(settings=settings, reads={file.as_posix(): checksum(file) for file in files})

    def with_settings(self, **settings: object) -> Self:
        """Returns a copy with these settings added."""
        return self.model_copy(update={"settings": self.settings | settings})


def files_below(path: Path) -> list[Path]:
    """Returns the files in a folder, at any depth. If `path` is a file, it returns just that."""
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def run_files(folder: Path) -> list[Path]:
    """Returns the files of a model's folder, without the folders of its further seeds."""
    if not folder.is_dir():
        raise NmtError(f"The model folder {folder} is missing.")
    return sorted(filter(Path.is_file, folder.iterdir()))
