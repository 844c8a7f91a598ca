"""Computes the checksums that plans hold, of data and of code.

Every stage checks its inputs, so a large file is read only once: its checksum is remembered under `.resume`, for as
long as the file keeps its size and its times.
"""

import hashlib
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from nmt.base import layout
from nmt.base.files import checksum_of_text, write_text

REMEMBERED = layout.RESUME / "checksums"
LARGE_BYTES = 2**22  # a smaller file is read again in a few milliseconds
SETTLED_SECONDS = 2  # some file systems have so coarse a clock that a second edit within this time would not show


def content_checksum(path: Path) -> str:
    """Returns the checksum of a file, or of the names and contents of the files in a folder.

    Hidden files and Python's caches do not count, as other programs leave them in any folder.
    """
    if not path.is_dir():
        return _file_checksum(path)
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    counted = (name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.split("/")))
    return checksum_of_text(ascii([(name, _file_checksum(path / name)) for name in counted]))


def code_checksum(*parts: str) -> str:
    """Returns the checksum of files and folders of the running code, which are named as in dvc.yaml: `nmt/search`."""
    paths = (layout.PACKAGE.parent / part for part in parts)
    return checksum_of_text(" ".join(checksum_on_first_use(path) for path in paths if path.exists()))


@cache
def checksum_on_first_use(code: Path) -> str:
    """Returns the checksum that code had when this process first asked, as a later edit does not change what runs."""
    return content_checksum(code)


def _file_checksum(path: Path) -> str:
    status = path.stat()
    if time.time() - status.st_ctime < SETTLED_SECONDS:
        return _read(path)
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return _remembered(path.absolute(), stamp, is_large=status.st_size >= LARGE_BYTES)


@cache
def _remembered(path: Path, stamp: str, is_large: bool) -> str:
    """Returns a file's checksum, which holds while it has this stamp. A large file's is noted for later commands."""
    if not is_large:
        return _read(path)
    note = REMEMBERED / checksum_of_text(path.as_uri())
    with suppress(FileNotFoundError):
        noted_stamp, _, noted_checksum = note.read_text(encoding="utf-8").rpartition(" ")
        if noted_stamp == stamp:
            return noted_checksum
    checksum = _read(path)
    with suppress(OSError):  # the folder may be read-only, or a job on another node may be writing the same note
        write_text(note, f"{stamp} {checksum}")
    return checksum


def _read(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
