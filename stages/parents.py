from pathlib import Path
from typing import Any

from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder, checksum, write_text
from nmt.experiment import params
from nmt.training.settings import read_extras


def main() -> None:
    """Record the checksum of the folder that each model starts from, so DVC retrains it when that folder changes."""
    with atomic_folder(layout.PARENTS) as folder:
        for name in params.read("models", dict[str, Any]):
            init = read_extras(f"models.{name}").init
            write_text(folder / f"{name}.txt", f"{checksum(Path(init)) if init else 'none'}\n")


if __name__ == "__main__":
    run_command(main)
