"""The formats of catalogues, by the endings of their files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nmt.apps.localization.catalogue import Catalogue, Job
from nmt.apps.localization.json import catalogue as json
from nmt.apps.localization.json.origins import side_file
from nmt.apps.localization.po import catalogue as po
from nmt.apps.localization.storage import check_writable
from nmt.apps.localization.xliff import catalogue as xliff
from nmt.console.errors import NmtError


class Format(NamedTuple):
    read: Callable[[Job], Catalogue]
    declared_languages: Callable[[Path], list[str]]  # a quick look, for choosing among many files


PO = Format(po.PoCatalogue, po.declared_languages)
XLIFF = Format(xliff.XliffCatalogue, xliff.declared_languages)
JSON = Format(json.JsonCatalogue, json.declared_languages)
FORMATS = {".po": PO, ".pot": PO, ".xlf": XLIFF, ".xliff": XLIFF, ".json": JSON, ".arb": JSON}


def check_paths(source: Path, output: Path) -> None:
    """What can be known without a model."""
    if (kind := FORMATS.get(source.suffix.lower())) is None:
        raise NmtError(f"{source} must end in {', '.join(FORMATS)}. For plain text, use nmt translate.")
    if FORMATS.get(output.suffix.lower(), kind) is not kind:
        raise NmtError(f"{output} must have the format of {source}; nmt localize does not convert.")
    if not source.is_file():
        raise NmtError(f"There is no file {source}.")
    for path in [output, side_file(output)] if kind is JSON else [output]:
        check_writable(path)
