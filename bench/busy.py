"""Measures training and decoding on an idle machine and beside a busy process, and the memory of a long stream.

Run `python -m bench.busy` after the default `dvc repro`.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from tabulate import tabulate

from bench.harness import ROOT, WORK, forget_training, spread, stage, translate, write_params
from nmt.base import layout, params
from nmt.base.files import read_lines, write_lines
from nmt.base.records import TrainingLog
from nmt.console.entry import run_command

FOLDER = WORK / "busy"
MODELS = ("attention", "transformer")
UPDATES = 40
STREAMS = (1_500, 6_500)


@contextmanager
def busy_process() -> Iterator[None]:
    """Keeps one core busy while the block runs."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def training_seconds(model: str) -> float:
    """Trains a model, and returns the seconds that its log reports."""
    forget_training(FOLDER)
    stage(FOLDER, "train", model)
    return TrainingLog.read(FOLDER / layout.training_log(model)).seconds


def decoding_seconds(model: str) -> float:
    """Returns the seconds that `nmt translate` takes on the validation set."""
    return translate([str(layout.MODELS / model)], layout.CLEAN / "val.en").seconds


def main(runs: int = 2) -> None:
    """Print how much longer each job takes beside a busy process. The two cases take turns."""
    for folder in (layout.CLEAN, layout.TOKENS, layout.BATCHES):
        shutil.copytree(ROOT / folder, FOLDER / folder, dirs_exist_ok=True)
    short = {"max_steps": UPDATES, "seeds": [1], "validate_every": 100.0}
    write_params(FOLDER, models={name: params.section("models")[name] | short for name in MODELS}, ensembles={})
    rows = []
    for job, seconds in ((f"{UPDATES} updates", training_seconds), ("nmt translate", decoding_seconds)):
        for model in MODELS:
            idle, busy = list[float](), list[float]()
            for _ in range(runs):
                idle.append(seconds(model))
                with busy_process():
                    busy.append(seconds(model))
            rows.append((f"{job}, {model}", spread(idle), spread(busy), median(busy) / median(idle)))
    print(tabulate(rows, ("Seconds", "Idle", "Beside a busy process", "Ratio"), "pipe", floatfmt=".2f"))

    sources = list(read_lines(layout.CLEAN / "train.en"))
    for count in STREAMS:
        stream = FOLDER / "stream.txt"
        write_lines(stream, sources[:count])
        print(f"{count:,} lines peak at {translate([str(layout.MODELS / MODELS[-1])], stream).megabytes:,.0f} MB")


if __name__ == "__main__":
    run_command(main)
