"""The text files in a path: the file itself, what it gunzips to, or a zip's members."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from nmt.base.errors import NmtError
from nmt.base.files import decode, split_lines

# Text packs to a tenth of its size or so; only an archive made to exhaust a disk comes near this.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 64 << 20
DAMAGED_ARCHIVE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Document:
    label: str  # how messages name it
    path: PurePosixPath  # through any zip, without any .gz
    open: Opener
    encoding: str

    def chunks(self) -> Iterator[str]:
        advice = "Set corpus.encoding to the file's encoding, such as windows-1252 or utf-16le."
        with self.open() as stream:
            for chunk in decode(stream, self.label, self.encoding, advice):
                if "\0" in chunk:
                    raise NmtError(f"{self.label} holds NUL characters, so it is not {self.encoding} text. {advice}")
                yield chunk

    def lines(self) -> Iterator[str]:
        return split_lines(self.chunks(), self.label)


def is_hidden(path: PurePosixPath | Path) -> bool:
    """What operating systems and editors leave beside a user's files."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def unpack(path: Path, encoding: str) -> list[Document]:
    documents = [Document(str(path), PurePosixPath(path.as_posix()), lambda: path.open("rb"), encoding)]
    if path.suffix.lower() not in (".zip", ".gz"):
        return documents
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [
                    name
                    for name in sorted(archive.namelist())
                    if not name.endswith("/") and not is_hidden(PurePosixPath(name))
                ]
            documents = [
                Document(f"{path}:{name}", documents[0].path / name, partial(_member, path, name), encoding)
                for name in names
            ]
        documents = [
            replace(each, path=each.path.with_suffix(""), open=partial(_gunzip, each.open))
            if each.path.suffix.lower() == ".gz"
            else each
            for each in documents
        ]
        _check_expansion(path, documents)
    except (*DAMAGED_ARCHIVE, RuntimeError) as error:  # zipfile's word for encryption and unknown methods
        raise NmtError(f"{path} cannot be unpacked: {error}") from None
    return documents


def _check_expansion(path: Path, documents: list[Document]) -> None:
    """Count the bytes themselves, since an archive's own figures can lie. This is far quicker than parsing them."""
    room = limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size)
    for document in documents:
        with document.open() as stream:
            while block := stream.read(1 << 20):
                if (room := room - len(block)) < 0:
                    raise NmtError(
                        f"{path} unpacks to more than the limit for its size, {limit >> 20} MB. "
                        "If it is sound, unpack it yourself."
                    )


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as stream:
        yield stream


@contextmanager
def _gunzip(packed: Opener) -> Iterator[IO[bytes]]:
    with packed() as stream, gzip.open(stream) as unpacked:
        yield cast(IO[bytes], unpacked)
