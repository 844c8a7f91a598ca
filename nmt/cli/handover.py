"""Handing a command over to an experiment folder's own code.

A folder's pipeline runs the folder's copy of the code. So that `nmt translate` gives the same results there, the
installed `nmt` starts that copy in its own place. It does so only in a folder that the user trusts. In any other,
nothing of the folder is imported or started.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

from nmt.console.progress import say
from nmt.pipeline.folders.trust import advice_to_trust, enclosing_experiment, holds_running_code, is_trusted

# Versions 0.1 and 0.2 have this file. They need packages that are no longer installed, so they get no command.
FILE_OF_OLD_VERSIONS = "nmt/base/errors.py"


def hand_over(writes_results: bool) -> None:
    """Runs the `nmt` program of the experiment folder that we are in, and exits.

    It returns if the code that is already running should carry out the command. Where the folder's code may not be run,
    a command that `writes_results` into the folder stops, as other code may give other results.
    """
    folder = enclosing_experiment()
    if folder is None:
        return
    if reason := _reason_not_to_hand_over(folder):
        if writes_results:
            sys.exit(f"Error: This command needs the folder's own code, but {reason}")
        say(f"Note: Using the installed code, as {reason}")
        return
    # The stages that `nmt studies` starts from a subfolder must find the same code.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    sys.path.insert(0, str(folder))
    if holds_running_code(folder):
        return
    # Forget the installed package, so that the import below finds the folder's.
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
    """Stops a command that starts the programs named in a settings file, unless the folder is trusted.

    A folder without its own code can hold such a file too.
    """
    if settings.exists() and not is_trusted(Path.cwd()):
        sys.exit(f"Error: This command runs the programs that {settings} names, but {advice_to_trust(Path.cwd())}")


def _reason_not_to_hand_over(folder: Path) -> str | None:
    """Returns why the folder's code is not run, and what to do about it."""
    if (folder / FILE_OF_OLD_VERSIONS).exists():
        return f"{folder} has the code of an older nmt. Run `nmt upgrade` there."
    return None if is_trusted(folder) else advice_to_trust(folder)
