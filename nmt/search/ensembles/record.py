"""Reads an ensemble folder's ensemble.json, and finds the members that it names.

docs/developers/model-format.md describes the format.
"""

from pathlib import Path
from typing import Literal

from pydantic import Field

from nmt.base.files import checksum, read_lines
from nmt.base.records import Record
from nmt.console.errors import NmtError
from nmt.search.ensembles.settings import Method

RECORD_FILE = "ensemble.json"


class EnsembleRecord(Record):
    """Holds the contents of ensemble.json."""

    format_version: Literal[1, 2] = 1
    method: Method
    members: list[str]
    weights: list[float]
    last: int | None
    # The members' folders, relative to the ensemble's folder; in format 1, to the experiment's. An average has none.
    folders: list[str] = Field(default_factory=list)
    checksums: dict[str, str] = Field(default_factory=dict)  # of those folders


def own_files(model: Path) -> list[Path]:
    """Returns the files of a model's folder, without its further seeds' subfolders and without hidden files."""
    return sorted(path for path in model.iterdir() if path.is_file() and not path.name.startswith("."))


def read_interpolation(folder: Path) -> EnsembleRecord | None:
    """Returns the record if `folder` holds an interpolation, and otherwise None. An average is an ordinary model."""
    path = folder / RECORD_FILE
    if not path.is_file():
        return None
    try:
        record = EnsembleRecord.read(path)
    except NmtError:
        raise NmtError(f"{path} is damaged, or in a newer format. Copy the folder again, or upgrade nmt.") from None
    return None if record.method == "average" else record


def member_folders(folder: Path, record: EnsembleRecord) -> list[Path]:
    """Returns the members' folders, after checking that each is as it was when the ensemble was made."""
    root = folder.resolve().parent.parent if record.format_version == 1 else folder
    places = record.folders or [f"models/{name}" for name in record.members]
    for place in places:
        member = root / place
        if not member.is_dir():
            raise NmtError(f"The member {member} of {folder} is missing. Restore it, or build the ensemble again.")
        if not _unchanged(member, record.checksums.get(place), folder):
            raise NmtError(f"The member {member} of {folder} has changed. Restore it, or build the ensemble again.")
    return [root / place for place in places]


def _unchanged(member: Path, recorded: str | None, ensemble: Path) -> bool:
    """Says whether a member still has the checksum that was recorded for it."""
    if recorded:  # in format 1, it also covers the further seeds that the member had
        return recorded == checksum(*own_files(member)) or recorded == checksum(member)
    # Version 0.1 kept its checksums apart, only under DVC, and they cover the snapshots too.
    root = member.parent.parent
    checksum_file = root / f"data/members/{ensemble.resolve().name}.txt"
    snapshots = root / "snapshots" / member.name
    if not (checksum_file.is_file() and snapshots.is_dir()):
        return True  # there is nothing to compare with
    return checksum(*own_files(member), snapshots) in read_lines(checksum_file)
