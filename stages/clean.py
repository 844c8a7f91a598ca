from typing import Annotated

import typer

from nmt.base import params
from nmt.console.entry import run_command
from nmt.experiment.cleaning import clean_corpus, clean_entry


def main(entry: Annotated[str | None, typer.Argument(help="A key of `data`; the corpus unless given.")] = None) -> None:
    """Copy raw text without its empty, over-long, duplicate and leaked pairs, and count them."""
    params.raw("clean" if entry is None else f"data.{entry}")  # says if there is no experiment, or no such entry
    if entry is None:
        clean_corpus()
    else:
        clean_entry(entry)


if __name__ == "__main__":
    run_command(main)
