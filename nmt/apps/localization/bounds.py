"""Says where `nmt localize --project` may write: inside the project, and not in what git ignores.

The project may be a stranger's, and git runs programs that a repository's settings name. So git is never started here.
dulwich reads its files instead.
"""

import os
from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig
from dulwich.ignore import IgnoreFilter, IgnoreFilterManager, default_user_ignore_filter_path
from dulwich.index import Index


class Bounds:
    """Tells which paths of a project may be written. It judges each path by where its links lead."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._checkouts: dict[Path, _Checkout] = {}
        top = next(filter(_git_folder, (self._root, *self._root.parents)), self._root)
        # The user named this folder, so a repository that ignores all of it has no say inside it.
        is_apart = top != self._root and self._checkout(top).ignores(self._root)
        self._top = self._root if is_apart else top

    def contains(self, path: Path) -> bool:
        """Tells whether the path lies inside the project, and outside git's own folder."""
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self._root) and ".git" not in real.relative_to(self._root).parts

    def is_ignored(self, path: Path) -> bool:
        """Tells whether git ignores this path of the project, or a repository inside the project that holds it."""
        real = Path(os.path.realpath(path))
        inner = [folder for folder in real.parents if self._top in folder.parents and _git_folder(folder)]
        tops = [self._top, *reversed(inner)]
        return any(self._checkout(top).ignores(part) for top, part in zip(tops, [*tops[1:], real], strict=True))

    def _checkout(self, top: Path) -> "_Checkout":
        if top not in self._checkouts:
            self._checkouts[top] = _Checkout(top)
        return self._checkouts[top]


class _Checkout:
    """Holds the rules of one repository. Without a repository, as in an unpacked archive, `.gitignore` still counts."""

    def __init__(self, top: Path) -> None:
        self._top, self._git = top, _git_folder(top)
        filters, ignore_case = [], False
        if self._git:
            shared = self._git  # a work tree that was added shares most files with the first
            pointer = self._git / "commondir"
            if pointer.is_file():
                shared = self._git / os.fsdecode(pointer.read_bytes()).strip()
            settings = StackedConfig.default()
            with suppress(OSError, ValueError):
                settings.backends.insert(0, ConfigFile.from_path(shared / "config"))
                ignore_case = settings.get_boolean(b"core", b"ignorecase", False)
            files = top / os.path.expanduser(default_user_ignore_filter_path(settings)), shared / "info/exclude"  # noqa: PTH111
            filters = [IgnoreFilter.from_path(file, ignore_case) for file in files if file.is_file()]
        self._rules = IgnoreFilterManager(str(top), filters, ignore_case)

    def ignores(self, path: Path) -> bool:
        """Tells whether a rule names the file or folder. As in git, no rule counts against what is tracked."""
        name = path.relative_to(self._top).as_posix()
        return bool(self._rules.is_ignored(name)) and name not in self._tracked

    @cached_property
    def _tracked(self) -> Container[str]:
        """Returns the tracked files, and the folders that hold any.

        dulwich cannot read every index, such as a split one. The rules then count for all files, so less is written.
        """
        files = []
        with suppress(Exception):  # its errors have no common class
            files = [Path(os.fsdecode(name)) for name in Index(self._git / "index")] if self._git else []
        return {place.as_posix() for file in files for place in (file, *file.parents)}


def _git_folder(top: Path) -> Path | None:
    """Returns where a repository that starts here keeps its files. A submodule's `.git` is a file that names that."""
    folder = top / ".git"
    if os.path.isfile(folder):  # noqa: PTH113 - Path raises where it may not look
        folder = top / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
    return folder if os.path.isfile(folder / "HEAD") else None  # noqa: PTH113
