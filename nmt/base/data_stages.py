"""Runs a stage that prepares data by its plan, so that `dvc repro` does not repeat what was done by hand.

A person who types the command gets the work, with all its messages. The store then keeps a copy of the outputs, as DVC
knows nothing of that run and deletes them before its own. DVC keeps its own runs in its cache, so they need no copy.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from nmt.base import store
from nmt.base.files import atomic
from nmt.base.plans import Plan
from nmt.console.progress import say


def make_outputs(command: str, plan: Plan, outputs: Sequence[Path], work: Callable[[], None]) -> None:
    """Makes a stage's outputs, by calling `work` if need be, and writes the plan beside the first of them."""
    plan.require_current_inputs()
    if "DVC_STAGE" not in os.environ:
        work()
        with store.keeping(plan) as kept:
            for number, output in enumerate(outputs):
                _copy(output, kept / str(number))
        store.trim()
    elif plan.is_done(outputs[0]):
        say(f"{outputs[0]} is up to date.")
    elif folder := store.finished(plan):
        for number, output in enumerate(outputs):
            with atomic(output) as scratch:
                _copy(folder / str(number), scratch)
        say(f"{outputs[0]} is as `nmt {command}` made it before.")
    else:
        work()
    plan.write_beside(*outputs, command=command)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)
