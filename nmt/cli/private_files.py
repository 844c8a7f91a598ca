"""Moving the user's text and weights from git to DVC, for a folder of a version that let git have them.

Git overwrites an ignored file when a commit that has it is checked out, and deletes it on the way back. So whatever
an earlier commit holds and git now ignores must have a copy in DVC's cache.
"""

import os
from contextlib import chdir
from pathlib import Path, PurePosixPath
from textwrap import shorten

from nmt.cli.repository import commit_only, git
from nmt.cli.template import recipe_files
from nmt.console.errors import NmtError
from nmt.console.progress import say

USERS_FOLDERS = ("data", "outside", "pretrained")


def untrack_private_files(folder: Path, gitignore: bytes) -> None:
    """Takes what is now ignored out of git's index. Git would go on staging it, and DVC refuses to keep it."""
    rules = [f"--exclude={line}" for line in gitignore.decode().splitlines() if line and line[0] != "#"]
    tracked = _listed(folder, "ls-files", "-z", "--cached", "--ignored", *rules)
    made_up = {name for name, content in recipe_files("smoke").items() if _holds(folder / name, content)}
    if private := sorted(tracked - made_up):
        commit_only(folder, "Keep text and weights out of git", changed=[".gitignore"], untracked=private)
        say(
            f"Took these out of git's index, in a commit of its own, as git is to keep no text or weights: "
            f"{_some_of(private)}. Your files stay, as do their copies in earlier commits."
        )


def give_to_dvc(folder: Path) -> None:
    """Runs `dvc add` on the ignored files that an earlier commit holds, and commits the small files that it writes."""
    ignored = _listed(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *USERS_FOLDERS)
    once_tracked = _listed(folder, "log", "-z", "--all", "--format=", "--name-only", "--", *USERS_FOLDERS)
    if not (at_risk := ignored & once_tracked):
        return

    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with chdir(folder), Repo() as repo:
            kept = [PurePosixPath(Path(os.path.relpath(out.fs_path)).as_posix()) for out in repo.index.outs]
            tracked = list(map(PurePosixPath, _listed(Path(), "ls-files", "-z", "--", *USERS_FOLDERS)))
            targets = _targets(list(map(PurePosixPath, at_risk)), kept, tracked)
            repo.scm_context.quiet = True  # it would advise the `git add` that follows here
            repo.add(targets)
    except DvcException as error:
        raise NmtError(f"DVC could not take in your files: {error}. Mend that, and run `nmt upgrade` again.") from None
    if not targets:
        return
    ignore_files = {PurePosixPath(target).with_name(".gitignore").as_posix() for target in targets}
    written = [f"{target}.dvc" for target in targets] + [name for name in ignore_files if (folder / name).exists()]
    commit_only(folder, "Keep text and weights with DVC", changed=written, untracked=[])
    say(
        f"DVC now keeps {_some_of(targets)}; `dvc push` shares them. Checking out an earlier commit overwrites them, "
        "and `dvc checkout` brings them back as they were at their last `dvc add`. So run that after each edit."
    )


def _targets(files: list[PurePosixPath], kept: list[PurePosixPath], tracked: list[PurePosixPath]) -> list[str]:
    """Returns, for the files that DVC does not keep, the largest folders of which neither git nor DVC has a part."""
    shared = {parent for path in (*kept, *tracked) for parent in path.parents} | set(map(PurePosixPath, USERS_FOLDERS))
    return sorted(
        {
            next(place for place in (*reversed(file.parents[:-1]), file) if place not in shared).as_posix()
            for file in files
            if not any(map(file.is_relative_to, kept))
        }
    )


def _listed(folder: Path, *arguments: str) -> set[str]:
    return set(git(folder, *arguments, check=False).split("\0")) - {""}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _some_of(names: list[str]) -> str:
    return shorten(", ".join(names), 1000, placeholder=" and more, which `git log --stat` lists")
