"""Moving the user's text and weights from git to DVC, in folders from the versions that let git track them.

Git overwrites an ignored file when a commit that has it is checked out, and deletes it on the way back. So whatever an
earlier commit holds and git now ignores must have a copy in DVC's cache.
"""

import os
from contextlib import chdir
from pathlib import Path, PurePosixPath
from textwrap import shorten

from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.pipeline.folders.repository import commit_only, git
from nmt.pipeline.folders.template import recipe_files

USERS_FOLDERS = ("data", "outside", "pretrained")


def untrack_private_files(folder: Path, gitignore: bytes) -> None:
    """Takes what is now ignored out of git's index. Git would go on staging it, and DVC refuses to keep it."""
    rules = [f"--exclude={line}" for line in gitignore.decode().splitlines() if line and line[0] != "#"]
    tracked = _git_paths(folder, "ls-files", "-z", "--cached", "--ignored", *rules)
    recipe_text = {name for name, content in recipe_files("smoke").items() if _has_content(folder / name, content)}
    if private := sorted(tracked - recipe_text):
        commit_only(folder, "Keep text and weights out of git", changed=[".gitignore"], untracked=private)
        say(
            f"Took these out of git's index, in a commit of its own, as git is to keep no text or weights: "
            f"{_abridged(private)}. Your files stay, as do their copies in earlier commits."
        )


def give_to_dvc(folder: Path) -> None:
    """Runs `dvc add` on the ignored files that an earlier commit holds, and commits the small files that it writes."""
    ignored = _git_paths(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *USERS_FOLDERS)
    once_tracked = _git_paths(folder, "log", "-z", "--all", "--format=", "--name-only", "--", *USERS_FOLDERS)
    at_risk = ignored & once_tracked
    if not at_risk:
        return

    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with chdir(folder), Repo() as repo:
            kept_by_dvc = [PurePosixPath(Path(os.path.relpath(out.fs_path)).as_posix()) for out in repo.index.outs]
            tracked = list(map(PurePosixPath, _git_paths(Path(), "ls-files", "-z", "--", *USERS_FOLDERS)))
            targets = _dvc_targets(list(map(PurePosixPath, at_risk)), kept_by_dvc, tracked)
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
        f"DVC now keeps {_abridged(targets)}; `dvc push` shares them. Checking out an earlier commit overwrites them, "
        "and `dvc checkout` brings them back as they were at their last `dvc add`. So run that after each edit."
    )


def _dvc_targets(
    files: list[PurePosixPath], kept_by_dvc: list[PurePosixPath], tracked: list[PurePosixPath]
) -> list[str]:
    """Returns what to give `dvc add`: for each file, the largest folder around it that holds nothing tracked."""
    # DVC cannot take over a folder that holds something tracked, and the top folders must stay open for that.
    mixed_folders = {parent for path in (*kept_by_dvc, *tracked) for parent in path.parents}
    mixed_folders |= set(map(PurePosixPath, USERS_FOLDERS))
    targets = set()
    for file in files:
        if not any(map(file.is_relative_to, kept_by_dvc)):
            outermost_first = (*reversed(file.parents[:-1]), file)
            targets.add(next(place for place in outermost_first if place not in mixed_folders).as_posix())
    return sorted(targets)


def _git_paths(folder: Path, *arguments: str) -> set[str]:
    """Returns the paths that a git command lists when given `-z`."""
    return set(git(folder, *arguments, check=False).split("\0")) - {""}


def _has_content(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _abridged(names: list[str]) -> str:
    """Joins names for a message, and cuts a long list short."""
    return shorten(", ".join(names), 1000, placeholder=" and more, which `git log --stat` lists")
