"""Keeps the work of jobs under `.resume`, by the key of their plan, so that no job is done twice.

DVC deletes a stage's outputs before it runs the stage. The store outlasts that, and a run by hand, a trial of
`nmt tune`, a queued experiment and `dvc repro` all share it. A job uses it like this:

    with store.working_on(plan) as work:  # `work` is for checkpoints, and is still there after an interruption
        if not store.finished(plan):
            with store.keeping(plan) as result:
                ...  # write the result's files into this folder

A stage then copies from `store.finished(plan)` to its outputs, and calls `trim`. It never links, as an edit of the
output would then reach the store. Anything here may be deleted while nothing runs; that only costs time.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nmt.base import layout
from nmt.base.checksums import content_checksum
from nmt.base.files import atomic_folder, remove, write_text
from nmt.base.plans import Plan, files_below
from nmt.console.errors import NmtError
from nmt.console.progress import say

LIMIT_VARIABLE, USUAL_GIGABYTES = "NMT_RESUME_GB", 5
SPARED_SECONDS = 3600  # what was used this recently is never dropped, as a command beside this one may be reading it
UNFINISHED_SECONDS = 30 * 86_400  # how long a stopped job may wait to go on, however large its checkpoint is
SEAL = ".checksum"  # in a finished job's folder: the checksum of its other files


def finished(plan: Plan) -> Path | None:
    """Returns the folder with the result of a job, or None if the store does not have it whole. Do not change it."""
    folder = _folder("finished") / plan.key
    with suppress(FileNotFoundError):
        os.utime(folder)  # which marks it as recently used
        if (folder / SEAL).read_bytes() == content_checksum(folder).encode():
            return folder
    return None


@contextmanager
def keeping(plan: Plan) -> Iterator[Path]:
    """Yields an empty folder to fill with a job's result, which the store keeps if the block succeeds."""
    with _lock(f"{plan.key}.keeping"), atomic_folder(_folder("finished") / plan.key) as folder:
        yield folder
        write_text(folder / SEAL, content_checksum(folder))


def forget(plan: Plan) -> None:
    """Drops a job's result, which nothing will ask for again."""
    remove(_folder("finished") / plan.key)


def work_folder(plan: Plan) -> Path:
    """Returns the folder for a job's unfinished work."""
    return _folder("unfinished") / plan.key


@contextmanager
def working_on(plan: Plan, quietly: bool = False) -> Iterator[Path]:
    """Yields the folder for a job's unfinished work, and deletes it once the block succeeds.

    If another process is doing the same job, this waits for it, and says so unless it is to work `quietly`. So look for
    the result inside the block.
    """
    lock = _lock(plan.key)
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        if not quietly:
            say("Waiting for another command, which is doing the same work.")
        held = lock.acquire()
    with held:
        # The result would be kept under the key of files that it was not made from.
        if reason := plan.changed_input() or plan.changed_code():
            raise NmtError(f"While a job waited, {reason}. Start the command again.")
        work = work_folder(plan)
        work.mkdir(parents=True, exist_ok=True)
        os.utime(work)
        yield work
        remove(work)


def trim() -> None:
    """Drops abandoned work, and the results that were used least recently until the rest are within the limit of size.

    Unfinished work does not count towards that limit: no other copy of it exists, and one checkpoint may exceed it.
    """
    for folder in _folder("unfinished").glob("*"):
        with suppress(FileNotFoundError):  # its job has just finished
            if time.time() - folder.stat().st_mtime > UNFINISHED_SECONDS:
                _drop_unless_in_use(folder)
    entries = []
    for folder in _folder("finished").glob("*"):
        with suppress(FileNotFoundError):  # another command has just moved or dropped it
            size = sum(file.stat().st_size for file in files_below(folder))
            entries.append((folder.stat().st_mtime, size, folder))
    excess = sum(size for _, size, _ in entries) - _limit_in_bytes()
    for last_used, size, folder in sorted(entries):
        if excess <= 0 or time.time() - last_used < SPARED_SECONDS:
            return
        _drop_unless_in_use(folder)
        excess -= size


def _drop_unless_in_use(folder: Path) -> None:
    with suppress(Timeout), _lock(folder.name).acquire(timeout=0):
        remove(folder)


def _limit_in_bytes() -> float:
    gigabytes = os.environ.get(LIMIT_VARIABLE) or USUAL_GIGABYTES
    try:
        return float(gigabytes) * 1e9
    except ValueError:
        raise NmtError(f"{LIMIT_VARIABLE} must be a number of gigabytes, not {gigabytes!r}.") from None


def _folder(name: str) -> Path:
    return layout.lasting_folder() / layout.RESUME / name


def _lock(key: str) -> FileLock:
    return FileLock(_folder("locks") / key)
