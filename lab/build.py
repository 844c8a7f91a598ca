"""Writes the lab's two notebooks from their one source, notebook.py. Run it as `python -m lab.build`.

The source is a Python file in jupytext's percent format, so ruff and mypy check it. Each solution stands between the
comments BEGIN SOLUTION and END SOLUTION, and the students' notebook has a stub in its place.
"""

import re
from pathlib import Path

import jupytext
import nbformat

from nmt.base.files import write_text
from nmt.pipeline.folders.lab import EXERCISES, NOTEBOOKS, SOLUTIONS

SOURCE = Path(__file__).with_name("notebook.py")
SOLUTION = re.compile(r"(?ms)^( +)# BEGIN SOLUTION\n(.*?)^ +# END SOLUTION\n")
STUB = "raise NotImplementedError  # your code goes here"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebooks() -> dict[str, str]:
    """Returns the text of each notebook, by its file's name."""
    source = SOURCE.read_text(encoding="utf-8")
    return {
        EXERCISES: _as_notebook(SOLUTION.sub(rf"\1{STUB}\n", source)),
        SOLUTIONS: _as_notebook(SOLUTION.sub(r"\2", source)),
    }


def _as_notebook(source: str) -> str:
    notebook = jupytext.reads(source, fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # a random one would differ in every build
        cell.metadata = {}
    return nbformat.writes(notebook) + "\n"


if __name__ == "__main__":
    for name, text in notebooks().items():
        write_text(NOTEBOOKS / name, text)
