"""Records the file and the line that each row of raw text was read from, so that messages can point there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nmt.base import layout
from nmt.base.records import Origin
from nmt.base.text import ParallelText


@dataclass(frozen=True)
class RowOrigins:
    """The file and the line of each row of one split."""

    files: list[str]
    table: NDArray[np.uint32]  # (rows, 2): each row's index into `files`, and its line in that file

    @classmethod
    def read(cls, text: ParallelText, split: str) -> Self:
        """Reads the origins of a split. Text that came from no file, as synthetic pairs do, is its own origin."""
        path = _path(text, split)
        if not path.exists():
            source = text.paths(split)[0]
            with source.open("rb") as lines:
                table = np.array([(0, number) for number, _ in enumerate(lines, 1)], np.uint32)
            return cls([source.as_posix()], table.reshape(-1, 2))
        return cls([file.path for file in Origin.read(text.folder / layout.ORIGIN).files], np.load(path))

    def __getitem__(self, row: int) -> tuple[str, int]:
        file, line = self.table[row].tolist()
        return self.files[file], line


def write_row_origins(text: ParallelText, split: str, table: ArrayLike) -> None:
    """Stores, for each row, the index of its file in the folder's `Origin`, and its line in that file."""
    np.save(_path(text, split), np.asarray(table, np.uint32).reshape(-1, 2))


def _path(text: ParallelText, split: str) -> Path:
    return text.folder / f"places-{split}.npy"
