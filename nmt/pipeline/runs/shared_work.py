"""Prepares data once for all the runs that need it, whether those are a model's seeds, other models or trials."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from nmt.base import store
from nmt.base.plans import Plan
from nmt.pipeline.runs.plan import CODE


def made_once(make: Callable[[Path], object], settings: dict[str, Any], reads: Iterable[Path]) -> Path:
    """Returns a folder of the store that `make` has filled. Of runs that ask at once, one fills it and the others wait.

    `settings` and the files in `reads` must be all that decides what `make` writes.
    """
    plan = Plan.of(settings, reads, CODE)
    with store.working_on(plan, quietly=True):
        while not (result := store.finished(plan)):
            with store.keeping(plan) as folder:
                make(folder)
    return result
