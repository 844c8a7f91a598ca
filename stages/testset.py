"""The `testset` stage: reads a further test set, checks its files, and writes it as line-aligned text."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.data_stages import make_outputs
from nmt.base.files import atomic_folder
from nmt.base.plans import Plan
from nmt.base.settings import validate
from nmt.console.warnings import keeping_warnings
from nmt.data.cleaning.settings import CleanSettings
from nmt.data.cleaning.slipped_lines import refuse_slips
from nmt.data.cleaning.wrong_language_files import refuse_mixed_up_files
from nmt.data.corpus.settings import CorpusSettings, TestSetSettings
from nmt.data.corpus.test_sets import write_test_set
from nmt.data.corpus.writing import record_warnings
from stages.command import run_stage

CODE = ("stages/testset.py", "nmt/base", "nmt/data/cleaning", "nmt/data/corpus")


def main(name: Annotated[str, typer.Argument(help="A key of `tests` in params.yaml.")]) -> None:
    """Fetch or read one test set, and write it line-aligned to data/sets/tests/NAME.

    Reads that entry of `tests`, the keys `corpus` and `clean`, and the files that the entry names.

    Writes data/sets/tests/NAME.
    """
    key = f"tests.{name}"
    settings: TestSetSettings = params.read(key, TestSetSettings)
    languages = params.read("corpus", CorpusSettings).languages.beside(settings.source, settings.target)
    checks_alignment = validate(CleanSettings, params.section("clean"), "clean").checks_alignment
    destination = layout.TEST_SETS / name

    def write() -> None:
        with atomic_folder(destination) as folder:
            with keeping_warnings() as warned:
                write_test_set(settings, languages, folder, key)
                refuse_mixed_up_files(folder, may_be_misnamed=False)
                if checks_alignment:
                    refuse_slips(folder)
            record_warnings(folder, warned)

    reads = [Path(settings.path)] if settings.path and Path(settings.path).exists() else []
    in_full = settings.model_dump() | {"languages": languages, "checks_alignment": checks_alignment}
    plan = Plan.of(in_full, reads, CODE).from_keys(key)
    make_outputs(f"testset {name}", plan, [destination], write)


if __name__ == "__main__":
    run_stage(main)
