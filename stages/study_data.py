"""The first stage of studies/dvc.yaml gives the studies the same data as the main pipeline."""

import shutil

from nmt.base import layout
from nmt.base.files import atomic
from nmt.console.entry import run_command


def main() -> None:
    """Copy the main pipeline's cleaned corpus and its vocabulary."""
    for folder in (layout.CLEAN, layout.TOKENS):
        with atomic(folder) as scratch:
            shutil.copytree(".." / folder, scratch)


if __name__ == "__main__":
    run_command(main)
