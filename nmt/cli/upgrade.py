"""`nmt upgrade`: bringing an experiment folder's copy of the code up to the installed version."""

import json
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel, Field

from nmt.base.files import read_json, write_bytes
from nmt.cli.private_files import give_to_dvc, untrack_private_files
from nmt.cli.repository import git
from nmt.cli.template import (
    FIRST_COMMIT,
    MANIFEST,
    OWN_CORPUS,
    code_files,
    digest,
    recipe_files,
    write_manifest,
)
from nmt.cli.trust import holds_running_code, is_trusted
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.console.version import VERSION

# An edit here is the user's: it stays, and blocks nothing.
THEIRS = ("architectures/", "data/", "pretrained/", "CHANGELOG.md", "LICENSE")
# Lines that earlier versions had in .gitignore. Any other that this version lacks is the user's.
RETIRED_LINES = (
    b"# What DVC keeps",
    b"# What DVC keeps. The rest of data/ is yours, and is for git or `dvc add`.",
    b"/data/*",
    b"!/data/own",
    b"/.venv",
)


class Manifest(BaseModel):
    version: str = Field(pattern=r"^[0-9]+(\.[0-9]+)*$")
    files: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]+$")]]  # the digest of each, as nmt wrote it


def upgrade(folder: Annotated[Path, typer.Argument(help="A folder that `nmt init` made.")] = Path()) -> None:
    """Bring an experiment folder's code up to this version, keeping its parameters, data and results."""
    manifest, code = _read_manifest(folder), code_files()
    if holds_running_code(folder):
        raise NmtError(f"This nmt runs from {folder} itself. Install the newer version, and run that.")
    if _numbers(manifest.version) > _numbers(VERSION):
        raise NmtError(
            f"{folder} has version {manifest.version}, and this nmt is the older {VERSION}. Install a newer."
        )
    changes = _changes(folder, manifest.files, code)
    _note_outside_sources(folder)

    # Until the manifest is written, an upgrade that is cut short can simply be run again.
    for name in changes:
        if name in code:
            write_bytes(folder / name, code[name] + _own_lines(folder / name, code[name]))
        else:
            (folder / name).unlink()
    if removed := [name for name in changes if name not in code]:
        say(f"Removed these files, which an earlier version wrote: {', '.join(removed)}.")
    for name, content in recipe_files("default").items():
        if not (folder / name).exists():
            write_bytes(folder / name, content)
    (folder / OWN_CORPUS).mkdir(exist_ok=True)
    if _numbers(manifest.version) < [0, 3]:
        _rename_tuned(folder / "studies/params.yaml")
        untrack_private_files(folder, code[".gitignore"])
    give_to_dvc(folder)
    write_manifest(folder, code)
    if changes:
        say(f"Upgraded {len(changes)} files in {folder} to version {VERSION}. Data and results are as they were.")
        say("Commit it with `git add --all` and `git commit`: queued runs see only what git tracks.")
        say(_what_reruns(folder))
    else:
        say(f"{folder} is up to date.")
    if not is_trusted(folder):
        say("If the folder is yours, run `nmt trust` there, so that nmt's commands use its code.")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _read_manifest(folder: Path) -> Manifest:
    """Version 0.2 wrote the digests alone. Version 0.1 wrote none, but committed its files."""
    if not (folder / MANIFEST).exists() and not _log(folder, "--", MANIFEST):
        return Manifest(version="0.1", files=_first_commit(folder))
    try:
        stored = read_json(folder / MANIFEST)
        stored = stored if "version" in stored else {"version": "0.2", "files": stored}
        manifest = Manifest.model_validate(stored)
        if "dvc.yaml" in manifest.files and all(".." not in n and not Path(n).anchor for n in manifest.files):
            return manifest
    except (FileNotFoundError, ValueError, TypeError):
        pass
    raise NmtError(
        f"{folder / MANIFEST} is missing or damaged, perhaps by a merge, so nothing was changed. "
        f"Restore it from the commit that this code came from: git checkout COMMIT -- {MANIFEST}"
    )


def _first_commit(folder: Path) -> dict[str, str]:
    commit, _, subject = _log(folder, "--max-parents=0").partition(" ")
    if subject != FIRST_COMMIT:
        raise NmtError(f"{folder} is not a folder that `nmt init` made, or has lost its first commit.")
    ours = ["nmt", "stages", "recipes", "data/own/README.md", *code_files()]
    entries = git(folder, "ls-tree", "-r", "-z", commit, "--", *ours).split("\0")[:-1]
    return {name: about.split()[2] for about, name in (entry.split("\t") for entry in entries)}


def _log(folder: Path, *arguments: str) -> str:
    return git(folder, "log", "--format=%H %s", *arguments, check=False) if (folder / ".git").exists() else ""


def _changes(folder: Path, given: dict[str, str], code: dict[str, bytes]) -> list[str]:
    """The files to write or remove. One that this version leaves as it was keeps its edits."""
    wanted = {name: digest(content) for name, content in code.items()}
    present = {name: digest((folder / name).read_bytes()) for name in given | wanted if (folder / name).is_file()}
    edited = {name for name in present if present[name] != given.get(name) and Path(name).name != ".gitignore"}
    kept = {name for name in present if wanted.get(name) == given.get(name)}
    kept |= {name for name in edited if name.startswith(THEIRS)}
    changes = [name for name in given | wanted if wanted.get(name) != present.get(name) and name not in kept]
    if blocking := [name for name in changes if name in edited]:
        raise NmtError(
            f"You edited {', '.join(blocking)}, which the upgrade would overwrite, so nothing was changed. "
            "Move your version aside, upgrade, and make your edits again."
        )
    return changes


def _own_lines(path: Path, ours: bytes) -> bytes:
    """What the user, or `dvc add`, put in a .gitignore."""
    lines = path.read_bytes().splitlines() if path.name == ".gitignore" and path.exists() else []
    return b"".join(line + b"\n" for line in lines if line not in (*ours.splitlines(), *RETIRED_LINES))


def _rename_tuned(path: Path) -> None:
    renamed, count = re.subn(rb"(?m)^(['\"]?)tuned\1(?= *:)", b"students", path.read_bytes())
    if count:
        write_bytes(path, renamed)
        say(f"Renamed the key `tuned` to `students` in {path}.")


def _note_outside_sources(folder: Path) -> None:
    """Notes what stored outside translations are of, while the sets are still as the folder's old code made them."""
    from nmt.pipeline.outside import note_sources

    with chdir(folder):
        unnoted = note_sources()
    if unnoted:
        say(
            f"Warning: This folder lacks the sentences that these files translate: {', '.join(map(str, unnoted))}. "
            "If `dvc pull` brings them, run `nmt upgrade` again before `dvc repro`, which may change their rows."
        )


def _what_reruns(folder: Path) -> str:
    command = [sys.executable, "-P", "-m", "dvc", "status", "--json"]  # -P: import nothing from the folder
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
