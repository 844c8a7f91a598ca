"""Bringing an experiment folder's copy of the code up to the installed version.

Three states of each file are compared by their hashes: as nmt last wrote it (the folder's manifest), as it is now, and
as this version has it. A file that the new version changes is replaced, unless the user edited it too; then the upgrade
stops before it writes anything. The manifest is written last, so an upgrade that is cut short can simply be run again.
"""

import json
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from nmt.base.files import read_json, write_bytes
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.console.version import VERSION
from nmt.pipeline.folders.private_files import give_to_dvc, untrack_private_files
from nmt.pipeline.folders.repository import FIRST_COMMIT, git
from nmt.pipeline.folders.retired_keys import remove_retired_keys
from nmt.pipeline.folders.template import (
    MANIFEST,
    OWN_CORPUS,
    Files,
    code_files,
    git_hash,
    recipe_files,
    write_manifest,
)
from nmt.pipeline.folders.trust import holds_running_code, is_trusted
from nmt.pipeline.outside import note_sources

# The user may edit these freely: an edited file stays as it is, and does not block the upgrade.
USER_EDITABLE = ("architectures/", "data/", "pretrained/", "CHANGELOG.md", "LICENSE")
# Lines that earlier versions had in .gitignore. Any other line that this version lacks is the user's.
RETIRED_GITIGNORE_LINES = (
    b"# What DVC keeps",
    b"# What DVC keeps. The rest of data/ is yours, and is for git or `dvc add`.",
    b"/data/*",
    b"!/data/own",
    b"/.venv",
)


class Manifest(BaseModel):
    """The version of a folder's code, and the git hash of each file as nmt wrote it."""

    version: str = Field(pattern=r"^[0-9]+(\.[0-9]+)*$")
    files: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]+$")]]


def upgrade_experiment(folder: Path) -> None:
    """Replaces a folder's code with this version's, and keeps its parameters, data and results."""
    manifest, code = _read_manifest(folder), code_files()
    if holds_running_code(folder):
        raise NmtError(f"This nmt runs from {folder} itself. Install the newer version, and run that.")
    if _version_numbers(manifest.version) > _version_numbers(VERSION):
        raise NmtError(
            f"{folder} has version {manifest.version}, and this nmt is the older {VERSION}. Install a newer."
        )
    changes = _files_to_change(folder, manifest, code)
    _record_sources_of_outside_translations(folder)

    _replace_code(folder, changes, code)
    if _version_numbers(manifest.version) < [0, 4]:
        _set_old_studies_aside(folder)
    _add_missing_recipe_files(folder)
    remove_retired_keys(folder / "params.yaml")
    if _version_numbers(manifest.version) < [0, 3]:
        untrack_private_files(folder, code[".gitignore"])
    give_to_dvc(folder)
    write_manifest(folder, code)

    if changes:
        say(f"Upgraded {len(changes)} files in {folder} to version {VERSION}. Data and results are as they were.")
        say("Commit it with `git add --all` and `git commit`: queued runs see only what git tracks.")
        say(_describe_what_will_rerun(folder))
    else:
        say(f"{folder} is up to date.")
    if not is_trusted(folder):
        say("If the folder is yours, run `nmt trust` there, so that nmt's commands use its code.")


def _version_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _read_manifest(folder: Path) -> Manifest:
    """Reads the manifest that any version left.

    Version 0.2 stored the hashes alone. Version 0.1 stored no manifest, so its first commit serves as one.
    """
    if not (folder / MANIFEST).exists() and not _git_log(folder, "--", MANIFEST):
        return Manifest(version="0.1", files=_hashes_in_first_commit(folder))
    try:
        stored = read_json(folder / MANIFEST)
        if "version" not in stored:
            stored = {"version": "0.2", "files": stored}
        manifest = Manifest.model_validate(stored)
        # An upgrade deletes files that the manifest names, so none may lie outside the folder.
        all_inside = all(".." not in name and not Path(name).anchor for name in manifest.files)
        if all_inside and "dvc.yaml" in manifest.files:
            return manifest
    except (FileNotFoundError, ValueError, TypeError):
        pass
    raise NmtError(
        f"{folder / MANIFEST} is missing or damaged, perhaps by a merge, so nothing was changed. "
        f"Restore it from the commit that this code came from: git checkout COMMIT -- {MANIFEST}"
    )


