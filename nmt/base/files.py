"""Reading lines of text, and writing files so that a reader sees all of one or none of it."""

import glob
import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

import psutil
import webencodings

from nmt.console.errors import NmtError

MAX_LINE_CHARACTERS = 1_000_000
HEAD_CHUNKS = 100  # in which a file shows how its lines end
_LONE_CR = re.compile(r"\r(?=[^\r\n]|\Z)")


def decode(
    stream: IO[bytes], name: str, encoding: str | webencodings.Encoding = "utf-8", advice: str = "Save it as UTF-8."
) -> Iterator[str]:
    """The text of a stream, in chunks as they arrive. A byte-order mark overrules `encoding`."""
    chunks = iter(partial(stream.readline, 1 << 16), b"")
    try:
        yield from webencodings.iter_decode(chunks, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise NmtError(f"{name} is not valid {error.encoding} text. {advice}") from None


def split_lines(chunks: Iterable[str], name: str, limit: float = MAX_LINE_CHARACTERS) -> Iterator[str]:
    """Lines without their LF. Nothing else ends a line: not CR, U+0085 or U+2028."""
    pending, count = "", 0
    for chunk in chunks:
        lines = (pending + chunk).split("\n")
        if len(lines[0]) > limit:
            raise NmtError(f"{name}, line {count + 1}: longer than the limit of {limit:,} characters.")
        pending = lines.pop()
        count += len(lines)
        yield from lines
    if pending:
        yield pending


def file_lines(chunks: Iterator[str], name: str) -> Iterator[str]:
    """Splits a file's text into lines. They end in LF, and also in CR if most do, as in Excel's Macintosh formats.

    Elsewhere a CR is a stray character inside a sentence, and splitting there would shift all later lines.
    """
    head = list(islice(chunks, HEAD_CHUNKS))
    start, chunks = "".join(head), chain(head, chunks)
    if len(_LONE_CR.findall(start)) > start.count("\n"):
        chunks = map(io.IncrementalNewlineDecoder(None, translate=True).decode, chunks)
    yield from split_lines(chunks, name)


def read_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as stream:
        yield from file_lines(decode(stream, str(path)), str(path))


def aligned(
    left: Iterable[str], right: Iterable[str], left_name: object, right_name: object
) -> Iterator[tuple[str, str]]:
    """Pair two files' lines, refusing files of unequal length. Blank lines at the end of one do not count."""
    rows = zip_longest(left, right)
    for count, (one, other) in enumerate(rows):
        if one is None or other is None:
            longer, any_text = count, False
            for row in chain([(one, other)], rows):
                longer, any_text = longer + 1, any_text or bool((row[0] or row[1] or "").strip())
            if not any_text:
                return
            lefts, rights = (count, longer) if one is None else (longer, count)
            raise NmtError(
                f"{left_name} has {lefts} lines but {right_name} has {rights} lines; "
                "they must be line-aligned, and a stray CR does not end a line."
            )
        yield one, other


def read_pairs(left: Path, right: Path) -> Iterator[tuple[str, str]]:
    return aligned(read_lines(left), read_lines(right), left, right)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    for left in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):  # by a process that was killed
        owner = left.name.removeprefix(f".{path.name}.").split(".")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            remove(left)
    try:
        yield scratch
        for written in scratch.rglob("*") if scratch.is_dir() else [scratch]:
            if written.is_file():
                with written.open("rb+") as stream:
                    os.fsync(stream.fileno())
        if scratch.is_dir() and path.exists():
            # A folder cannot be renamed over another, so the old one steps aside first.
            path.replace(old := scratch.with_suffix(".old.partial"))
            scratch.replace(path)
            remove(old)
        else:
            scratch.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file by itself
        raise
    finally:
        remove(scratch)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    with atomic(path) as scratch:
        scratch.mkdir()
        yield scratch


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def checksum(*paths: Path) -> str:
    """SHA-256 over the content of files and folders, wherever they lie."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and file.suffix not in (".pyc", ".partial"):
                with file.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def checksum_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def stable_hash(*parts: object) -> int:
    """A 63-bit hash that, unlike `hash`, is the same in every process."""
    return int.from_bytes(hashlib.blake2b("\n".join(map(str, parts)).encode(), digest_size=8).digest()) >> 1
