"""Keeps the indexes of memories in the user's cache, so that each is built only once."""

import shutil
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from nmt.base.cache import cache_folder
from nmt.base.checksums import code_checksum
from nmt.base.files import atomic_folder, checksum, stable_hash
from nmt.base.text import Languages, Pair
from nmt.translation.memory.index import Memory, build_index

CHECKSUM_FILE = "checksum"  # in an index's folder


def cached_memory(place: Path, languages: Languages, content: object, pairs: Callable[[], Iterable[Pair]]) -> Memory:
    """Opens the index of the pairs at `place`, and first builds it if it is missing, damaged or outdated.

    `content` is anything that changes whenever the pairs do, such as their checksum.
    """
    home = cache_folder() / "memories" / f"{stable_hash(place.resolve(), languages):016x}"
    code = code_checksum("nmt/translation/memory/index.py", "nmt/base/text.py"), version("tantivy")
    folder = home / f"{stable_hash(content, code):016x}"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        if not _is_intact(folder):
            for outdated in filter(Path.is_dir, home.iterdir()):
                shutil.rmtree(outdated, ignore_errors=True)
            with atomic_folder(folder) as scratch:
                # Nothing may keep the index open, as Windows cannot rename a folder with open files.
                build_index(pairs(), scratch)
                (scratch / CHECKSUM_FILE).write_bytes(_checksum_of(scratch))
        return Memory.at(folder)


def _is_intact(folder: Path) -> bool:
    """Checks an index before tantivy reads it, as damaged bytes can make tantivy abort the whole process."""
    recorded = folder / CHECKSUM_FILE
    return recorded.is_file() and recorded.read_bytes() == _checksum_of(folder)


def _checksum_of(folder: Path) -> bytes:
    """Returns the checksum of an index's files, without the locks that tantivy makes while it reads."""
    files = [file for file in sorted(folder.iterdir()) if file.name != CHECKSUM_FILE and file.suffix != ".lock"]
    return checksum(*files).encode()
