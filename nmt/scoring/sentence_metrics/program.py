"""Runs a user's program as a metric. It is given three files of aligned lines, and prints a number for each line."""

import codecs
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nmt.base.files import write_lines
from nmt.base.layout import lasting_folder
from nmt.console.errors import NmtError
from nmt.scoring.sentence_metrics.settings import CommandSettings, Triple

PLACEHOLDER = re.compile(r"\{(source|output|reference)\}")
TAIL_CHARACTERS, TAIL_LINES = 2000, 10


def find_program(settings: CommandSettings) -> str:
    """Returns the path of the metric's program, or raises an error if there is none.

    A relative path is also tried in the user's own folder, as the copy in which DVC runs a queued experiment lacks
    untracked files, such as a virtual environment.
    """
    name = os.path.expanduser(settings.command[0])  # noqa: PTH111  # a Path would drop the ./
    if found := shutil.which(name) or ("/" in name and shutil.which((lasting_folder() / name).absolute())):
        return str(found)
    raise NmtError(
        f"there is no program {name!r} that can be run. Give a name on the PATH, or the path of an executable "
        "file such as ./score.sh, and then each argument as an item of its own."
    )


def run_program(settings: CommandSettings, segments: Sequence[Triple]) -> Iterator[tuple[Triple, float]]:
    """Runs the program once on all segments, and returns each with its score."""
    with TemporaryDirectory(prefix="nmt-") as scratch:
        paths = {field: Path(scratch, f"{field}.txt") for field in Triple._fields}
        for field, path in paths.items():
            write_lines(path, (getattr(segment, field) for segment in segments))
        arguments = [PLACEHOLDER.sub(lambda found: str(paths[found[1]]), word) for word in settings.command[1:]]
        printed = Path(scratch, "printed")
        status, messages = _run([find_program(settings), *arguments], printed)
        lines = printed.read_text("utf-8-sig", errors="replace").rstrip().splitlines()
    if fault := _fault(status, lines, len(segments)):
        tail = "\n".join(f"  {line}" for line in messages.strip().splitlines()[-TAIL_LINES:])
        raise NmtError(f"`{settings.describe()}` {fault}." + (f" Its standard error ended:\n{tail}" if tail else ""))
    return zip(segments, map(float, lines), strict=True)


def _run(command: list[str], printed: Path) -> tuple[int, str]:
    """Runs a command with its output going to a file, and returns its exit status and the end of its standard error.

    Standard error is also shown as it comes, as programs report their progress there.
    """
    messages, decoder = "", codecs.getincrementaldecoder("utf-8")("replace")
    with printed.open("wb") as file:
        try:
            process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE
            )
        except OSError as error:
            raise NmtError(f"{command[0]} cannot be started: {error.strerror}. A script needs a #! line.") from None
    with process:
        try:
            while process.stderr and (chunk := process.stderr.read(65_536)):
                text = decoder.decode(chunk)
                print(text, end="", file=sys.stderr, flush=True)
                messages = (messages + text)[-TAIL_CHARACTERS:]
            return process.wait(), messages
        finally:
            process.kill()  # if we were stopped


def _fault(status: int, lines: list[str], expected: int) -> str | None:
    """Says what went wrong with a run, as the rest of a sentence that starts with the command, or returns None."""
    if status:
        return f"failed with exit status {status}" if status > 0 else f"was killed by signal {-status}"
    for number, line in enumerate(lines, 1):
        if not _is_finite(line):
            return f"printed {line[:80]!r} on line {number:,}, which is not a finite number"
    if len(lines) != expected:
        return f"was given {expected:,} lines and printed {len(lines):,}; it must print one number for each"
    return None


def _is_finite(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
