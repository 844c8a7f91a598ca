"""Where a long job keeps its unfinished work: outside its outputs, which DVC deletes before it runs the job again."""

import os
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nmt.base import layout
from nmt.base.files import checksum, remove, stable_hash
from nmt.console.errors import NmtError

# An edit to these cannot change a result, so no stage depends on them and no save is lost to them.
PRESENTATION = ("nmt.console.entry", "nmt.console.errors", "nmt.console.progress")


def work_folder(name: str, inputs: Iterable[Path], *settings: object) -> Path:
    """Named after all that the job depends on: data, settings and code. So only the very same job is resumed."""
    modules = sorted(each for each in sys.modules if each.startswith("nmt.") and each not in PRESENTATION)
    code = (Path(str(sys.modules[module].__file__)) for module in modules)
    # DVC runs queued experiments in throwaway folders, and names the lasting one in DVC_ROOT.
    root = Path(os.environ.get("DVC_ROOT", "."))
    return root / layout.RESUME / f"{name}.{stable_hash(checksum(*inputs, *code), *settings):x}"


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Hold the job's lock. Saves of its other versions go at the start, and its own once it is done."""
    name = _job(folder)
    try:
        lock = FileLock(layout.RESUME / f"{name}.lock").acquire(timeout=0)
    except Timeout:
        raise NmtError(f"Another command is working on {name} in this folder. Wait for it, or stop it.") from None
    # Two queued experiments may need the very same run; the second waits.
    with lock, _lock_of(folder):
        _discard(each for each in folder.parent.iterdir() if _job(each) == name and each != folder)
        yield
        remove(folder)


def discard_all_but(names: Container[str]) -> None:
    """Remove the saves of jobs that params.yaml no longer has."""
    _discard(each for each in layout.RESUME.glob("*") if _job(each) not in names)


def _discard(paths: Iterable[Path]) -> None:
    for folder in list(filter(Path.is_dir, paths)):
        with suppress(Timeout), _lock_of(folder).acquire(timeout=0):  # unless a queued experiment is using it
            remove(folder)


def _job(folder: Path) -> str:
    return folder.name.partition(".")[0]


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"))
