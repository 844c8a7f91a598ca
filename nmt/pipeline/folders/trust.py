"""The record of the folders whose code this user lets `nmt` run.

The record lies in the user's data folder, where nothing that is cloned or unpacked can write it. A path alone is not
enough, as another folder could later be put at the same path. So an approval also leaves a random token in the folder,
which git ignores, and the approval holds only while that token is at that path.
"""

import os
import secrets
import shlex
from pathlib import Path

from nmt.base import layout
from nmt.base.cache import data_folder
from nmt.base.files import checksum, checksum_of_text, write_text

# A folder that has all of these has its own copy of the code.
MARKER_FILES = ("dvc.yaml", "nmt/__init__.py", "nmt/cli/main.py", "stages/__init__.py")
TOKEN = Path(".nmt-trust/token")
QUEUED_RUNS = Path(".dvc/tmp/exps")  # where DVC copies a folder for `dvc exp run --temp` and `--queue`


def is_experiment(folder: Path) -> bool:
    """Tells whether a folder has its own copy of the code."""
    return all(os.path.isfile(folder / name) for name in MARKER_FILES)  # noqa: PTH113 - Path raises if access is denied


def enclosing_experiment() -> Path | None:
    """Returns the nearest folder, from the working directory upwards, that has its own copy of the code."""
    return next(filter(is_experiment, (Path.cwd(), *Path.cwd().parents)), None)


def holds_running_code(folder: Path) -> bool:
    """Tells whether this process runs the folder's code.

    It does in the checkout that the user installed, and in a folder that the command was handed over to.
    """
    return layout.PACKAGE.resolve() == folder.resolve() / "nmt"


def approve(folder: Path) -> None:
    """Records that the user trusts a folder."""
    write_text(folder / TOKEN.with_name(".gitignore"), "*\n")
    write_text(folder / TOKEN, secrets.token_hex())
    write_text(_approval_file(folder), f"{folder.resolve().as_uri()}\n")  # for whoever looks through the records


def is_trusted(folder: Path) -> bool:
    """Tells whether the user trusts a folder, or the folder that DVC copied it from for a queued run."""
    folder = folder.resolve()
    originals = [parent for parent in folder.parents if folder.is_relative_to(parent / QUEUED_RUNS)]
    return any(holds_running_code(place) or _approval_file(place).exists() for place in (folder, *originals))


def advice_to_trust(folder: Path) -> str:
    """Returns the end of a message that refuses to run a folder's code."""
    return f"you have not trusted this folder. If you do, run: nmt trust {shlex.quote(str(folder))}"


def _approval_file(folder: Path) -> Path:
    """Returns the file that exists if this folder, with its present token, was approved."""
    name = checksum_of_text(f"{folder.resolve().as_uri()} {checksum(folder / TOKEN)}")
    return data_folder() / "trusted" / name
