"""`nmt translate` translates standard input, and writes one line of output for each line of input.

A faulty line gets a warning and does not stop the others. The command then ends with an error that lists those lines.
"""

import codecs
import io
import json
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, cast

import typer

from nmt.base.settings import validate
from nmt.cli.options import (
    AlphaOption,
    BatchSize,
    BeamOption,
    Folders,
    GlossaryOption,
    LengthOption,
    MaxLengthOption,
    MemoryOption,
    PatternsOption,
    ProtectOption,
    SplitOption,
    load,
    loading_flags,
    search_flags,
)
from nmt.cli.output import emit
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.search.settings import Search, SearchOptions
from nmt.translation.outputs import Note
from nmt.translation.settings import LoadOptions

DEFAULT = SearchOptions()
LONGEST_LINE = 100_000  # characters
MOST_NAMED = 10  # lines in the closing error; each has had a warning of its own
# After these, the output is still a translation of the line: made in pieces, or with the part around its markup copied.
HARMLESS_NOTES = ("long", "copied", "number")
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # as the error handler `surrogateescape` leaves it


@loading_flags()
def translate(
    context: typer.Context,
    folders: Folders,
    loading: LoadOptions,
    search: Annotated[Search, typer.Option(help="How a translation is chosen.")] = DEFAULT.search,
    beam: BeamOption = DEFAULT.beam,
    length: LengthOption = DEFAULT.length,
    alpha: AlphaOption = "auto",
    max_length: MaxLengthOption = None,
    n_best: Annotated[int, typer.Option(help="Translations of each line; needs --jsonl.")] = DEFAULT.n_best,
    temperature: Annotated[float, typer.Option(help="sample, mbr: below 1 is more cautious.")] = DEFAULT.temperature,
    top_k: Annotated[int, typer.Option(help="sample, mbr: tokens to draw from; 0 is all.")] = DEFAULT.top_k,
    top_p: Annotated[float, typer.Option(help="sample, mbr: probability to draw from.")] = DEFAULT.top_p,
    samples: Annotated[int, typer.Option(help="mbr: samples of each line.")] = DEFAULT.samples,
    seed: Annotated[int, typer.Option(help="sample, mbr: the same seed gives the same draws.")] = DEFAULT.seed,
    budget: Annotated[int, typer.Option(help="exact: prefixes to expand before giving up.")] = DEFAULT.budget,
    protect: ProtectOption = DEFAULT.protect,
    patterns: PatternsOption = None,
    glossary: GlossaryOption = None,
    memory: MemoryOption = None,
    split: SplitOption = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Write a JSON object with scores for each line.")] = False,
    batch_size: BatchSize = DEFAULT.batch_size,
) -> None:
    """Translate standard input, line for line. On a terminal, it prompts for each line."""
    options = search_flags(context)
    validate(SearchOptions, options)
    if n_best > 1 and not jsonl:
        raise NmtError("--n-best needs --jsonl, so that each input line still gives one output line.")
    for name in folders:
        _refuse_file(Path(name))
    translator = load(folders, loading)
    if sys.stdin.isatty():
        options["batch_size"] = 1
    source = InputLines(_typed_lines() if sys.stdin.isatty() else _piped_lines())
    failed: list[int] = []
    for number, (translations, notes) in enumerate(translator.search_quietly(source, **options), 1):
        if number in source.too_long:
            notes = [Note("refused", f"is longer than the limit of {LONGEST_LINE:,} characters")]
        for note in notes:
            warnings.warn(f"Line {number} {note.text}.", stacklevel=1)
        if faults := [note.cause for note in notes if note.kind not in HARMLESS_NOTES]:
            failed.append(number)
        if jsonl:
            fields = translations[0].as_json() | {"n_best": [output.as_json() for output in translations]}
            emit(json.dumps(fields | {"faults": faults} if faults else fields, ensure_ascii=False))
            continue
        # For a refused line there is only a copy of the source, which must not stand among translations.
        emit("" if any(note.kind == "refused" for note in notes) else translations[0].text)
        if translations[0].finished is False:
            warnings.warn(f"Line {number}: exact search ran out of budget; this is the best it found.", stacklevel=1)
    _fail_if_any_line_did(failed, source.undecoded)


def _fail_if_any_line_did(failed: list[int], undecoded: list[int]) -> None:
    """Ends the command with an error that lists the lines whose translations cannot be used."""
    errors = []
    if failed:
        errors.append(f"There is no sound translation of {_name_lines(failed)}, where the output is empty or faulty.")
    if undecoded:
        errors.append(
            f"The input is not UTF-8 in {_name_lines(undecoded)}, where the translation cannot be trusted. "
            "Convert it, for example with: iconv -f windows-1252 -t utf-8"
        )
    if errors:
        raise NmtError(" ".join(errors))


class InputLines:
    """The lines to translate, with the numbers of those that could not be read as they are.

    Such a line is replaced and noted, so that the other lines still get their translations.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines
        self.too_long: set[int] = set()  # these lines are replaced by empty ones
        self.undecoded: list[int] = []  # these lines are not UTF-8, and their bad bytes are replaced by U+FFFD

    def __iter__(self) -> Iterator[str]:
        for number, line in enumerate(self._lines, 1):
            if len(line) > LONGEST_LINE:
                self.too_long.add(number)
                yield ""
                continue
            if _BAD_BYTE.search(line):
                self.undecoded.append(number)
            elif "\ufffd" in line:
                warnings.warn(f"Line {number} holds U+FFFD, which stands for a character that was lost.", stacklevel=1)
            yield _BAD_BYTE.sub("\ufffd", line)


def _name_lines(numbers: list[int]) -> str:
    """Returns a phrase such as "lines 3, 8" for a message."""
    listed, more = ", ".join(map(str, numbers[:MOST_NAMED])), len(numbers) - MOST_NAMED
    if len(numbers) == 1:
        return f"line {listed}"
    return f"lines {listed} and {more:,} more" if more > 0 else f"lines {listed}"


def _refuse_file(path: Path) -> None:
    """Stops with advice if a file was given in place of a model's folder."""
    if path.is_dir():
        return
    from nmt.apps.localization.formats import FORMATS  # slow to import

    if path.suffix.lower() in FORMATS and path.name != "config.json":
        raise NmtError(f"{path} is a catalogue, not a model. Use: nmt localize MODEL --input {path} --output FILE")
    if path.is_file():
        raise NmtError(f"{path} is a file, not a model's folder. To translate it, use: nmt translate MODEL < {path}")


def _typed_lines() -> Iterator[str]:
    """Yields the lines that the user types at a prompt."""
    end_of_input = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
    say(f"Type a sentence and press Enter. To end, press {end_of_input}.")
    with suppress(EOFError):
        while True:
            print("> ", end="", file=sys.stderr, flush=True)
            yield input()
    say("")


def _piped_lines() -> Iterator[str]:
    """Yields the lines of standard input, which is UTF-8 or the UTF-16 that PowerShell writes.

    Only a line feed ends a line. A line past the limit is cut just beyond it, so that it is never held in memory whole.
    """
    stdin = cast(io.TextIOWrapper, sys.stdin)
    if cast(io.BufferedReader, stdin.buffer).peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        stdin.reconfigure(encoding="utf-16", errors="replace", newline="\n")
    else:
        stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline="\n")
    while line := stdin.readline(LONGEST_LINE + 1):
        rest = line  # the remainder of an over-long line is read and thrown away
        while len(rest) > LONGEST_LINE and not rest.endswith("\n"):
            rest = stdin.readline(LONGEST_LINE + 1)
        yield line.removesuffix("\n")
