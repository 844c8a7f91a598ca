"""Handing a command over to an experiment folder's own code, which is the code that its pipeline runs."""

import os
import stat
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from nmt.cli.template import PACKAGE
from nmt.console.progress import say

MARKS = ("dvc.yaml", "nmt/__init__.py", "nmt/cli/main.py", "stages/__init__.py")
OF_A_MODEL = ("*.safetensors", "pytorch_model*.bin", "endpoint.json")
DROPPED = ("polib", "pooch")  # versions 0.1 and 0.2 import them, and later ones do not install them


def hand_over() -> None:
    """In or below an experiment folder, run its `nmt` program in this process, and exit. Return if this is that."""
    folder = next(filter(_is_experiment, (Path.cwd(), *Path.cwd().parents)), None)
    if folder is None:
        return
    sys.path.insert(0, str(folder))
    # The processes of the studies and of torchrun must find the same code.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    if PACKAGE.samefile(folder / "nmt"):
        return
    if not (folder / "nmt/console/version.py").exists():
        _advise_upgrade(folder)
    for name in [name for name in sys.modules if name.partition(".")[0] == "nmt"]:
        del sys.modules[name]
    sys.exit(import_module("nmt.cli.main").main())


def _is_experiment(folder: Path) -> bool:
    """A model folder is never one, whatever else it holds. Nor is a folder such as /tmp, to which anyone may add."""
    return (
        all(os.path.isfile(folder / name) for name in MARKS)  # noqa: PTH113 - Path raises where it may not look
        and not any(any(folder.glob(pattern)) for pattern in OF_A_MODEL)
        and not folder.stat().st_mode & stat.S_ISVTX
    )


def _advise_upgrade(folder: Path) -> None:
    advice = f"{folder} has the code of an older nmt; `nmt upgrade` there brings it up to date."
    if missing := [name for name in DROPPED if not find_spec(name)]:
        sys.exit(f"Error: {advice} To run it as it is: pip install {' '.join(missing)}")
    say(f"Note: {advice}")
