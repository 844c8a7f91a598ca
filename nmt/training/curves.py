"""A run's learning curves, as tables that grow while it trains. `dvc plots` and DVC's editor extension read them."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from nmt.base.files import write_text
from nmt.training.selection import Point

TRAINING_LOSS = "train_loss.csv"  # a row for every few updates
VALIDATIONS = "validation.csv"  # a row for each validation
VALIDATION_COLUMNS = ("step", "epoch", "val_loss", "val_bleu", "val_chrfpp")


def write_curves(folder: Path, losses: Iterable[Point], validations: Iterable[Point]) -> None:
    """Writes both tables anew. A reader never sees half of one, and a resumed run leaves no row twice."""
    _write_table(folder / TRAINING_LOSS, ("step", "train_loss"), losses)
    _write_table(folder / VALIDATIONS, VALIDATION_COLUMNS, validations)


def _write_table(path: Path, columns: tuple[str, ...], rows: Iterable[Mapping[str, float]]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, table.getvalue())
