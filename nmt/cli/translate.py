"""`nmt translate`."""

import codecs
import json
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, cast

import typer
import webencodings

from nmt.base.files import split_lines
from nmt.base.settings import validate
from nmt.cli.options import BatchSize, Folders, GlossaryOption, MemoryOption, PatternsOption, load, loading_flags
from nmt.cli.output import emit
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.search.settings import Length, Search, SearchOptions
from nmt.translation.settings import LoadOptions

DEFAULT = SearchOptions()
BAD_BYTES = "\udcff"  # half a character, which no text that decodes can hold


@loading_flags()
def translate(
    context: typer.Context,
    folders: Folders,
    loading: LoadOptions,
    search: Annotated[Search, typer.Option(help="How a translation is chosen.")] = DEFAULT.search,
    beam: Annotated[int, typer.Option(help="Outputs that beam search keeps open.")] = DEFAULT.beam,
    length: Annotated[Length, typer.Option(help="The cure for too short output.")] = DEFAULT.length,
    alpha: Annotated[float, typer.Option(help="normalize divides by length ** alpha.")] = DEFAULT.alpha,
    max_length: Annotated[int | None, typer.Option(help="In tokens. By the source's length unless given.")] = None,
    n_best: Annotated[int, typer.Option(help="Translations of each line; needs --jsonl.")] = DEFAULT.n_best,
    temperature: Annotated[float, typer.Option(help="sample, mbr: below 1 is more cautious.")] = DEFAULT.temperature,
    top_k: Annotated[int, typer.Option(help="sample, mbr: tokens to draw from; 0 is all.")] = DEFAULT.top_k,
    top_p: Annotated[float, typer.Option(help="sample, mbr: probability to draw from.")] = DEFAULT.top_p,
    samples: Annotated[int, typer.Option(help="mbr: samples of each line.")] = DEFAULT.samples,
    seed: Annotated[int, typer.Option(help="sample, mbr: the same seed gives the same draws.")] = DEFAULT.seed,
    budget: Annotated[int, typer.Option(help="exact: prefixes to expand before giving up.")] = DEFAULT.budget,
    protect: Annotated[
        bool, typer.Option(help="Keep placeholders, markup, code and numbers. Off gives the raw model.")
    ] = DEFAULT.protect,
    patterns: PatternsOption = None,
    glossary: GlossaryOption = None,
    memory: MemoryOption = None,
    split: Annotated[bool | None, typer.Option(help="Sentence by sentence. As --protect unless given.")] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Write a JSON object with scores for each line.")] = False,
    batch_size: BatchSize = DEFAULT.batch_size,
) -> None:
    """Translate standard input, line for line. On a terminal, it prompts for each line."""
    options = {key: context.params[key] for key in SearchOptions.model_fields} | {"patterns": patterns or []}
    validate(SearchOptions, options)
    if n_best > 1 and not jsonl:
        raise NmtError("--n-best needs --jsonl, so that each input line still gives one output line.")
    for name in folders:
        _refuse_file(Path(name))
    translator = load(folders, loading)
    undecoded: list[int] = []
    failed: list[int] = []
    lines = _typed_lines() if sys.stdin.isatty() else _piped_lines(undecoded)
    if sys.stdin.isatty():
        options["batch_size"] = 1
    for number, found in enumerate(translator.search(lines, **options), 1):
        if not found[0].text and found[0].score is None:  # an empty source has a score
            failed.append(number)
        if jsonl:
            emit(json.dumps(found[0].as_json() | {"n_best": [each.as_json() for each in found]}, ensure_ascii=False))
            continue
        emit(found[0].text)
        if found[0].finished is False:
            warnings.warn(f"Line {number}: exact search ran out of budget; this is the best it found.", stacklevel=1)
    if undecoded:
        raise NmtError(
            f"The input is not UTF-8 in {_line_and_more(undecoded)}, where the translation cannot be trusted. "
            "Convert it, for example with: iconv -f windows-1252 -t utf-8"
        )
    if failed:
        raise NmtError(f"There is no translation of {_line_and_more(failed)}, where the output is empty.")


def _line_and_more(numbers: list[int]) -> str:
    return f"line {numbers[0]}" + (f" and {len(numbers) - 1:,} more" if numbers[1:] else "")


def _refuse_file(path: Path) -> None:
    if path.is_dir():
        return
    from nmt.localization.formats import FORMATS  # slow to import

    if path.suffix.lower() in FORMATS and path.name != "config.json":
        raise NmtError(f"{path} is a catalogue, not a model. Use: nmt localize MODEL --input {path} --output FILE")
    if path.is_file():
        raise NmtError(f"{path} is a file, not a model's folder. To translate it, use: nmt translate MODEL < {path}")


def _typed_lines() -> Iterator[str]:
    say("Type a sentence and press Enter. Ctrl-D ends.")
    with suppress(EOFError):
        while True:
            print("> ", end="", file=sys.stderr, flush=True)
            yield input()
    say("")


def _piped_lines(undecoded: list[int]) -> Iterator[str]:
    """One bad byte must not cost the other lines their translations, so it becomes U+FFFD.

    `undecoded` gets the numbers of such lines.
    """
    codecs.register_error("nmt.mark", lambda error: (BAD_BYTES, cast(UnicodeDecodeError, error).end))
    read = partial(sys.stdin.buffer.readline, 1 << 16)
    if len(first := read()) < len(codecs.BOM_UTF8):  # or the decoder would wait for more, to see if it is such a mark
        first = codecs.BOM_UTF8 + first
    chunks, _ = webencodings.iter_decode(chain([first], iter(read, b"")), "utf-8", errors="nmt.mark")
    for number, line in enumerate(split_lines(chunks, "standard input", limit=math.inf), 1):
        if BAD_BYTES in line:
            undecoded.append(number)
        elif "\ufffd" in line:
            warnings.warn(f"Line {number} holds U+FFFD, which stands for a character that was lost.", stacklevel=1)
        yield line.replace(BAD_BYTES, "\ufffd")
