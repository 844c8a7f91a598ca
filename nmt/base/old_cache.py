"""Rescues what nmt 0.3 kept in the cache, which the user may delete at any time."""

import shutil
import sqlite3
import warnings
from contextlib import closing, suppress
from pathlib import Path

from nmt.base.cache import cache_folder, data_folder


def move_to_data_folder() -> None:
    """Moves language models' paid replies, and the marks of the servers that the user agreed to, to the data folder."""
    cache, data = cache_folder(), data_folder()
    for old in [*cache.glob("replies/*.sqlite"), *cache.glob("endpoints/[!.]*")]:
        new = data / old.relative_to(cache)
        if old.is_symlink() or (new.exists() and (old.suffix != ".sqlite" or old.resolve() == new.resolve())):
            continue
        try:
            new.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if old.suffix == ".sqlite":
                _move_replies(old, new)
            else:
                shutil.copyfile(old, new)
        except (OSError, sqlite3.Error) as error:
            warnings.warn(f"{old} cannot be moved to {new.parent}, so do not delete it: {error}.", stacklevel=1)


def _move_replies(old: Path, new: Path) -> None:
    """Adds the old file's replies to the new one, and only then deletes it. Two commands may do this at once."""
    from filelock import FileLock  # every command comes by this module, and hardly any needs the lock

    with FileLock(new.with_name("moving.lock")):
        if old.is_symlink() or not old.exists():
            return
        with closing(sqlite3.connect(new, timeout=60, isolation_level=None)) as database:
            database.execute("ATTACH ? AS old", [str(old)])
            for schema in ("main", "old"):
                database.execute(f"CREATE TABLE IF NOT EXISTS {schema}.replies (request TEXT PRIMARY KEY, reply TEXT)")
            database.execute("INSERT OR IGNORE INTO main.replies SELECT * FROM old.replies")
        old.unlink()
        # An experiment folder that is not yet upgraded still looks in the cache, and must not pay again.
        with suppress(OSError):  # Windows lets few users make links
            old.symlink_to(new.resolve())
