"""An experiment folder's git repository, which DVC needs, and the commits that nmt makes in it."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from nmt.cli.template import FIRST_COMMIT
from nmt.console.entry import run_command
from nmt.console.errors import NmtError

STAND_IN_IDENTITY = {"user.name": "nmt", "user.email": "nmt@localhost"}


def git(folder: Path, *arguments: str, check: bool = True, stdin: str = "", **variables: str) -> str:
    if not shutil.which("git"):
        raise NmtError("DVC needs git, which is not installed.")
    result = subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=os.environ | variables,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )
    if check and result.returncode:
        raise NmtError(f"git failed in {folder}: {result.stderr.strip()}")
    return result.stdout.strip()


def create_repository(folder: Path = Path(), ignored_too: bool = False) -> None:
    """Make FOLDER a git repository with everything in it committed."""
    git(folder, "init")
    _ensure_identity(folder)
    git(folder, "add", "--all", "--force" if ignored_too else "--no-force")
    git(folder, "-c", "commit.gpgsign=false", "commit", "--no-verify", "--message", FIRST_COMMIT)


def untrack(folder: Path, names: list[str]) -> None:
    """Commit .gitignore and the removal of these files, and nothing else that is staged. The files stay.

    Were the removal only staged, `dvc exp run` would overwrite the files with their last commit, and delete them.
    """
    _ensure_identity(folder)
    with TemporaryDirectory() as scratch:
        apart = f"{scratch}/index"
        git(folder, "read-tree", "HEAD", GIT_INDEX_FILE=apart)
        _stage_removal(folder, names, GIT_INDEX_FILE=apart)
        tree = git(folder, "write-tree", GIT_INDEX_FILE=apart)
    commit = git(folder, "commit-tree", tree, "-p", "HEAD", "-m", "Keep text and weights out of git")
    git(folder, "update-ref", "HEAD", commit)
    _stage_removal(folder, names)


def _stage_removal(folder: Path, names: list[str], **variables: str) -> None:
    arguments = ["update-index", "--add", ".gitignore", "--force-remove", "-z", "--stdin"]
    git(folder, *arguments, check=True, stdin="\0".join(names), **variables)


def _ensure_identity(folder: Path) -> None:
    for key, value in STAND_IN_IDENTITY.items():
        if not git(folder, "config", key, check=False):
            git(folder, "config", key, value)  # for this repository alone; `dvc exp run` commits too


if __name__ == "__main__":
    run_command(create_repository)
