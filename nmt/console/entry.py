"""How every command starts and ends. What is set here holds for the whole process, so the library leaves it alone."""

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


def run_command(command: typer.Typer | Callable[..., Any], training: bool = False) -> None:
    """Run a Typer program, or one function as one. An expected failure is one line and a non-zero exit."""
    if not isinstance(app := command, typer.Typer):
        app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
        app.command()(command)
    tune_process(training)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    # By default SIGTERM ends Python on the spot, and half-written files would stay.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    script = Path(sys.argv[0])
    try:
        app(prog_name=f"nmt {script.stem}" if script.parent.name == "stages" else None)
    except (NmtError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        signal.signal(signal.SIGTERM, usual)


def tune_process(training: bool) -> None:
    """For speed and memory; no result depends on it. torch reads the variables when it is imported."""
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
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, (256 if training else 64) << 20)
        if not training:
            libc.mallopt(arena_max, 1)
