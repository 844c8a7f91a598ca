"""Says where `nmt localize --project` may write: inside the project, and not in what git ignores.

The project may be a stranger's, and git runs programs that a repository's settings name. So git is never started here.
dulwich reads its files instead.
"""

import os
from collections.abc import Container
from functools import cached_property
from pathlib import Path

from dulwich.ignore import IgnoreFilterManager
from dulwich.repo import Repo

from nmt.console.errors import NmtError


class Bounds:
    """Judges each path by where its links lead."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._checkouts: dict[Path, _Checkout] = {}
        top = next(filter(_is_checkout, (self._root, *self._root.parents)), self._root)
        # The user named this folder, so a repository that ignores all of it has no say inside it.
        is_apart = top != self._root and self._checkout(top).ignores(self._root)
        self._top = self._root if is_apart else top

    def contains(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self._root) and ".git" not in real.relative_to(self._root).parts

    def is_ignored(self, path: Path) -> bool:
        """Tells whether git ignores this path of the project, or a repository inside the project that holds it."""
        real = Path(os.path.realpath(path))
        inner = [folder for folder in real.parents if self._top in folder.parents and _is_checkout(folder)]
        tops = [self._top, *reversed(inner)]
        return any(self._checkout(top).ignores(part) for top, part in zip(tops, [*tops[1:], real], strict=True))

    def _checkout(self, top: Path) -> "_Checkout":
        return self._checkouts.get(top) or self._checkouts.setdefault(top, _Checkout(top))


class _Checkout:
    """Holds the rules of one repository. Without a repository, as in an unpacked archive, `.gitignore` still counts."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._rules = IgnoreFilterManager(str(top), [], ignorecase=False)
        if _is_checkout(top):
            try:
                with Repo(top) as repository:
                    self._rules = IgnoreFilterManager.from_repo(repository)
            except Exception as error:  # dulwich's errors have no common class
                raise self._unreadable(error) from None

    def ignores(self, path: Path) -> bool:
        """Tells whether a rule names the file or folder. As in git, no rule counts against what is tracked."""
        name = path.relative_to(self._top).as_posix()
        return bool(self._rules.is_ignored(name)) and name not in self._tracked

    @cached_property
    def _tracked(self) -> Container[str]:
        """Returns the tracked files, and the folders that hold any."""
        if not _is_checkout(self._top):
            return ()
        try:
            with Repo(self._top) as repository:
                files = [Path(os.fsdecode(name)) for name in repository.open_index()]
        except Exception as error:
            raise self._unreadable(error) from None
        return {place.as_posix() for file in files for place in (file, *file.parents)}

    def _unreadable(self, error: Exception) -> NmtError:
        return NmtError(
            f"The repository in {self._top} cannot be read ({error!r:.200}), so it is not known what git ignores. "
            "Nothing was written. Name each catalogue with --input and --output."
        )


def _is_checkout(folder: Path) -> bool:
    """Tells whether a repository starts here. A submodule has a file that names its `.git`, which a copy may lack."""
    mark = folder / ".git"
    if mark.is_file():
        mark = folder / os.fsdecode(mark.read_bytes()).removeprefix("gitdir:").strip()
    return os.path.isfile(mark / "HEAD")  # noqa: PTH113 - Path raises where it may not look
