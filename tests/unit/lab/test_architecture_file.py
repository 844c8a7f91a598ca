"""A student's classes become a file of architectures/, with all that they use of the notebook."""

import pytest

from nmt import NmtError
from nmt.lab.notebook_code import solution_code
from nmt.models import architectures
from nmt.models.settings import parse_architecture
from nmt.models.trial import try_architecture
from nmt.pipeline.folders.lab import EXERCISES

SAVE = "save_architecture('mine', Seq2SeqSettings, Seq2Seq)"
OWN_HELPERS = """
import torch.nn.functional as F
from functools import cache

AXIS = 2
scores = "a variable of the notebook, which attend's own hides"

@cache
def root(width):
    return width**0.5
"""


@pytest.fixture
def file(run_cell, tmp_path, monkeypatch):
    monkeypatch.setattr(architectures, "FOLDER", tmp_path / "architectures")
    (tmp_path / EXERCISES).touch()
    for name in ("Seq2SeqSettings", "Seq2Seq"):
        run_cell(solution_code(name))
    return tmp_path / "architectures/mine.py"


def passes_nmt_check():
    try_architecture(parse_architecture({"arch": "mine", "width": 8}, "mine"), "mine")


def test_the_file_has_the_students_last_code_and_their_helpers(run_cell, file):
    run_cell(OWN_HELPERS)
    own = solution_code("attend").replace("math.sqrt", "root").replace("scores.masked", "F.softmax(scores.masked")
    own = own.replace(".softmax(dim=2)", ", AXIS)")
    run_cell(f"{own}\ncheck(attend)")
    with pytest.raises(SyntaxError):
        run_cell("def attend(:")
    assert "all your own" in run_cell(SAVE)
    assert own in file.read_text()
    assert "@cache\ndef root" in file.read_text()
    assert "a variable of the notebook" not in file.read_text()
    assert "beam_search" not in file.read_text()
    passes_nmt_check()


def test_a_wrong_piece_is_replaced_by_the_solution_until_it_is_mended(run_cell, file):
    run_cell(solution_code("attend").replace("dim=2", "dim=1") + "\ncheck(attend)")
    assert "the solution in place of your attend" in run_cell(SAVE)
    assert solution_code("attend") in file.read_text()
    passes_nmt_check()
    run_cell(solution_code("attend").replace("dim=2", "dim=-1") + "\ncheck(attend)")
    assert "all your own" in run_cell(SAVE)
    assert "dim=-1" in file.read_text()


def test_nothing_is_written_outside_a_labs_folder(run_cell, file, tmp_path):
    (tmp_path / EXERCISES).unlink()
    with pytest.raises(NmtError, match="nmt lab"):
        run_cell(SAVE)
    assert not file.exists()
