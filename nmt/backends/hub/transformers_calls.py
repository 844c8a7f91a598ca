"""Keeps `transformers` quiet while it reads or writes a model's files, and turns its failures into plain errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from nmt.console.errors import NmtError


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns any failure of `transformers` inside the block into an error that names the model."""
    try:
        with quiet():
            yield
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises whatever its parser likes, even a plain Exception
        cause = str(error).strip().partition("\n")[0]
        raise NmtError(f"transformers cannot open {name}; a file may be missing or damaged: {cause}") from None


@contextmanager
def quiet() -> Iterator[None]:
    """Hides the progress bars of work that takes a moment, and advice that is meant for the model's makers."""
    from transformers.utils import logging

    shown, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if shown:
            logging.enable_progress_bar()
