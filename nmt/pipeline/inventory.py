"""Writes the two files through which the last stages of dvc.yaml depend on all that came before them.

`decode` and `report` read what nearly every stage writes. If they named all that, `dvc dag` would draw an edge from
each stage to each of them, and be several screens wide. So `plan` takes the checksums of all text, and `ensemble`
passes them on with those of all systems and of the settings. The later stages depend on these lists.
"""

from collections.abc import Iterable
from pathlib import Path

from nmt.base import layout, params
from nmt.base.checksums import content_checksum
from nmt.base.files import checksum_of_text, write_json, write_text
from nmt.base.plans import plan_file

# The plan of the clean text has the checksums of all raw text.
TEXT = (layout.OWN_PLANS, plan_file(layout.CLEAN), layout.CLEAN, layout.BATCHES)
SETS = (layout.CLEAN_SETS, layout.TEST_SETS)
SYSTEMS = (layout.MODELS, layout.STUDENTS, layout.ENSEMBLES, layout.SYSTEM_RECORDS, layout.TRAIN_LOGS)


def list_text() -> None:
    """Lists the corpus, the further sets, and the user's files."""
    write_json(layout.TEXT_INVENTORY, _checksums([*TEXT, *SETS]))
    _keep_folders(layout.SYNTHETIC, layout.STUDENTS)


def list_systems() -> None:
    """Lists the systems with their logs, the synthetic sets, the list of all other text, and the settings."""
    _keep_folders(layout.ENSEMBLES, layout.SCORES, layout.TUNING)
    files = _checksums([*SYSTEMS, layout.UNCLEANED, layout.SYNTHETIC, layout.TEXT_INVENTORY])
    # DVC can watch named keys or a whole file, but not all keys except `cluster` and `tune`.
    write_json(layout.SYSTEMS_INVENTORY, files | {"settings": checksum_of_text(ascii(params.deciding_results()))})


def _keep_folders(*folders: Path) -> None:
    """Puts a file into folders that may have no entries, as DVC cannot depend on a folder that is missing."""
    for folder in folders:
        write_text(folder / ".keep", "A later stage depends on this folder, even if it holds nothing else.\n")


def _checksums(paths: Iterable[Path]) -> dict[str, str]:
    return {path.as_posix(): content_checksum(path) for path in paths if path.exists()}
