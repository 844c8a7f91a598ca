"""Which code each stage imports. `python -m tests.declarations` writes that into the deps of both dvc.yaml files."""

import ast
import os
import re
import textwrap
from functools import cache
from pathlib import Path

from nmt.experiment.resume import PRESENTATION

ROOT = Path(__file__).parents[1]
PIPELINES = [ROOT / "dvc.yaml", ROOT / "studies/dvc.yaml"]


def file_of(module):
    return ROOT / f"{module.replace('.', '/')}.py"


@cache
def imports(path):
    """The project's modules that a file imports, inside functions too."""
    found = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = getattr(node, "module", "")
            found |= {file_of(name) for name in (base, *(f"{base}.{alias.name}".lstrip(".") for alias in node.names))}
    return set(filter(Path.is_file, found))


def code_of(script):
    """All that the script imports and that can change its result."""
    found = [script]
    for each in found:
        found.extend(imports(each) - {*found, *map(file_of, PRESENTATION)})
    return set(found)


def modules_in(path):
    return {each for each in (path, *path.rglob("*")) if each.suffix == ".py" and each.name != "__init__.py"}


def rewritten(match, folder):
    indent, anchor, items = match.groups()
    script, *others = (item.strip() for item in items.split(",") if item.strip())
    code = code_of((folder / script).resolve())
    whole = {path.parent for path in code if modules_in(path.parent) <= code}
    paths = sorted({path.parent if path.parent in whole else path for path in code if path.parent.name != "stages"})
    data = [item for item in others if not (re.match(r"(\.\./)?nmt/", item) and modules_in(folder / item))]
    data = [item for item in data if not any(map((folder / item).resolve().is_relative_to, whole))]
    groups = [[script, *(Path(os.path.relpath(path, folder)).as_posix() for path in paths)], data]
    lines = [
        line for group in groups if group for line in textwrap.wrap(", ".join(group) + ",", 110, break_on_hyphens=False)
    ]
    return f"{indent}deps: {anchor or ''}[\n" + "".join(f"{indent}  {line}\n" for line in lines) + f"{indent}]"


if __name__ == "__main__":
    for path in PIPELINES:
        pattern, folder = r"( +)deps: (&\w+ )?\[([^]]*)\]", path.parent
        path.write_text(re.sub(pattern, lambda match, folder=folder: rewritten(match, folder), path.read_text()))
