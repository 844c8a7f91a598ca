"""Standard output, a line at a time."""

import os
import sys

from nmt.console.errors import NmtError


def emit(line: str) -> None:
    try:
        print(line, flush=True)
    except BrokenPipeError:
        raise  # Typer keeps it quiet
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        raise NmtError(f"The output could not be written: {error.strerror}.") from None
