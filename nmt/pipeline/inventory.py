"""Writes the two files through which the last stages of dvc.yaml depend on all that came before them.

`decode` and `report` read what nearly every stage writes. If they named all that, `dvc dag` would draw an edge from
each stage to each of them, and be several screens wide. So `plan` takes the checksums of all text, and `ensemble`
passes them on with those of all systems. The later stages depend on these lists.
"""

from collections.abc import Iterable
from pathlib import Path

from nmt.base import layout
from nmt.base.checksums import content_checksum
from nmt.base.files import write_json, write_text
from nmt.base.plans import plan_file

# The plan of the clean text has the checksums of all raw text.
TEXT = (layout.OWN_PLANS, plan_file(layout.CLEAN), layout.CLEAN, layout.BATCHES)
SETS = (layout.CLEAN_SETS, layout.TEST_SETS)
SYSTEMS = (layout.MODELS, layout.STUDENTS, layout.ENSEMBLES, layout.SYSTEM_RECORDS, layout.TRAIN_LOGS)


def list_text() -> None:
    """Lists the corpus, the further sets, and the user's files."""
    _write(layout.TEXT_INVENTORY, [*TEXT, *SETS])
    _keep_folders(layout.SYNTHETIC, layout.STUDENTS)


def list_systems() -> None:
    """Lists the systems with their logs, the synthetic sets, and the list of all other text."""
    _keep_folders(layout.ENSEMBLES, layout.SCORES)
    _write(layout.SYSTEMS_INVENTORY, [*SYSTEMS, layout.UNCLEANED, layout.SYNTHETIC, layout.TEXT_INVENTORY])


def _keep_folders(*folders: Path) -> None:
    """Puts a file into folders that may have no entries, as DVC cannot depend on a folder that is missing."""
    for folder in folders:
        write_text(folder / ".keep", "A later stage depends on this folder, even if it holds nothing else.\n")


def _write(inventory: Path, paths: Iterable[Path]) -> None:
    write_json(inventory, {path.as_posix(): content_checksum(path) for path in paths if path.exists()})
