"""What a person wrote is never lost: a file is written only over what was read, and keeps its mode and links."""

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
class Stored:
    """A file as it was when it was read."""

    path: Path
    content: bytes | None  # None if there was none

    @classmethod
    def read(cls, path: Path) -> "Stored":
        return cls(path, path.read_bytes() if path.exists() else None)

    @cached_property
    def text(self) -> str:
        """The content, decoded as a corpus file is. A byte-order mark stays in it, so that it is written again."""
        try:
            return (self.content or b"").decode(self._read_as)
        except (UnicodeError, LookupError):
            raise NmtError(f"{self.path} is not valid {self._read_as} text. Save it as UTF-8.") from None

    @cached_property
    def encoding(self) -> str:
        """The encoding to write it in.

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
    """The mode is asked as well as the system, which lets root write anything."""
    real = Path(os.path.realpath(path))
    folder = next(each for each in real.parents if each.exists())
    if os.path.lexists(real) and not real.is_file():
        raise NmtError(f"{path} is {'a folder' if real.is_dir() else 'not an ordinary file'}; name a file.")
    for each in filter(Path.exists, (real, folder)):
        if not (each.stat().st_mode & stat.S_IWUSR and os.access(each, os.W_OK)):
            raise NmtError(f"{path} cannot be written, as {'it' if each is real else each} is read-only.")
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise NmtError(f"{path} cannot be written in {folder}: {error.strerror}.") from None


def save(contents: Mapping[Stored, bytes]) -> None:
    """All of the files or none. One whose content is the same is not touched."""
    changed = {file: content for file, content in contents.items() if content != file.content}
    for file in contents if changed else ():
        if Stored.read(file.path) != file:
            raise NmtError(f"{file.path} changed while it was being filled, so nothing was written. Run again.")
    for file in changed:
        check_writable(file.path)
    written, fellow = [], next((file.path for file in contents if file.content is not None), None)
    try:
        for file, content in changed.items():
            _write(file.path.resolve(), content, fellow)
            written.append(file)
    except BaseException:
        for file in written:
            _write(file.path.resolve(), file.content)
        raise


def _write(path: Path, content: bytes | None, fellow: Path | None = None) -> None:
    """A new file is as private as its `fellow`."""
    if content is None:
        path.unlink()
    elif path.exists() and path.stat().st_nlink > 1:
        _overwrite(path, content)
    else:
        try:
            _replace(path, content, fellow)
        except PermissionError:  # only root can make a file for another owner
            _overwrite(path, content)


def _replace(path: Path, content: bytes, fellow: Path | None) -> None:
    with atomic(path) as scratch:
        scratch.touch()
        if path.exists():
            old, new = path.stat(), scratch.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(scratch, old.st_uid, old.st_gid)
            shutil.copystat(path, scratch)
        elif fellow:
            scratch.chmod(fellow.stat().st_mode & 0o666 | stat.S_IWUSR)
        scratch.write_bytes(content)


def _overwrite(path: Path, content: bytes) -> None:
    """In the same blocks, so that a full disk still has room for the old content."""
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
