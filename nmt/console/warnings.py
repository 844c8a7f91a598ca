"""Collects the warnings that a stage gives, so that the report can repeat them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

OUR_CODE = [Path(__file__).parents[2] / folder for folder in ("nmt", "stages")]


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """Yields a list that collects the warnings of our own code inside the block. They are still shown as usual."""
    kept: list[str] = []
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], filename: str, *rest: Any) -> None:
        is_ours = category is UserWarning and any(Path(filename).is_relative_to(folder) for folder in OUR_CODE)
        if is_ours and str(message) not in kept:
            kept.append(str(message))
        show(message, category, filename, *rest)

    with warnings.catch_warnings():  # which also forgets what was shown once already
        warnings.showwarning = keep  # type: ignore[assignment]
        yield kept
