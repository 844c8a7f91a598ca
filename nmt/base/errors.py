"""The one exception that is the user's to mend, and how a command reports it."""

import os
import signal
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
    # By default SIGTERM ends Python on the spot, and half-written files would stay.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Read when torch is imported. A core that spins while it waits for another starves it on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    try:
        yield
    except (NmtError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        signal.signal(signal.SIGTERM, usual)


def run_command(command: Callable[..., Any]) -> None:
    """Run one function as a Typer program."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(command)
    with plain_errors():
        app(prog_name=os.environ.get("NMT_PROGRAM"))
