"""Reads and saves catalogues so that nothing a person wrote is lost.

A file is overwritten only if it has not changed since it was read, and it keeps its mode, its owner and its links.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nmt.base.files import atomic
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.encodings import HEAD_BYTES, declared_label, stated_encoding


@dataclass(frozen=True)
class StoredFile:
    """A file's path, with the bytes that it held when it was read."""

    path: Path
    content: bytes | None  # None if the file did not exist

    @classmethod
    def read(cls, path: Path) -> "StoredFile":
        return cls(path, path.read_bytes() if path.exists() else None)

    @cached_property
    def text(self) -> str:
        """Returns the content, decoded as a corpus file is. A byte-order mark stays, so that it is written again."""
        try:
            return (self.content or b"").decode(self._read_as)
        except (UnicodeError, LookupError):
            raise NmtError(f"{self.path} is not valid {self._read_as} text. Save it as UTF-8.") from None

    @cached_property
    def encoding(self) -> str:
        """Returns the encoding in which the file is to be written.

        Reading allows more than a file declares, such as UTF-8 in one that says ASCII. A file that keeps to its
        declaration must go on doing so, as gettext and XML parsers hold it to that.
        """
        content = self.content or b""
        declared = declared_label(content[:HEAD_BYTES]) or self._read_as
        with suppress(LookupError, ValueError):
            if self.text.encode(declared) == content:
                return declared
        return self._read_as

    @cached_property
    def _read_as(self) -> str:
        stated = stated_encoding((self.content or b"")[:HEAD_BYTES])
        return str(stated.codec_info.name) if stated else "utf-8"

    @property
    def is_blank(self) -> bool:
        return not self.text.removeprefix("\ufeff").strip()


def check_writable(path: Path) -> None:
    """Raises an error that names the cause if a file cannot be written at this path."""
    real = Path(os.path.realpath(path))
    folder = next(parent for parent in real.parents if parent.exists())
    if os.path.lexists(real) and not real.is_file():
        raise NmtError(f"{path} is {'a folder' if real.is_dir() else 'not an ordinary file'}; name a file.")
    for place in filter(Path.exists, (real, folder)):
        # The mode is checked too, as the system lets root write anything.
        if not (place.stat().st_mode & stat.S_IWUSR and os.access(place, os.W_OK)):
            raise NmtError(f"{path} cannot be written, as {'it' if place is real else place} is read-only.")
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise NmtError(f"{path} cannot be written in {folder}: {error.strerror}.") from None


def save(contents: Mapping[StoredFile, bytes]) -> None:
    """Writes the new content of all the files, or of none. A file whose content is the same is not touched."""
    changed = {file: content for file, content in contents.items() if content != file.content}
    if not changed:
        return
    for file in contents:
        if StoredFile.read(file.path) != file:
            raise NmtError(f"{file.path} changed while it was being filled, so nothing was written. Run again.")
    for file in changed:
        check_writable(file.path)
    written = []
    mode_from = next((file.path for file in contents if file.content is not None), None)
    try:
        for file, content in changed.items():
            _write(file.path.resolve(), content, mode_from)
            written.append(file)
    except BaseException:  # put back what was there
        for file in written:
            _write(file.path.resolve(), file.content)
        raise


def _write(path: Path, content: bytes | None, mode_from: Path | None = None) -> None:
    """Writes a file, or deletes it if `content` is None. A new file gets the permissions of `mode_from`."""
    if content is None:
        path.unlink()
    elif path.exists() and path.stat().st_nlink > 1:  # replacing it would part it from its hard links
        _overwrite(path, content)
    else:
        try:
            _replace(path, content, mode_from)
        except PermissionError:  # only root can make a file for another owner
            _overwrite(path, content)


def _replace(path: Path, content: bytes, mode_from: Path | None) -> None:
    """Writes a scratch file with the old one's owner and mode, and renames it into place in one step."""
    with atomic(path) as scratch:
        scratch.touch()
        if path.exists():
            old, new = path.stat(), scratch.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(scratch, old.st_uid, old.st_gid)
            shutil.copystat(path, scratch)
        elif mode_from:
            scratch.chmod(mode_from.stat().st_mode & 0o666 | stat.S_IWUSR)
        scratch.write_bytes(content)


def _overwrite(path: Path, content: bytes) -> None:
    """Writes into the file itself. It keeps its blocks, so even a full disk has room to restore the old content."""
    with path.open("rb+", buffering=0) as stream:

        def put(rest: bytes) -> None:
            stream.seek(0)
            while rest:
                rest = rest[stream.write(rest) :]
            stream.truncate()
            os.fsync(stream.fileno())

        old = stream.read()
        try:
            put(content)
        except BaseException:
            put(old)
            raise
