"""`nmt score` and `nmt attention` show what a model makes of a given translation."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from nmt.base.files import read_pairs
from nmt.cli.options import BatchSize, Folders, load, loading_flags
from nmt.cli.output import emit
from nmt.console.errors import NmtError
from nmt.translation.settings import LoadOptions


@loading_flags(without=["engine", "endpoint", "key_variable"])
def score(
    folders: Folders,
    loading: LoadOptions,
    source: Annotated[Path, typer.Option(help="Source sentences, one a line.")],
    target: Annotated[Path, typer.Option(help="Their translations, line for line.")],
    batch_size: BatchSize = 128,
) -> None:
    """Print the log-probability of each pair, in all and token by token, as JSON Lines."""
    from more_itertools import chunked

    translator = load(folders, loading)
    for pairs in chunked(read_pairs(source, target), 8 * batch_size):
        sources, targets = zip(*pairs, strict=True)
        for result in translator.score(sources, targets, batch_size):
            emit(json.dumps(asdict(result), ensure_ascii=False))


@loading_flags(without=["method", "weights", "device", "precision", "engine", "endpoint", "key_variable"])
def attention(
    folder: Annotated[str, typer.Argument(metavar="MODEL", help="A model or ensemble with attention.")],
    sentence: Annotated[str, typer.Argument(help="The source sentence.")],
    loading: LoadOptions,
    target: Annotated[str | None, typer.Option(help="A translation to follow, in place of the model's own.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")] = Path("attention.png"),
) -> None:
    """Draw where a model looks in the source while it writes each token."""
    from nmt.report.figures import heat_map
    from nmt.report.style import save_figure

    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise NmtError(f"--output must end in .png, .svg or .pdf, not {output.name}.")
    translator = load([folder], loading)
    attention_map = translator.attention(sentence, target)
    if attention_map is None:
        raise NmtError(f"{folder} has no attention to draw.")
    save_figure(heat_map(attention_map.source, attention_map.target, attention_map.weights), output)
    print(output)
