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

from nmt.console.errors import NmtError

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".bench"
MULTI30K = WORK / "multi30k"
CORES = len(os.sched_getaffinity(0))  # `taskset` gives every contender the same ones
GOAL_BLEU = 30.0
TRANSFORMER = {"layers": 2, "heads": 4, "width": 256, "feedforward": 1024}
# The pipeline's code comes from this checkout, unless a stage runs in a folder that has its own.
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": str(CORES), "PYTHONPATH": str(ROOT)}
ENVIRONMENT["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for DVC's stages


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float  # the peak of resident memory
    output: str


def measure(command: Sequence[object], folder: Path, exit_codes: Sequence[int] = (0,)) -> Usage:
    start = time.perf_counter()
    watched = [sys.executable, str(ROOT / "bench/peak.py"), *map(str, command)]
    result = subprocess.run(watched, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode not in exit_codes:
        raise NmtError(f"{' '.join(map(str, command))} failed.")
    *output, kilobytes = result.stdout.splitlines()
    return Usage(time.perf_counter() - start, int(kilobytes) / 1024, "\n".join(output))


def stage(folder: Path, name: str, *arguments: str) -> Usage:
    return measure([sys.executable, "-m", f"stages.{name}", *arguments], folder)


def translate(arguments: list[str], sources: Path) -> Usage:
    """`nmt translate`, from start to finish. It exits with 1 if a line is cut off, so its lines show if it finished."""
    command = shlex.join([sys.executable, "-W", "ignore", "-m", "nmt", "translate", "--device", "cpu", *arguments])
    usage = measure(["sh", "-c", f"exec {command} < {shlex.quote(str(sources))}"], Path(), exit_codes=(0, 1))
    if usage.output.count("\n") + 1 != len(sources.read_bytes().splitlines()) and sources.stat().st_size:
        raise NmtError(f"{command} failed.")
    return usage


def write_params(folder: Path, **changes: Any) -> None:
    """The default params.yaml with some top-level keys replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    yaml = YAML()
    yaml.dump(dict(yaml.load(ROOT / "params.yaml")) | changes, folder / "params.yaml")


def prepare_multi30k(**changes: Any) -> None:
    write_params(MULTI30K, corpus={"name": "multi30k-tok"}, **changes)
    for name in ("download", "clean", "tokenize", "batch"):
        stage(MULTI30K, name)


def install(name: str, *requirements: str) -> Path:
    """The Python of a virtual environment of its own."""
    python = WORK / f"venv-{name}" / "bin/python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
    measure([python, "-m", "pip", "install", "--quiet", *requirements], WORK)
    return python


def spread(values: Sequence[float]) -> str:
    """The median, then the lowest and the highest."""
    form = f",.{0 if median(values) >= 20 else 1}f"
    return f"{median(values):{form}}" + (f" ({min(values):{form}}–{max(values):{form}})" if len(values) > 1 else "")
