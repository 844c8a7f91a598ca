import linecache
import sys
from types import ModuleType

import pytest

from nmt.lab.checking import CHECKS
from nmt.lab.notebook_code import solution_code

FIRST_CELL = """
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from nmt.lab import check, save_architecture
from nmt.models.settings import Architecture
from nmt.models.tied import TiedNetwork
"""
GIVEN = ["PAD", "LstmState", "Pair", "Predict", "Hypothesis"]


@pytest.fixture
def run_cell(monkeypatch, capsys):
    """Runs a cell as IPython does, and returns what it printed. Every exercise is solved at first."""
    notebook = ModuleType("notebook")
    notebook.In = []
    monkeypatch.setitem(sys.modules, "notebook", notebook)

    def run(code):
        notebook.In.append(code)
        name = f"<cell {len(notebook.In)}>"
        monkeypatch.setitem(linecache.cache, name, (len(code), None, code.splitlines(keepends=True), name))
        capsys.readouterr()
        exec(compile(code, name, "exec"), vars(notebook))
        return capsys.readouterr().out

    run(FIRST_CELL)
    for name in (*GIVEN, *CHECKS):
        run(solution_code(name))
    return run
