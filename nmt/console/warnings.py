"""Warnings that must outlast the terminal."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

OURS = [Path(__file__).parents[2] / folder for folder in ("nmt", "stages")]


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """Our own warnings are shown as ever, and also gathered, for a record that the report reads."""
    kept: list[str] = []
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], filename: str, *rest: Any) -> None:
        if category is UserWarning and any(map(Path(filename).is_relative_to, OURS)) and str(message) not in kept:
            kept.append(str(message))
        show(message, category, filename, *rest)

    with warnings.catch_warnings():  # which also forgets what was shown once already
        warnings.showwarning = keep  # type: ignore[assignment]
        yield kept
