"""Printing a command's results. Messages about its progress go to standard error instead, through `say`."""

import os
import sys

from nmt.console.errors import NmtError


def emit(line: str) -> None:
    """Prints a line to standard output at once, and turns a failure, such as a full disk, into a clear error."""
    try:
        print(line, flush=True)
    except BrokenPipeError:
        raise  # Typer keeps it quiet
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        raise NmtError(f"The output could not be written: {error.strerror}.") from None
