"""A student's folder for the lab: an experiment folder of the recipe `lab`, with the notebooks at its top."""

from pathlib import Path

from nmt.base.files import write_bytes
from nmt.pipeline.folders.creating import create_experiment
from nmt.pipeline.folders.template import RECIPES

RECIPE = "lab"
NOTEBOOKS = RECIPES / RECIPE  # the originals, which no student edits
EXERCISES, SOLUTIONS = "exercises.ipynb", "solutions.ipynb"


def is_lab(folder: Path) -> bool:
    """Tells whether a folder was made for the lab. Its student may have deleted one of the notebooks."""
    return (folder / EXERCISES).is_file() or (folder / SOLUTIONS).is_file()


def prepare_lab(folder: Path) -> None:
    """Makes a folder for the lab. If it is there already, a missing notebook is put back, and nothing is replaced."""
    if not is_lab(folder):
        create_experiment(folder, RECIPE, corpus=[], source=None, target=None)
    for name in (EXERCISES, SOLUTIONS):
        if not (folder / name).exists():
            write_bytes(folder / name, (NOTEBOOKS / name).read_bytes())
