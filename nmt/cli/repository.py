"""Giving an experiment folder the git repository and first commit that DVC needs."""

import shutil
import subprocess
from pathlib import Path

from nmt.base.errors import NmtError, run_command

STAND_IN_IDENTITY = {"user.name": "nmt", "user.email": "nmt@localhost"}


def create_repository(folder: Path = Path()) -> None:
    """Make FOLDER a git repository with everything in it committed."""

    def git(*arguments: str, check: bool = True) -> str:
        result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        if check and result.returncode:
            raise NmtError(f"git failed in {folder}: {result.stderr.strip()}")
        return result.stdout.strip()

    if not shutil.which("git"):
        raise NmtError("DVC needs git, which is not installed.")
    git("init")
    for key, value in STAND_IN_IDENTITY.items():
        if not git("config", key, check=False):
            git("config", key, value)  # for this repository alone; `dvc exp run` commits too
    git("add", "--all")
    git("-c", "commit.gpgsign=false", "commit", "--no-verify", "--message", "Start an experiment")


if __name__ == "__main__":
    run_command(create_repository)
