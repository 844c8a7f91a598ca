"""Tests `nmt localize` on three real projects, with every fourth translation taken out of their catalogues.

Each project is filled, checked with its own tools, and filled again, which must change nothing. Run `python -m
bench.catalogues MODEL` with a model from English to German. It needs gettext and npm.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import polib
from tabulate import tabulate

from bench.harness import WORK, measure
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.data.corpus import django
from nmt.data.corpus.fetch import fetch_wheel

FOLDER = WORK / "catalogues"
EVERY = 4
# A script that loads a file with Angular's own parser, which checks inline codes and ICU messages too.
ANGULAR_PARSER = """
import {Xliff, Xliff2} from "./angular/package/fesm2022/compiler.mjs"
import {readFileSync} from "fs"
const text = readFileSync(process.argv[1], "utf8")
new (text.includes("document:2.0") ? Xliff2 : Xliff)().load(text, "")
"""


def django_project(root: Path, german_only: bool = False, every: int | None = EVERY) -> None:
    """Unpacks Django's PO files, and empties one German entry in `every`."""
    with zipfile.ZipFile(fetch_wheel("django", django.VERSION, django.SHA256, megabytes=8)) as wheel:
        names = [name for name in wheel.namelist() if name.endswith(".po")]
        wheel.extractall(root, [name for name in names if "/de/" in name or not german_only])
    for path in root.rglob("de/LC_MESSAGES/*.po"):
        catalogue = polib.pofile(path)
        for entry in catalogue[::every] if every else ():
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        path.write_text(gettext("msgcat", "-", text=str(catalogue)), encoding="utf-8")


def check_po(path: Path) -> None:
    """Stops unless gettext accepts a PO file, and would wrap its lines the same way."""
    gettext("msgfmt", "--check", "--use-fuzzy", "--output-file", os.devnull, path)
    if gettext("msgcat", path) != path.read_text(encoding="utf-8"):
        raise NmtError(f"gettext would wrap {path} otherwise.")


def zod_project(root: Path) -> None:
    """Unpacks zod-i18n-map's JSON files, and removes every fourth German text."""

    def thinned(tree: dict[str, Any], turns: Iterator[int]) -> dict[str, Any]:
        kept = {key: value for key, value in tree.items() if isinstance(value, dict) or next(turns) % EVERY}
        return {key: thinned(value, turns) if isinstance(value, dict) else value for key, value in kept.items()}

    from_npm("zod-i18n-map@2.27.0", "package/locales/", root)
    path = root / "package/locales/de/zod.json"
    tree = thinned(json.loads(path.read_bytes()), iter(range(sys.maxsize)))
    path.write_text(json.dumps(tree, indent=2, ensure_ascii=False), encoding="utf-8")


def check_json(path: Path) -> None:
    """Stops unless each text of a JSON catalogue has the same variables as its source."""

    def compare(source: Any, translation: Any) -> None:
        if isinstance(source, dict):
            for key in source.keys() & translation.keys():
                compare(source[key], translation[key])
        elif set(re.findall(r"\{\{.*?\}\}", source)) != set(re.findall(r"\{\{.*?\}\}", translation)):
            raise NmtError(f"{path}: {translation!r} lacks a variable of {source!r}, or adds one.")

    compare(json.loads((path.parents[1] / "en" / path.name).read_bytes()), json.loads(path.read_bytes()))


def angular_project(root: Path) -> None:
    """Unpacks SBB Angular's XLIFF files, and removes every fourth German translation.

    The file of version 1.2 loses only targets. That of version 2.0 loses whole units, which its template brings back.
    """
    from_npm("@sbb-esta/angular@17.8.2", "package/i18n/", root)
    from_npm("@angular/compiler@17.3.12", "package/fesm2022/compiler.mjs", FOLDER / "angular")
    for folder, tag in (("xlf", "target"), ("xlf2", "unit")):
        path = root / "package/i18n" / folder / "messages.de-CH.xlf"
        parts = re.split(rf"(\s*<{tag}\b.*?</{tag}>)", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        del parts[1 :: 2 * EVERY]  # the elements stand at the odd indices, between the text around them
        path.write_text("".join(parts), encoding="utf-8")


def check_xliff(path: Path) -> None:
    """Stops unless Angular reads an XLIFF file, no unit is missing, and each target has its source's inline codes."""
    measure(["node", "--input-type=module", "--eval", ANGULAR_PARSER, path], FOLDER)
    units = [
        [element for element in ElementTree.parse(file).iter() if element.find("{*}source") is not None]
        for file in (path, path.with_name("messages.xlf"))
    ]
    pairs = [(unit[0], target) for unit in units[0] if (target := unit.find("{*}target")) is not None]
    codes = [[sorted(str(code.attrib.get("id")) for code in side) for side in pair] for pair in pairs]
    if len(units[0]) != len(units[1]) or any(source != target for source, target in codes):
        raise NmtError(f"{path} lacks a unit, or a target has other codes than its source.")


# For each project: how to prepare it, the pattern of its German catalogues, and how to check one.
PROJECTS: dict[str, tuple[Callable[[Path], None], str, Callable[[Path], None]]] = {
    "Django (PO)": (django_project, "de/LC_MESSAGES/*.po", check_po),
    "zod-i18n-map (i18next JSON)": (zod_project, "de/zod.json", check_json),
    "SBB Angular (XLIFF 1.2 and 2.0)": (angular_project, "*.de-CH.xlf", check_xliff),
}


def gettext(*command: object, text: str | None = None) -> str:
    """Runs one of gettext's programs on `text`, and returns its output."""
    result = subprocess.run(list(map(str, command)), input=text, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        raise NmtError(result.stderr)
    return result.stdout


def from_npm(package: str, part: str, root: Path) -> None:
    """Unpacks the files of an npm package whose names start with `part`."""
    name = measure(["npm", "pack", "--silent", package], FOLDER).output.strip()
    with tarfile.open(FOLDER / name) as archive:
        archive.extractall(root, [member for member in archive if member.name.startswith(part)], filter="data")


def localize(model: Path, root: Path) -> tuple[str, float]:
    """Runs `nmt localize` on a project, and returns its output and the CPU seconds that it took."""
    before = os.times()
    usage = measure(
        [sys.executable, "-m", "nmt", "localize", model.resolve(), "--device", "cpu", "--project", "."], root
    )
    after = os.times()
    return usage.output, after.children_user + after.children_system - before.children_user - before.children_system


def contents(root: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def main(model: Path) -> None:
    """Print what was filled in each project, and how long it took. A failed check is an error."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    rows = []
    for name, (prepare, pattern, check) in PROJECTS.items():
        root = FOLDER / name.split()[0]
        prepare(root)
        output, first = localize(model, root)
        filled = contents(root)
        _, second = localize(model, root)
        if contents(root) != filled:
            raise NmtError(f"The second run changed {name}.")
        paths = list(root.rglob(pattern))
        for path in paths:
            check(path)
        counts = [sum(map(int, re.findall(rf"(\d+) {what}", output))) for what in ("entries filled", "left untr")]
        rows.append((name, len(paths), *counts, f"{first:.1f}", f"{second:.1f}"))
    print(tabulate(rows, ("Project", "Catalogues", "Filled", "Left empty", "CPU seconds", "Second run"), "pipe"))


if __name__ == "__main__":
    run_command(main)
