"""The one exception that is the user's to mend, and how a command reports it."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer


class NmtError(Exception):
    """Bad input, settings or stored files. The message names the cause."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn expected failures into one line on standard error and a non-zero exit."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        yield
    except (NmtError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


def run_command(command: Callable[..., Any]) -> None:
    """Run one function as a Typer program."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(command)
    with plain_errors():
        app(prog_name=os.environ.get("NMT_PROGRAM"))
