"""Lets a notebook or a script do what a user does in a terminal: edit params.yaml, run `dvc repro`, read the results.

The stages run in processes of their own, with the folder's own code. So their results are those of the command line,
DVC knows of them afterwards, and their worker processes inherit nothing from a notebook's kernel.
"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from ruamel.yaml.error import YAMLError

from nmt.base import layout
from nmt.base.files import read_json
from nmt.base.params import PARAMS
from nmt.console.errors import NmtError
from nmt.pipeline.folders.template import editing_params
from nmt.pipeline.folders.trust import advice_to_trust, is_experiment, is_trusted

# What DVC says of its own bookkeeping, which would bury the stages' progress.
BOOKKEEPING = re.compile(
    r"$|> |\t|Stage '|(Generating|Updating) lock file|To (track|enable) |Use `dvc push`|'.*' didn't"
)
FAILURE = re.compile(r"(Error|ERROR): ")  # a stage's own message comes first, and then DVC's
FORCED_COLOURS = ("FORCE_COLOR", "CLICOLOR_FORCE")  # a kernel sets these, and the stages would draw for a terminal


class Experiment:
    """An experiment folder, as `nmt init` makes it."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).resolve()
        if not (is_experiment(self.folder) and (self.folder / PARAMS).is_file()):
            raise NmtError(f"{self.folder} is not an experiment folder. `nmt init DIR` or `nmt lab` makes one.")

    def set(self, key: str, value: Any) -> None:
        """Gives a dotted key of params.yaml, such as `train.epochs` or `models.mine`, a new value. `run` checks it."""
        *parents, last = key.split(".")
        try:
            with editing_params(self.folder / PARAMS) as section:
                for parent in parents:
                    section = section.setdefault(parent, {})
                    if not isinstance(section, dict):
                        raise NmtError(f"Cannot set {key}, as {parent} has no keys of its own in params.yaml.")
                section[last] = value
        except YAMLError as error:
            raise NmtError(f"Cannot set {key} in params.yaml: {error}") from None

    def run(self, *stages: str) -> None:
        """Runs `dvc repro`, up to these stages or else to the report, and prints its progress."""
        if not is_trusted(self.folder):
            raise NmtError(f"The pipeline runs the code of {self.folder}, but {advice_to_trust(self.folder)}")
        failure: list[str] = []
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "dvc", "repro", "--", *stages],
            cwd=self.folder,
            env=_environment_of_stages(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as dvc:
            try:
                for line in map(str.rstrip, dvc.stdout or ()):
                    if failure or FAILURE.match(line):
                        failure.append(line)
                    elif not BOOKKEEPING.match(line):
                        print(line, flush=True)
            except BaseException:  # a notebook's stop button may reach this process alone
                _stop_with_children(dvc.pid)
                raise
        if dvc.returncode:
            raise NmtError(FAILURE.sub("", "\n".join(failure)).strip() or "The pipeline was stopped.")

    def scores(self) -> pd.DataFrame:
        """Returns the last report's scores.csv, with a row for each system, by its name."""
        table = self.folder / layout.REPORTS / "scores.csv"
        if not table.is_file():
            raise NmtError(f"{self.folder} has no report yet. Call run() first.")
        return pd.read_csv(table, converters={"system": str}).set_index("system")

    def curve(self, model: str) -> pd.DataFrame:
        """Returns the learning curve of a model's first seed, with a row for each validation."""
        log = self.folder / layout.training_log(model)
        if not log.is_file():
            raise NmtError(f"No model named {model!r} has been trained in {self.folder}.")
        return pd.DataFrame(read_json(log)["points"])


def _environment_of_stages() -> dict[str, str]:
    """Returns variables under which `python` in dvc.yaml is this Python, even if its environment was not activated."""
    inherited = {name: value for name, value in os.environ.items() if name not in FORCED_COLOURS}
    search_path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return inherited | {"PATH": search_path, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}


def _stop_with_children(pid: int) -> None:
    """Asks a process and all that it started to end, and waits until they have."""
    parent = psutil.Process(pid)
    processes = [parent, *parent.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    psutil.wait_procs(processes, timeout=10)
