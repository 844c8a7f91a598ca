from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder
from nmt.base.records import Origin
from nmt.console.entry import run_command
from nmt.console.warnings import keeping_warnings
from nmt.data.corpus.registry import write_corpus
from nmt.pipeline.corpora import read_corpus, read_data_entry


def main(entry: Annotated[str | None, typer.Argument(help="A key of `data`; the corpus unless given.")] = None) -> None:
    """Fetch or read the corpus, and write it line-aligned to data/raw; or ENTRY, to data/sets/raw/ENTRY.

    Downloads are checksummed and cached. NMT_MIRROR names a folder to look in first.
    """
    settings, key = (read_data_entry(entry), f"data.{entry}") if entry else (read_corpus(), "corpus")
    with atomic_folder(layout.RAW_SETS / entry if entry else layout.RAW) as folder:
        with keeping_warnings() as warned:
            write_corpus(settings, folder, key)
        Origin.read(path := folder / layout.ORIGIN).model_copy(update={"warnings": warned}).write(path)
    if not entry:
        params.note_used("corpus")


if __name__ == "__main__":
    run_command(main)