def _hashes_in_first_commit(folder: Path) -> dict[str, str]:
    """Returns the hash of each code file in the commit that `nmt init` made."""
    commit, _, subject = _git_log(folder, "--max-parents=0").partition(" ")
    if subject != FIRST_COMMIT:
        raise NmtError(f"{folder} is not a folder that `nmt init` made, or has lost its first commit.")
    code_paths = ["nmt", "stages", "recipes", "data/own/README.md", *code_files()]
    hashes = {}
    for entry in git(folder, "ls-tree", "-r", "-z", commit, "--", *code_paths).split("\0")[:-1]:
        mode_type_and_hash, name = entry.split("\t")
        hashes[name] = mode_type_and_hash.split()[2]
    return hashes


def _git_log(folder: Path, *arguments: str) -> str:
    """Returns a line with the hash and subject of each commit, or nothing if the folder is no repository."""
    return git(folder, "log", "--format=%H %s", *arguments, check=False) if (folder / ".git").exists() else ""


def _files_to_change(folder: Path, manifest: Manifest, code: Files) -> list[str]:
    """Returns the files to write or remove, and stops if that would lose an edit of the user's."""
    old = manifest.files
    new = {name: git_hash(content) for name, content in code.items()}
    present = {name: git_hash((folder / name).read_bytes()) for name in old | new if (folder / name).is_file()}
    # An edit to a .gitignore does not count, as the user's lines are carried over.
    edited = {name for name in present if present[name] != old.get(name) and Path(name).name != ".gitignore"}
    same_in_both_versions = {name for name in present if new.get(name) == old.get(name)}
    kept = same_in_both_versions | {name for name in edited if name.startswith(USER_EDITABLE)}
    changes = [name for name in old | new if new.get(name) != present.get(name) and name not in kept]
    if conflicts := [name for name in changes if name in edited]:
        raise NmtError(
            f"You edited {', '.join(conflicts)}, which the upgrade would overwrite, so nothing was changed. "
            "Move your version aside, upgrade, and make your edits again."
        )
    return changes


def _replace_code(folder: Path, changes: list[str], code: Files) -> None:
    """Writes the changed files that this version has, and removes those that it lacks."""
    for name in changes:
        if name in code:
            write_bytes(folder / name, code[name] + _users_gitignore_lines(folder / name, code[name]))
        else:
            (folder / name).unlink()
    if removed := [name for name in changes if name not in code]:
        say(f"Removed these files, which an earlier version wrote: {', '.join(removed)}.")


def _users_gitignore_lines(path: Path, new_content: bytes) -> bytes:
    """Returns the lines that the user or `dvc add` put in a .gitignore, and nothing for any other file."""
    if path.name != ".gitignore" or not path.exists():
        return b""
    our_lines = (*new_content.splitlines(), *RETIRED_GITIGNORE_LINES)
    return b"".join(line + b"\n" for line in path.read_bytes().splitlines() if line not in our_lines)


def _add_missing_recipe_files(folder: Path) -> None:
    """Writes the files that the pipeline now needs and an earlier version did not have."""
    for name, content in recipe_files("default").items():
        if not (folder / name).exists():
            write_bytes(folder / name, content)
    (folder / OWN_CORPUS).mkdir(exist_ok=True)


def _set_old_studies_aside(folder: Path) -> None:
    """Makes room for the models that the studies have needed since version 0.4, and keeps the user's old settings."""
    path, old = folder / "studies/params.yaml", folder / "studies/params.old.yaml"
    if path.exists() and not old.exists():
        path.rename(old)
        say(f"The studies have new models, so {path} is new. Your earlier file is now {old}.")


def _record_sources_of_outside_translations(folder: Path) -> None:
    """Records which sentences the stored outside translations translate.

    This must happen now, while the sets are still as the folder's old code made them.
    """
    with chdir(folder):
        unrecorded = note_sources()
    if unrecorded:
        say(
            f"Warning: This folder lacks the sentences that these files translate: {', '.join(map(str, unrecorded))}. "
            "If `dvc pull` brings them, run `nmt upgrade` again before `dvc repro`, which may change their rows."
        )


def _describe_what_will_rerun(folder: Path) -> str:
    """Returns a message with the stages that DVC now takes to be out of date."""
    command = [sys.executable, "-P", "-m", "dvc", "status", "--json"]  # -P: import nothing from the folder
    status = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if status.returncode:
        return f"DVC could not say what will rerun: {status.stderr.strip()}"
    stages = list(json.loads(status.stdout))
    if not stages:
        return "Nothing will rerun."
    message = f"`dvc repro` will rerun these stages, and any whose input they change: {', '.join(stages)}."
    if any(stage.startswith("train") for stage in stages):
        message += (
            "\nThat trains the models again. To keep one as it is, "
            "copy it to pretrained/ and give it `init` and `epochs: 0`."
        )
    return message
