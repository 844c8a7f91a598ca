"""What the benchmarks share: a scratch folder, measured processes, and figures with their spread."""

import os
import shlex
import subprocess
import sys
import time
import venv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from ruamel.yaml import YAML

from nmt.base import layout
from nmt.base.files import remove
from nmt.console.errors import NmtError

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".bench"
MULTI30K = WORK / "multi30k"
CORES = len(os.sched_getaffinity(0))  # `taskset` gives every contender the same ones
GOAL_BLEU = 20.0
TRANSFORMER = {"layers": 2, "heads": 4, "width": 256, "feedforward": 1024}
# The pipeline's code comes from this checkout, unless a stage runs in a folder that has its own.
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": str(CORES), "PYTHONPATH": str(ROOT)}
ENVIRONMENT["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for DVC's stages


@dataclass(frozen=True)
class Usage:
    """What one run of a command cost, and what it printed."""

    seconds: float
    megabytes: float  # the peak of resident memory
    output: str


def measure(command: Sequence[object], folder: Path, exit_codes: Sequence[int] = (0,)) -> Usage:
    """Runs a command in a folder, and returns its time, peak memory and output."""
    start = time.perf_counter()
    watched = [sys.executable, str(ROOT / "bench/peak.py"), *map(str, command)]
    result = subprocess.run(watched, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode not in exit_codes:
        raise NmtError(f"{' '.join(map(str, command))} failed.")
    *output, kilobytes = result.stdout.splitlines()
    return Usage(time.perf_counter() - start, int(kilobytes) / 1024, "\n".join(output))


def stage(folder: Path, name: str, *arguments: str) -> Usage:
    """Runs and measures one stage of the pipeline."""
    return measure([sys.executable, "-m", f"stages.{name}", *arguments], folder)


def forget_training(folder: Path) -> None:
    """Deletes an experiment's finished runs, so that the stage `train` does the work again and can be timed."""
    remove(folder / layout.RESUME)
    remove(folder / layout.MODELS)


def translate(arguments: list[str], sources: Path) -> Usage:
    """Runs and measures `nmt translate` on a file.

    The command exits with 1 if a single line is cut off, so the number of output lines shows whether it finished.
    """
    command = shlex.join([sys.executable, "-W", "ignore", "-m", "nmt", "translate", "--device", "cpu", *arguments])
    usage = measure(["sh", "-c", f"exec {command} < {shlex.quote(str(sources))}"], Path(), exit_codes=(0, 1))
    if usage.output.count("\n") + 1 != len(sources.read_bytes().splitlines()) and sources.stat().st_size:
        raise NmtError(f"{command} failed.")
    return usage


def write_params(folder: Path, **changes: Any) -> None:
    """Writes the default params.yaml into a folder, with some top-level keys replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    yaml = YAML()
    yaml.dump(dict(yaml.load(ROOT / "params.yaml")) | changes, folder / "params.yaml")


def prepare_multi30k(**changes: Any) -> None:
    """Takes tokenised Multi30k through the stages up to its batches."""
    sizes = {"tokenize": {"vocab_size": 4000}, "batch": {"tokens": 2048}}  # the same for every contender
    write_params(MULTI30K, corpus={"name": "multi30k-tok"}, ensembles={}, **sizes, **changes)
    for name in ("download", "clean", "tokenize", "batch"):
        stage(MULTI30K, name)


def install(name: str, *requirements: str) -> Path:
    """Installs packages into a virtual environment of their own, and returns its Python."""
    python = WORK / f"venv-{name}" / "bin/python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
    measure([python, "-m", "pip", "install", "--quiet", *requirements], WORK)
    return python


def spread(values: Sequence[float]) -> str:
    """Formats measurements as their median and range, such as "4.2 (4.0–4.9)"."""
    form = f",.{0 if median(values) >= 20 else 1}f"
    return f"{median(values):{form}}" + (f" ({min(values):{form}}–{max(values):{form}})" if len(values) > 1 else "")
