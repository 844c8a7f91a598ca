"""Lists the formats of catalogues by file ending. To add one, implement `Catalogue` and enter it in `FORMATS`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nmt.apps.localization.catalogue import Catalogue, FillJob
from nmt.apps.localization.json import catalogue as json
from nmt.apps.localization.json.origins import side_file
from nmt.apps.localization.po import catalogue as po
from nmt.apps.localization.storage import check_writable
from nmt.apps.localization.xliff import catalogue as xliff
from nmt.console.errors import NmtError


class Format(NamedTuple):
    """The two functions that a format of catalogue provides."""

    read: Callable[[FillJob], Catalogue]
    declared_languages: Callable[[Path], list[str]]  # a quick look, for choosing among many files


PO = Format(po.PoCatalogue, po.declared_languages)
XLIFF = Format(xliff.XliffCatalogue, xliff.declared_languages)
JSON = Format(json.JsonCatalogue, json.declared_languages)
FORMATS = {".po": PO, ".pot": PO, ".xlf": XLIFF, ".xliff": XLIFF, ".json": JSON, ".arb": JSON}


def check_paths(source: Path, output: Path) -> None:
    """Raises an error if the input cannot be read or the output cannot be written. It needs no model."""
    if (kind := FORMATS.get(source.suffix.lower())) is None:
        raise NmtError(f"{source} must end in {', '.join(FORMATS)}. For plain text, use nmt translate.")
    if FORMATS.get(output.suffix.lower(), kind) is not kind:
        raise NmtError(f"{output} must have the format of {source}; nmt localize does not convert.")
    if not source.is_file():
        raise NmtError(f"There is no file {source}.")
    check_writable(output)
    if kind is JSON:
        check_writable(side_file(output))
