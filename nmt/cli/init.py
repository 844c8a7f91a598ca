"""`nmt init` makes a new experiment folder with its own copy of the code."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.console.progress import say
from nmt.pipeline.folders.template import RECIPE_NAMES


def init(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    recipe: Annotated[str, typer.Option(help=f"One of: {', '.join(RECIPE_NAMES)}.")] = "default",
    corpus: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Your corpus, which is copied: a folder or a file. Repeat it for two files, the source's first.",
        ),
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="LANG", help="The language to translate from.")] = None,
    target: Annotated[str | None, typer.Option(metavar="LANG", help="The language to translate into.")] = None,
) -> None:
    """Make a self-contained experiment folder, ready for `dvc repro`."""
    from nmt.pipeline.folders.creating import create_experiment

    create_experiment(folder, recipe, corpus or [], source, target)
    say(f"Made {folder}. Go there, look over params.yaml, and run `dvc repro`.")
