from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.files import checksum, write_lines
from nmt.base.records import SystemRecord
from nmt.console.entry import run_command
from nmt.experiment.teaching import read_synthetic


def main(name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")]) -> None:
    """Record the checksum of a synthetic set's models and text, so that DVC makes it anew only when they change."""
    settings = read_synthetic(name)
    text = settings.input(SystemRecord.read(layout.system_record(settings.by[0])).languages)
    write_lines(layout.CHECKSUMS / "teachers" / f"{name}.txt", map(checksum, [*settings.teachers, text]))


if __name__ == "__main__":
    run_command(main)
