"""An experiment folder's git repository, which DVC needs, and the commits that nmt makes in it."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from nmt.console.entry import run_command
from nmt.console.errors import NmtError

FIRST_COMMIT = "Start an experiment"
FALLBACK_IDENTITY = {"user.name": "nmt", "user.email": "nmt@localhost"}


def git(folder: Path, *arguments: str, check: bool = True, stdin: str = "", **variables: str) -> str:
    """Runs git in a folder, with any further environment `variables`, and returns what it printed."""
    if not shutil.which("git"):
        raise NmtError("DVC needs git, which is not installed.")
    result = subprocess.run(
        # An unpacked folder's own .git/config could name programs in these two settings.
        ["git", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", *arguments],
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


def commit_only(folder: Path, message: str, changed: list[str], untracked: list[str]) -> None:
    """Commits the `changed` files and the removal of the `untracked` ones, and nothing else.

    The untracked files stay on disk, and what the user has staged stays staged. The removal must be committed: were it
    only staged, `dvc exp run` would overwrite the files with their last commit, and then delete them.
    """

    def stage(**variables: str) -> None:
        arguments = ["update-index", "--add", *changed, "--force-remove", "-z", "--stdin"]
        git(folder, *arguments, check=True, stdin="\0".join(untracked), **variables)

    _ensure_identity(folder)
    with TemporaryDirectory() as scratch:  # the commit is built in a separate index, without what the user staged
        separate_index = f"{scratch}/index"
        git(folder, "read-tree", "HEAD", GIT_INDEX_FILE=separate_index)
        stage(GIT_INDEX_FILE=separate_index)
        tree = git(folder, "write-tree", GIT_INDEX_FILE=separate_index)
    git(folder, "update-ref", "HEAD", git(folder, "commit-tree", tree, "-p", "HEAD", "-m", message))
    stage()


def _ensure_identity(folder: Path) -> None:
    """Gives the repository an author if the user has set none, as git refuses to commit without one."""
    for key, value in FALLBACK_IDENTITY.items():
        if not git(folder, "config", key, check=False):
            git(folder, "config", key, value)  # for this repository alone; `dvc exp run` commits too


if __name__ == "__main__":
    run_command(create_repository)
