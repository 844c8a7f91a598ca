from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder
from nmt.console.entry import run_command
from nmt.corpus.settings import CorpusSettings, TestSetSettings
from nmt.corpus.test_sets import write_test_set


def main(name: Annotated[str, typer.Argument(help="A key of `tests` in params.yaml.")]) -> None:
    """Fetch or read one test set, and write it line-aligned to data/sets/tests/NAME."""
    settings: TestSetSettings = params.read(key := f"tests.{name}", TestSetSettings)
    with atomic_folder(layout.TEST_SETS / name) as folder:
        write_test_set(settings, params.read("corpus", CorpusSettings).languages, folder, key)


if __name__ == "__main__":
    run_command(main)
