"""Handing a command over to an experiment folder's own code, which is the code that its pipeline runs.

That happens only in a folder that the user trusts. In any other, nothing of the folder is imported or started.
"""

import os
import shlex
import sys
from importlib import import_module
from pathlib import Path

from nmt.cli.trust import enclosing_experiment, holds_running_code, is_trusted
from nmt.console.progress import say

# Versions 0.1 and 0.2 have this file. They need packages that are no longer installed, so they get no command.
BEFORE_HANDOVER = "nmt/base/errors.py"


def hand_over(writes_results: bool) -> None:
    """Runs the `nmt` program of the experiment folder that we are in, and exits. Returns if this code is to go on.

    A command that `writes_results` into the folder stops rather than go on, as other code may give other results.
    """
    folder = enclosing_experiment()
    if folder is None:
        return
    if obstacle := _obstacle(folder):
        if writes_results:
            sys.exit(f"Error: This command needs the folder's own code, but {obstacle}")
        say(f"Note: Using the installed code, as {obstacle}")
        return
    # The stages that `nmt studies` starts from a subfolder must find the same code.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    sys.path.insert(0, str(folder))
    if holds_running_code(folder):
        return
    for name in [name for name in sys.modules if name.partition(".")[0] == "nmt"]:
        del sys.modules[name]
    try:
        sys.exit(import_module("nmt.cli.main").main())
    except ModuleNotFoundError as error:
        sys.exit(
            f"Error: The code of {folder} needs {error.name}, which is not installed. "
            "If the folder is of an earlier version, run `nmt upgrade` there."
        )


def stop_unless_trusted(settings: Path) -> None:
    """Stops a command that would start the programs named in a file, which a folder without code can hold too."""
    if settings.exists() and not is_trusted(Path.cwd()):
        sys.exit(f"Error: This command runs the programs that {settings} names, but {_not_trusted(Path.cwd())}")


def _obstacle(folder: Path) -> str | None:
    """Returns why the folder's code is not run, and what to do about it."""
    if (folder / BEFORE_HANDOVER).exists():
        return f"{folder} has the code of an older nmt. Run `nmt upgrade` there."
    return None if is_trusted(folder) else _not_trusted(folder)


def _not_trusted(folder: Path) -> str:
    return f"you have not trusted this folder. If you do, run: nmt trust {shlex.quote(str(folder))}"
