"""Giving an experiment folder the git repository and first commit that DVC needs."""

import shutil
import subprocess
from pathlib import Path

from nmt.cli.template import FIRST_COMMIT
from nmt.console.entry import run_command
from nmt.console.errors import NmtError

STAND_IN_IDENTITY = {"user.name": "nmt", "user.email": "nmt@localhost"}


def git(folder: Path, *arguments: str, check: bool = True, stdin: str = "") -> str:
    if not shutil.which("git"):
        raise NmtError("DVC needs git, which is not installed.")
    result = subprocess.run(
        ["git", *arguments], cwd=folder, input=stdin, capture_output=True, encoding="utf-8", errors="surrogateescape"
    )
    if check and result.returncode:
        raise NmtError(f"git failed in {folder}: {result.stderr.strip()}")
    return result.stdout.strip()


def create_repository(folder: Path = Path(), ignored_too: bool = False) -> None:
    """Make FOLDER a git repository with everything in it committed."""
    git(folder, "init")
    for key, value in STAND_IN_IDENTITY.items():
        if not git(folder, "config", key, check=False):
            git(folder, "config", key, value)  # for this repository alone; `dvc exp run` commits too
    git(folder, "add", "--all", "--force" if ignored_too else "--no-force")
    git(folder, "-c", "commit.gpgsign=false", "commit", "--no-verify", "--message", FIRST_COMMIT)


if __name__ == "__main__":
    run_command(create_repository)
