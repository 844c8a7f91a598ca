import re
import warnings
from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder, write_json, write_lines
from nmt.base.records import SystemRecord
from nmt.base.sets import HeldOutSet, all_sets
from nmt.base.text import Languages
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.outside import read_translations
from nmt.pipeline.systems import OutsideSettings

SEED_FOLDER = re.compile(r"seed-([0-9]+)")
MOST_UNTRANSLATED = 0.1  # of a set's rows; the report leaves them out for every system, so they must be few


def main(name: Annotated[str, typer.Argument(help="A key of `outside` in params.yaml.")]) -> None:
    """Check translations that were made elsewhere against the sets, and copy them to translations/NAME."""
    settings: OutsideSettings = params.read(f"outside.{name}", OutsideSettings)
    sets = {f"{each.name}.txt": each for each in all_sets()}
    with keeping_warnings() as warned:
        runs = _runs(Path(settings.path), list(sets))
    if not (files := [file for file in sets if any((run / file).exists() for run in runs.values())]):
        raise NmtError(f"outside.{name}.path: {settings.path} holds none of {', '.join(sets)}.")
    read = {file: settings.direction(sets[file].languages) for file in files}
    directions = list(dict.fromkeys(read.values()))
    if any(sets[file].languages.among(directions) != read[file] for file in files):
        raise NmtError(f"outside.{name}.reverse: its sets go both ways already. Give each way an entry of its own.")
    texts = {seed: {file: _read(run / file, sets[file], read[file]) for file in files} for seed, run in runs.items()}
    with keeping_warnings() as unscored:
        lacking = {file: _rows_to_leave_out(name, sets[file], [run[file] for run in texts.values()]) for file in files}
    files = [file for file in files if lacking[file] is not None]
    for seed, text in texts.items():
        if (same := next(other for other in texts if texts[other] == text)) != seed:
            raise NmtError(
                f"{runs[same]} and {runs[seed]} hold the same translations. "
                "One run that counts twice would make the verdicts too sure; remove one."
            )

    first, *further = texts
    with atomic_folder(home := layout.TRANSLATIONS / name) as folder:
        for file in files:
            lines = {seed: [line or "" for line in text[file]] for seed, text in texts.items()}
            write_lines(folder / file, lines[first])
            seeds_file = folder / layout.further_seeds(name, sets[file].name).relative_to(home)
            write_json(seeds_file, {seed: lines[seed] for seed in further})
            paths = ", ".join(str(run / file) for run in runs.values())
            say(f"{name}: took {len(lines[first]):,} lines from {paths}")
    SystemRecord.of(
        "outside",
        directions,
        settings=settings.model_dump(),
        seeds=list(runs) if further else [],
        warnings=warned + unscored,
        untranslated={sets[file].name: rows for file, rows in lacking.items() if rows},
    ).write(layout.system_record(name))


def _runs(root: Path, files: list[str]) -> dict[int, Path]:
    """Each run's folder by its seed. The files in `root` itself come first, under the lowest number that is free."""
    runs: dict[int, Path] = {}
    for path in sorted(root.iterdir()):
        match = path.is_dir() and SEED_FOLDER.fullmatch(path.name)
        if match and (other := runs.setdefault(int(match[1]), path)) != path:
            raise NmtError(f"{other} and {path} name the same seed.")
    for folder in (root, *runs.values()):
        for path in sorted(set(folder.iterdir()) - set(runs.values())):
            if path.name not in files and not path.name.startswith((".", "README")):
                warnings.warn(f"{path} is not scored, as it is none of {', '.join(files)}.", stacklevel=2)
    unnumbered = {min(set(range(1, len(runs) + 2)) - set(runs)): root}
    return (unnumbered if any((root / file).exists() for file in files) else {}) | dict(sorted(runs.items()))


def _read(path: Path, held_out: HeldOutSet, direction: Languages) -> list[str | None]:
    if not path.is_file():
        raise NmtError(f"There is no file {path}. Every run of a system must translate the same sets.")
    return read_translations(path, held_out.text.read_as(direction), held_out.split)


def _rows_to_leave_out(name: str, held_out: HeldOutSet, runs: list[list[str | None]]) -> list[int] | None:
    """Returns the rows that a run lacks, as the set gained them later; or None if they are too many to leave out."""
    rows = [row for row, lines in enumerate(zip(*runs, strict=True)) if None in lines]
    if len(rows) <= MOST_UNTRANSLATED * len(runs[0]):
        return rows
    warnings.warn(
        f"{name} is not scored on {held_out.name}, as {len(rows):,} of its {len(runs[0]):,} rows are new since they "
        f"were translated. Translate the set again: it is in {held_out.text.folder}.",
        stacklevel=2,
    )
    return None


if __name__ == "__main__":
    run_command(main)
