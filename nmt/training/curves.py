"""A run's learning curves, as tables that grow while it trains. `dvc plots` and DVC's editor extension read them."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nmt.base.files import write_text
from nmt.training.selection import Point

VALIDATION_SCORES = ("val_loss", "val_bleu", "val_chrfpp")


def write_curves(folder: Path, losses: Iterable[Point], validations: Sequence[Point]) -> None:
    """Writes all tables anew. A reader never sees half of one, and a resumed run leaves no row twice.

    Each curve has a table of its own, as a stage of DVC can declare only one curve for a file.
    """
    _write_table(folder / "train_loss.csv", ("step", "train_loss"), losses)
    for score in VALIDATION_SCORES:
        _write_table(folder / f"{score}.csv", ("step", "epoch", score), validations)


def _write_table(path: Path, columns: tuple[str, ...], rows: Iterable[Mapping[str, float]]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, table.getvalue())
