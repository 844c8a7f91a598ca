"""Keeps a long job's unfinished work, so that it can go on after an interruption.

The work is saved in `.resume`, and not among the job's outputs, which DVC deletes before it runs the job again.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nmt.base import layout
from nmt.base.files import checksum, remove, stable_hash
from nmt.base.plans import Plan
from nmt.console.errors import NmtError
from nmt.console.progress import say


def lasting_folder() -> Path:
    """Returns the experiment's own folder.

    That is not the working directory in a queued experiment, which DVC runs in a throwaway copy.
    """
    return Path(os.environ.get("DVC_ROOT", "."))


def work_folder(name: str, plan: Plan, code: Iterable[str]) -> Path:
    """Returns the folder for a job's unfinished work.

    Its name holds a hash of the plan and of the folders of `nmt` in `code`, so only the very same job is resumed.
    """
    job = stable_hash(plan.model_dump_json(), checksum(*(layout.PACKAGE / folder for folder in code)))
    return lasting_folder() / layout.RESUME / f"{name}.{job:x}"


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Locks a job while the block runs, and deletes its saved work once the block succeeds.

    Work that was saved for the same name with other settings, data or code is deleted too.
    """
    name = folder.stem
    try:
        lock = FileLock(layout.RESUME / f"{name}.lock").acquire(timeout=0)
    except Timeout:
        raise NmtError(f"Another command is working on {name} in this folder. Wait for it, or stop it.") from None
    # Two queued experiments may need the very same run; the second waits.
    with lock, _lock_of(folder):
        others = [path for path in folder.parent.glob(f"{name}.*") if path.is_dir() and path != folder]
        for other in others:
            say(f"{name}: {other} was saved with other settings, data or code. It is kept until this run ends.")
        yield
        remove(folder)
        for other in others:
            with suppress(Timeout), _lock_of(other).acquire(timeout=0):  # unless a queued experiment is using it
                remove(other)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"))
