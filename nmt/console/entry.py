"""Starts and ends every command in the same way.

What is set here holds for the whole process, so a program that imports `nmt` as a library is not affected by it.
"""

import atexit
import ctypes
import gc
import os
import platform
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from nmt.console.errors import NmtError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # the parameters of glibc's `mallopt`
MEBIBYTE = 2**20


def run_command(command: typer.Typer | Callable[..., Any], training: bool = False) -> None:
    """Runs a Typer program, or a function as a command. An expected failure prints one line and exits with 1."""
    if isinstance(command, typer.Typer):
        app = command
    else:
        app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
        app.command()(command)
    tune_process(training)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    previous_handler = exit_on_sigterm()
    script = Path(sys.argv[0])
    try:
        app(prog_name=f"nmt {script.stem}" if script.parent.name == "stages" else None)
    except (NmtError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def exit_on_sigterm() -> Any:
    """Makes SIGTERM end the process in good order, so that no half-written file stays. Returns the former handler."""
    return signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def tune_process(training: bool) -> None:
    """Sets the process up for speed and low memory use.

    No result depends on it. It must run before torch is imported, which is when torch reads these variables.
    """
    # Imports make objects by the hundred thousand, which the collector would search over and over, and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A core that spins while it waits for another starves it on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    # oneDNN compiles and keeps a kernel for each shape of matrix product. Training meets the same shapes in every
    # epoch, but an LSTM's take half a megabyte each; a search needs few at a time. The cache that torch keeps in front
    # of it only adds memory.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "512" if training else "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    # glibc hands large freed blocks back to the kernel, which costs a page fault per 4 kB on reuse. A search's
    # large blocks keep changing size, so its threads share one heap, in which each can fill the other's gaps.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * MEBIBYTE)
        libc.mallopt(M_TRIM_THRESHOLD, (256 if training else 64) * MEBIBYTE)
        if not training:
            libc.mallopt(M_ARENA_MAX, 1)
