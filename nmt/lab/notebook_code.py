"""Finds the code that defines a name: in the cells that a student has run, or in the solutions."""

import ast
import symtable
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from nmt.base.files import read_json
from nmt.pipeline.folders.lab import NOTEBOOKS, SOLUTIONS

Namespace = dict[str, Any]  # a notebook's global variables
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)


def namespace_of(piece: Any) -> Namespace:
    """Returns the variables of the notebook in which a function or a class was defined."""
    return vars(sys.modules[piece.__module__])


def definitions(cells: Iterable[str]) -> dict[str, str]:
    """Returns, for each name that the cells define, the code of the last statement that does so."""
    found: dict[str, str] = {}
    for cell in cells:
        with suppress(SyntaxError):  # such a cell has defined nothing
            lines = cell.split("\n")
            for statement in ast.parse(cell).body:
                if isinstance(statement, DEFINITIONS):
                    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
                    code = "\n".join(lines[first - 1 : statement.end_lineno])
                    symbols = symtable.symtable(code, "<cell>", "exec").get_symbols()
                    defined = [symbol for symbol in symbols if symbol.is_assigned() or symbol.is_imported()]
                    found |= {symbol.get_name(): code for symbol in defined}
    return found


def names_used(code: str) -> list[str]:
    """Returns the global names that the code reads, inside its functions too."""
    tables = [symtable.symtable(code, "<cell>", "exec")]
    for table in tables:  # the list grows during the loop
        tables += table.get_children()
    symbols = [symbol for table in tables for symbol in table.get_symbols()]
    return sorted({symbol.get_name() for symbol in symbols if symbol.is_global() and symbol.is_referenced()})


def solution_code(name: str) -> str:
    """Returns the code of an exercise's solution."""
    return _solutions()[name]


@cache
def _solutions() -> dict[str, str]:
    cells = read_json(NOTEBOOKS / SOLUTIONS)["cells"]
    return definitions("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def borrow_solution(name: str, namespace: Namespace) -> None:
    """Defines an exercise's solution in a notebook, where it calls the student's own earlier pieces."""
    exec(solution_code(name), namespace)
    namespace[name].is_borrowed = True


def is_borrowed(piece: Any) -> bool:
    """Tells whether this is a solution that stands in for a student's code."""
    return getattr(piece, "is_borrowed", False) is True
