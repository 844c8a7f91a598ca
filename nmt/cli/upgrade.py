"""`nmt upgrade`: bringing an experiment folder's copy of the code up to the installed version."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from nmt.base.files import read_json, remove, write_bytes
from nmt.cli.repository import git
from nmt.cli.template import (
    CODE_FILES,
    CODE_FOLDERS,
    FIRST_COMMIT,
    MANIFEST,
    code_files,
    digest,
    user_files,
    write_manifest,
)
from nmt.console.errors import NmtError
from nmt.console.progress import say

# What the first release's pipeline wrote and this one does not.
OUTDATED = ("data/members", "data/parents")


def upgrade(folder: Annotated[Path, typer.Argument(help="A folder that `nmt init` made.")] = Path()) -> None:
    """Bring an experiment folder's code up to this version, keeping its parameters, data and results."""
    given, new = _as_given(folder), code_files()
    if any(path.is_relative_to(folder.resolve() / "nmt") for path in new.values()):
        raise NmtError(f"This nmt runs from {folder} itself. Install the newer version, and run that.")
    wanted = {name: digest(path) for name, path in new.items()}
    present = {name: digest(folder / name) for name in given | wanted if (folder / name).is_file()}
    # A file that this version leaves as it was keeps its edits.
    changes = [name for name in given | wanted if wanted.get(name) not in (given.get(name), present.get(name))]
    if edited := [name for name in changes if name in present and present[name] != given.get(name)]:
        raise NmtError(
            f"You edited {', '.join(edited)}, which the upgrade would overwrite, so nothing was changed. "
            "Move your version aside, upgrade, and make your edits again."
        )
    changes += [name for name in wanted.keys() - present.keys() if name not in changes]

    # Until the manifest is written, an upgrade that is cut short can simply be run again.
    for name in changes:
        if name in new:
            write_bytes(folder / name, new[name].read_bytes())
        else:
            (folder / name).unlink()
    for name, source in user_files().items():
        if not (folder / name).exists():
            write_bytes(folder / name, source.read_bytes())
    for name in OUTDATED:
        remove(folder / name)
    write_manifest(folder)
    if not changes:
        say(f"{folder} is up to date.")
        return
    say(f"Upgraded {len(changes)} files in {folder}. Parameters, data and results are as they were.")
    say(_what_reruns(folder))


def _as_given(folder: Path) -> dict[str, str]:
    """The digest of each file as nmt wrote it. The first release kept no list, but committed its files."""
    if (folder / MANIFEST).is_file():
        return read_json(folder / MANIFEST)
    roots = git(folder, "log", "--max-parents=0", "--format=%H %s", check=False) if (folder / ".git").exists() else ""
    commit, _, subject = roots.partition(" ")
    if subject != FIRST_COMMIT:
        raise NmtError(f"{folder} is not a folder that `nmt init` made, or has lost its first commit.")
    entries = git(folder, "ls-tree", "-r", "-z", commit, "--", *CODE_FOLDERS, *CODE_FILES)
    return {name: about.split()[2] for about, name in (entry.split("\t") for entry in entries.split("\0") if entry)}


def _what_reruns(folder: Path) -> str:
    command = [sys.executable, "-m", "dvc", "status", "--json"]
    status = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if status.returncode:
        return f"DVC could not say what will rerun: {status.stderr.strip()}"
    stages = list(json.loads(status.stdout))
    if not stages:
        return "Nothing will rerun."
    trains = any(stage.startswith("train") for stage in stages)
    return f"`dvc repro` will rerun these stages, and any whose input they change: {', '.join(stages)}." + (
        "\nThat trains the models again. To keep one as it is, "
        "copy it to pretrained/ and give it `init` and `epochs: 0`."
        if trains
        else ""
    )
