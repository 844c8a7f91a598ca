from typing import Annotated

import typer

from nmt.base.errors import run_command
from nmt.experiment import params
from nmt.experiment.cleaning import clean_corpus, clean_entry


def main(entry: Annotated[str | None, typer.Argument(help="A key of `data`; the corpus unless given.")] = None) -> None:
    """Copy raw text without its empty, over-long, duplicate and leaked pairs, and count them."""
    if entry is None:
        clean_corpus()
    else:
        params.raw(f"data.{entry}")  # names the entries, if this is none of them
        clean_entry(entry)


if __name__ == "__main__":
    run_command(main)
