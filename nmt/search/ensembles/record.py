"""An ensemble folder's ensemble.json, and the members that it names. docs/developers/model-format.md describes it."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from nmt.base.files import checksum, read_lines
from nmt.base.records import Record
from nmt.console.errors import NmtError
from nmt.search.ensembles.settings import Method

RECORD_FILE = "ensemble.json"


class EnsembleRecord(Record):
    format_version: Literal[1, 2] = 1
    method: Method
    members: list[str]
    weights: list[float]
    last: int | None
    # The members, inside this folder; in format 1, inside the experiment's. An average needs none.
    folders: list[str] = Field(default_factory=list)
    checksums: dict[str, str] = Field(default_factory=dict)  # of those folders


def own_files(model: Path) -> list[Path]:
    """Not those of its further seeds, nor what a file manager hides there."""
    return sorted(path for path in model.iterdir() if path.is_file() and not path.name.startswith("."))


def read_interpolation(folder: Path) -> EnsembleRecord | None:
    """None for anything else. An average's folder is an ordinary model's."""
    if not (path := folder / RECORD_FILE).is_file():
        return None
    try:
        record = EnsembleRecord.read(path)
    except NmtError:
        raise NmtError(f"{path} is damaged, or in a newer format. Copy the folder again, or upgrade nmt.") from None
    return None if record.method == "average" else record


def member_folders(folder: Path, record: EnsembleRecord) -> list[Path]:
    """Each as it was when the ensemble was made."""
    root = folder.resolve().parent.parent if record.format_version == 1 else folder
    places = record.folders or [f"models/{name}" for name in record.members]
    for place in places:
        if not (member := root / place).is_dir():
            raise NmtError(f"The member {member} of {folder} is missing. Restore it, or build the ensemble again.")
        if not _unchanged(member, record.checksums.get(place), folder):
            raise NmtError(f"The member {member} of {folder} has changed. Restore it, or build the ensemble again.")
    return [root / place for place in places]


def _unchanged(member: Path, recorded: str | None, ensemble: Path) -> bool:
    if recorded:  # in format 1, it also covers the further seeds that the member had
        return recorded == checksum(*own_files(member)) or recorded == checksum(member)
    # Version 0.1 kept its checksums apart, only under DVC, and they cover the snapshots too.
    root = member.parent.parent
    listed, snapshots = root / f"data/members/{ensemble.resolve().name}.txt", root / "snapshots" / member.name
    return not (listed.is_file() and snapshots.is_dir()) or checksum(*own_files(member), snapshots) in read_lines(
        listed
    )
