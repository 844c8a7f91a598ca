"""Reads lines of text, writes files safely, and computes checksums.

Every write is atomic: a reader sees the whole new file or the whole old one, even if the writer is killed.
"""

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
CHUNK_BYTES = 2**16  # the most that is read at once
HEAD_CHUNKS = 100  # that are read to tell how a file's lines end
_LONE_CR = re.compile(r"\r(?=[^\r\n]|\Z)")


def decode(
    stream: IO[bytes], name: str, encoding: str | webencodings.Encoding = "utf-8", advice: str = "Save it as UTF-8."
) -> Iterator[str]:
    """Yields the text of a stream, in chunks as they arrive. A byte-order mark overrules `encoding`."""
    chunks = iter(partial(stream.readline, CHUNK_BYTES), b"")
    try:
        yield from webencodings.iter_decode(chunks, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise NmtError(f"{name} is not valid {error.encoding} text. {advice}") from None


def split_lines(chunks: Iterable[str], name: str, limit: float = MAX_LINE_CHARACTERS) -> Iterator[str]:
    """Yields the lines of a text that comes in chunks. Only LF ends a line, and CR, U+0085 and U+2028 do not."""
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
    """Yields the lines of a UTF-8 file, without their LF."""
    with path.open("rb") as stream:
        yield from file_lines(decode(stream, str(path)), str(path))


def aligned(
    left: Iterable[str], right: Iterable[str], left_name: object, right_name: object
) -> Iterator[tuple[str, str]]:
    """Yields two files' lines in pairs, and refuses files of unequal length. Blank lines at the end do not count."""
    rows = zip_longest(left, right)
    for paired, (left_line, right_line) in enumerate(rows):
        if left_line is not None and right_line is not None:
            yield left_line, right_line
            continue
        # One file has ended, so the rest of the other is counted.
        longer, has_text = paired, False
        for row in chain([(left_line, right_line)], rows):
            longer += 1
            has_text = has_text or bool((row[0] or row[1] or "").strip())
        if not has_text:
            return
        left_count, right_count = (paired, longer) if left_line is None else (longer, paired)
        raise NmtError(
            f"{left_name} has {left_count} lines but {right_name} has {right_count} lines; "
            "they must be line-aligned, and a stray CR does not end a line."
        )


def read_pairs(left: Path, right: Path) -> Iterator[tuple[str, str]]:
    """Yields the lines of two line-aligned files in pairs."""
    return aligned(read_lines(left), read_lines(right), left, right)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def remove(path: Path) -> None:
    """Deletes a file or a whole folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path, for a file or a folder, that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    _remove_abandoned_scratch(path)
    try:
        yield scratch
        for written in scratch.rglob("*") if scratch.is_dir() else [scratch]:
            if written.is_file():
                with written.open("rb+") as stream:
                    os.fsync(stream.fileno())
        if scratch.is_dir() and path.exists():
            # A folder cannot be renamed over another, so the old one steps aside first.
            old = scratch.with_suffix(".old.partial")
            path.replace(old)
            scratch.replace(path)
            remove(old)
        else:
            scratch.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file by itself
        raise
    finally:
        remove(scratch)


def _remove_abandoned_scratch(path: Path) -> None:
    """Deletes what processes that were killed while they wrote `path` have left behind."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        process_id = leftover.name.removeprefix(f".{path.name}.").split(".")[0]
        if process_id.isdecimal() and not psutil.pid_exists(int(process_id)):
            remove(leftover)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder to fill, which replaces `path` if the block succeeds."""
    with atomic(path) as scratch:
        scratch.mkdir()
        yield scratch


@contextmanager
def atomic_entries(folder: Path, last: str) -> Iterator[Path]:
    """Yields an empty folder to fill. If the block succeeds, its entries replace those of the same names in `folder`.

    Only renaming is left by then. The entry `last` is away meanwhile, so whoever finds it finds all the others new.
    """
    scratch = folder / f".new.{os.getpid()}.partial"
    _remove_abandoned_scratch(folder / "new")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        remove(folder / last)
        for entry in sorted(scratch.iterdir(), key=lambda entry: entry.name == last):
            remove(folder / entry.name)
            entry.replace(folder / entry.name)
    except OSError as error:
        error.filename = str(error.filename or folder).replace(str(scratch), str(folder))
        raise
    finally:
        remove(scratch)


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
    """Returns one SHA-256 checksum of the content of files and folders. It does not depend on where they lie."""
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
    """Returns a hash that, unlike `hash`, is the same in every process. It has 63 bits, to fit a signed integer."""
    digest = hashlib.blake2b("\n".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest) // 2
