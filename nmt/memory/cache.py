"""Indexes that are built once, and kept in the user's cache."""

import shutil
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from nmt.base import text
from nmt.base.cache import cache_folder
from nmt.base.files import atomic_folder, checksum, stable_hash
from nmt.base.text import Languages, Pair
from nmt.memory import index
from nmt.memory.index import Memory


def cached_memory(place: Path, languages: Languages, content: object, pairs: Callable[[], Iterable[Pair]]) -> Memory:
    """The index of the pairs at `place`. It replaces the one before it when `content`, their checksum, is new."""
    home = cache_folder() / "memories" / f"{stable_hash(place.resolve(), languages):016x}"
    code = checksum(Path(index.__file__), Path(text.__file__)), version("tantivy")
    folder = home / f"{stable_hash(content, code):016x}"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        if not folder.exists():
            for outdated in filter(Path.is_dir, home.iterdir()):
                shutil.rmtree(outdated, ignore_errors=True)
            with atomic_folder(folder) as scratch:
                Memory.of(pairs(), scratch)
        return Memory.at(folder)
