"""Opens the files of a corpus as `Document`s, whether they are plain, gzipped or inside a zip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import webencodings

from nmt.base.files import decode, file_lines
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.encodings import HEAD_BYTES, stated_encoding

# Text packs to a tenth of its size or so; only an archive made to exhaust a disk comes near this.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 64 * 2**20
MAX_WHOLE_CHARACTERS = 50_000_000
DAMAGED_ARCHIVE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Document:
    """A text file that can be read any number of times, wherever it lies."""

    label: str  # how messages name it
    path: PurePosixPath  # below the corpus's folder, through any zip, without any .gz
    open: Opener
    encoding: webencodings.Encoding = webencodings.UTF8
    advice: str = " Save it as UTF-8."  # if it does not decode

    @property
    def is_notice(self) -> bool:
        """Whether it is a README or a licence, and so no part of the data."""
        return self.path.name.split(".")[0].upper() in ("README", "LICENSE")

    def head(self) -> str:
        """Returns the start of the text, to find what is declared there. Bytes that do not decode are replaced."""
        with self.open() as stream:
            start = stream.read(HEAD_BYTES)
        return str(webencodings.decode(start, stated_encoding(start) or self.encoding)[0])

    def as_declared(self) -> "Document":
        """Returns the same file, to be read in the encoding that it states, if it states one."""
        with self.open() as stream:
            encoding = stated_encoding(stream.read(HEAD_BYTES))
        if encoding is None:
            return self
        return replace(self, encoding=encoding, advice=" That is what it declares; mend that, or save it so.")

    def chunks(self) -> Iterator[str]:
        """Yields the text piece by piece, and refuses a file that is not text in the expected encoding."""
        with self.open() as stream:
            for chunk in decode(stream, self.label, self.encoding, self.advice.strip()):
                if "\0" in chunk:
                    raise NmtError(
                        f"{self.label} holds NUL characters, so it is not {self.encoding.name} text.{self.advice}"
                    )
                yield chunk

    def lines(self) -> Iterator[str]:
        return file_lines(self.chunks(), self.label)

    def whole(self) -> str:
        """Returns all of the text, for the formats that cannot be streamed."""
        text = io.StringIO(newline="")
        for chunk in self.chunks():
            text.write(chunk)
            if text.tell() > MAX_WHOLE_CHARACTERS:
                raise NmtError(
                    f"{self.label} is longer than the limit of {MAX_WHOLE_CHARACTERS:,} characters for its format."
                )
        return text.getvalue()


def is_hidden(path: PurePosixPath | Path) -> bool:
    """Tells whether a path is one of those that operating systems and editors leave beside a user's files."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def unpack(path: Path, name: str | None = None, label: str | None = None) -> list[Document]:
    """Returns the documents in a file: the file itself, what it gunzips to, or the members of a zip.

    `name` and `label` replace the path's own, as for a download.
    """
    whole = Document(label or str(path), PurePosixPath(name or path.name), lambda: path.open("rb"))
    documents = [whole]
    ending = whole.path.suffix.lower()
    if ending not in (".zip", ".gz"):
        return documents
    try:
        if ending == ".zip":
            # Its members share one index, as a wheel has thousands. The file closes with the last of them.
            archive = zipfile.ZipFile(path)
            documents = [
                Document(f"{whole.label}:{member}", whole.path / member, partial(archive.open, member))
                for member in sorted(archive.namelist())
                if not member.endswith("/") and not is_hidden(PurePosixPath(member))
            ]
        documents = [
            replace(document, path=document.path.with_suffix(""), open=partial(_gunzip, document.open))
            if document.path.suffix.lower() == ".gz"
            else document
            for document in documents
        ]
        check_expansion(whole.label, path.stat().st_size, (document.open for document in documents))
    except (*DAMAGED_ARCHIVE, RuntimeError) as error:  # zipfile raises the latter for an encrypted member
        raise NmtError(f"{whole.label} cannot be unpacked: {error}") from None
    return documents


def check_expansion(label: str, packed_size: int, members: Iterable[Opener]) -> None:
    """Refuses an archive that unpacks to far more than text would (a zip bomb).

    It counts the bytes themselves, as an archive's own figures can lie. That is far quicker than parsing them.
    """
    limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_size)
    unpacked_size = 0
    for member in members:
        with member() as stream:
            while block := stream.read(2**20):
                unpacked_size += len(block)
                if unpacked_size > limit:
                    raise NmtError(
                        f"{label} unpacks to more than the limit for its size, {limit // 2**20} MB. "
                        "If it is sound, unpack it yourself."
                    )


@contextmanager
def _gunzip(packed: Opener) -> Iterator[IO[bytes]]:
    with packed() as stream, gzip.open(stream) as unpacked:
        yield cast(IO[bytes], unpacked)
