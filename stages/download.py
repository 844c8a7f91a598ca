"""The `download` stage: reads a corpus in any format, and writes it as line-aligned text."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.data_stages import make_outputs
from nmt.base.files import atomic_folder
from nmt.base.plans import Plan
from nmt.console.warnings import keeping_warnings
from nmt.data.corpus.registry import write_corpus
from nmt.data.corpus.settings import CorpusSettings
from nmt.data.corpus.writing import record_warnings
from nmt.pipeline.corpora import own_path, read_corpus, read_data_entry
from stages.command import run_stage

CODE = ("stages/download.py", "nmt/base", "nmt/data/corpus", "nmt/pipeline/corpora.py")


def main(entry: Annotated[str | None, typer.Argument(help="A key of `data`; the corpus unless given.")] = None) -> None:
    """Fetch or read the corpus, and write it line-aligned to data/raw; or ENTRY, to data/sets/raw/ENTRY.

    Downloads are checksummed and cached. NMT_MIRROR names a folder to look in first.

    Reads the key `corpus`, or that entry of `data`, and the files that it names.

    Writes data/raw, or data/sets/raw/ENTRY.
    """
    settings = read_data_entry(entry) if entry else read_corpus()
    key = f"data.{entry}" if entry else "corpus"
    destination = layout.RAW_SETS / entry if entry else layout.RAW
    own_files = own_path(settings)
    reads = [own_files] if own_files and own_files.exists() else []  # reading has a better message for a missing one
    plan = Plan.of(settings.model_dump(), reads, CODE).from_keys(key)
    make_outputs(f"download {entry or ''}".strip(), plan, [destination], lambda: _write(settings, key, destination))


def _write(settings: CorpusSettings, key: str, destination: Path) -> None:
    with atomic_folder(destination) as folder:
        with keeping_warnings() as warned:
            write_corpus(settings, folder, key)
        record_warnings(folder, warned)


if __name__ == "__main__":
    run_stage(main)
