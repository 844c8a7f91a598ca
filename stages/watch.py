from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.files import checksum, write_lines
from nmt.console.entry import run_command
from nmt.experiment.corpora import read_data_entry


def main(entry: Annotated[str, typer.Argument(help="A key of `data` in params.yaml.")]) -> None:
    """Record the checksum of an entry's own files, if it has any, so that DVC reads them again when they change."""
    settings = read_data_entry(entry)
    own = [Path(settings.path)] if settings.name == "own" and not settings.urls else []
    names = [file.as_posix() for path in own for file in sorted(path.rglob("*"))]  # a name decides a file's split
    write_lines(layout.CHECKSUMS / "data" / f"{entry}.txt", [checksum(*own), *names])


if __name__ == "__main__":
    run_command(main)
