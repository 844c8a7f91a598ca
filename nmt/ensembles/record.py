"""An ensemble folder's ensemble.json."""

from nmt.base.records import Record
from nmt.ensembles.settings import Method

RECORD_FILE = "ensemble.json"


class EnsembleRecord(Record):
    method: Method
    members: list[str]
    weights: list[float]
    last: int | None
    folders: list[str]
    checksums: dict[str, str]  # of those folders, so that this file changes when a member does
