"""The stage `outside` takes in translations that were made elsewhere, so that the report can score them.

The system's folder holds a file for each set, such as test.txt. A system that was trained several times has the files
of each further run in a folder of their own, such as seed-2/.
"""

import re
import warnings
from itertools import combinations, count
from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder, remove, write_lines
from nmt.base.plans import Plan, plan_file
from nmt.base.records import SystemRecord
from nmt.base.sets import HeldOutSet, all_sets
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.outside import NOTE, read_translations
from nmt.pipeline.systems import RECORD_SUFFIX, OutsideSettings, record_file
from stages.command import run_stage

CODE = ("stages/outside.py", "nmt/base", "nmt/data/corpus", "nmt/pipeline/outside.py")
SEED_FOLDER = re.compile(r"seed-([0-9]+)")
MOST_UNTRANSLATED = 0.1  # of a set's rows; the report leaves them out for every system, so they must be few

Translations = dict[str, list[str | None]]  # one run's lines, by the name of the file; None where a row has no line


def main(name: Annotated[str, typer.Argument(help="A key of `outside` in params.yaml.")]) -> None:
    """Check translations that were made elsewhere against the sets, and copy them to translations/NAME.

    Reads that entry of `outside`, the folder that it names, and the val and test sets.

    Writes translations/NAME, with its record and its plan beside it. `decode` runs this for every entry.
    """
    settings: OutsideSettings = params.read(f"outside.{name}", OutsideSettings)
    sets = {f"{held_out.name}.txt": held_out for held_out in all_sets()}
    texts = [path for held_out in sets.values() for path in held_out.text.paths(held_out.split)]
    reads = [*filter(Path.exists, [Path(settings.path), NOTE]), *texts]
    plan = Plan.of(settings.model_dump() | {"sets": list(sets)}, reads, CODE).from_keys(f"outside.{name}")
    plan.require_current_inputs()
    if not plan.is_done(layout.TRANSLATIONS / name):
        _take_in(name, settings, sets)
    plan.write_beside(layout.TRANSLATIONS / name, record_file(name), command=f"outside {name}")


def _take_in(name: str, settings: OutsideSettings, sets: dict[str, HeldOutSet]) -> None:
    """Checks a system's files against the sets, which are given by the names of their files, and stores them."""
    with keeping_warnings() as stray_files:
        runs = _find_runs(Path(settings.path), list(sets))
    files = [file for file in sets if any((run / file).exists() for run in runs.values())]
    if not files:
        raise NmtError(f"outside.{name}.path: {settings.path} holds none of {', '.join(sets)}.")

    direction_of = {file: settings.direction(sets[file].languages) for file in files}
    directions = list(dict.fromkeys(direction_of.values()))
    if any(sets[file].languages.among(directions) != direction_of[file] for file in files):
        raise NmtError(f"outside.{name}.reverse: its sets go both ways already. Give each way an entry of its own.")

    by_seed = {
        seed: {file: _read(run / file, sets[file], direction_of[file]) for file in files} for seed, run in runs.items()
    }
    with keeping_warnings() as unscored_sets:
        lacking = {
            file: _rows_to_leave_out(name, sets[file], [run[file] for run in by_seed.values()]) for file in files
        }
    _refuse_identical_runs(runs, by_seed)

    _write(name, [file for file in files if lacking[file] is not None], runs, by_seed)
    SystemRecord.of(
        "outside",
        directions,
        settings=settings.model_dump(),
        seeds=list(runs) if len(runs) > 1 else [],
        warnings=stray_files + unscored_sets,
        untranslated={sets[file].name: rows for file, rows in lacking.items() if rows},
    ).write(record_file(name))


def remove_former_systems() -> None:
    """Removes the copies of the translations of systems that `outside` no longer has."""
    for record in layout.TRANSLATIONS.glob(f"*{RECORD_SUFFIX}"):
        folder = record.with_name(record.name.removesuffix(RECORD_SUFFIX))
        if folder.name not in params.section("outside"):
            for path in (folder, plan_file(folder), record):
                remove(path)


def _find_runs(root: Path, files: list[str]) -> dict[int, Path]:
    """Returns each run's folder by its seed, and warns of files that will not be scored.

    Files in `root` itself are a run too. It comes first, under the lowest seed that no folder has.
    """
    runs: dict[int, Path] = {}
    for path in sorted(root.iterdir()):
        if path.is_dir() and (match := SEED_FOLDER.fullmatch(path.name)):
            seed = int(match[1])
            if seed in runs:
                raise NmtError(f"{runs[seed]} and {path} name the same seed.")
            runs[seed] = path
    for folder in (root, *runs.values()):
        for path in sorted(set(folder.iterdir()) - set(runs.values())):
            if path.name not in files and not path.name.startswith((".", "README")):
                warnings.warn(f"{path} is not scored, as it is none of {', '.join(files)}.", stacklevel=2)
    runs = dict(sorted(runs.items()))
    if any((root / file).exists() for file in files):
        lowest_free_seed = next(seed for seed in count(1) if seed not in runs)
        return {lowest_free_seed: root} | runs
    return runs


def _read(path: Path, held_out: HeldOutSet, direction: Languages) -> list[str | None]:
    """Returns one run's translation of each row of a set."""
    if not path.is_file():
        raise NmtError(f"There is no file {path}. Every run of a system must translate the same sets.")
    return read_translations(path, held_out.text.read_as(direction), held_out.split)


def _rows_to_leave_out(name: str, held_out: HeldOutSet, runs: list[list[str | None]]) -> list[int] | None:
    """Returns the rows that some run has no line for, because the set gained them later.

    If they are too many to leave out, it warns and returns None, and the system is not scored on this set.
    """
    rows = [row for row, lines in enumerate(zip(*runs, strict=True)) if None in lines]
    if len(rows) <= MOST_UNTRANSLATED * len(runs[0]):
        return rows
    warnings.warn(
        f"{name} is not scored on {held_out.name}, as {len(rows):,} of its {len(runs[0]):,} rows are new since they "
        f"were translated. Translate the set again: it is in {held_out.text.folder}.",
        stacklevel=2,
    )
    return None


def _refuse_identical_runs(runs: dict[int, Path], by_seed: dict[int, Translations]) -> None:
    """Stops if two runs hold the same translations, as one is then a copy of the other."""
    for one, other in combinations(runs, 2):
        if by_seed[one] == by_seed[other]:
            raise NmtError(
                f"{runs[one]} and {runs[other]} hold the same translations. "
                "One run that counts twice would make the verdicts too sure; remove one."
            )


def _write(name: str, files: list[str], runs: dict[int, Path], by_seed: dict[int, Translations]) -> None:
    """Stores the translations as `decode` does, with those of each further seed in a folder of their own."""
    with atomic_folder(layout.TRANSLATIONS / name) as folder:
        for file in files:
            for seed, translations in by_seed.items():
                lines = [line or "" for line in translations[file]]
                write_lines(layout.for_seed(folder, list(runs), seed) / file, lines)
            paths = ", ".join(str(run / file) for run in runs.values())
            say(f"{name}: took {len(lines):,} lines from {paths}")


if __name__ == "__main__":
    run_stage(main)
