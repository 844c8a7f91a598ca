import warnings
from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.files import aligned, atomic_folder, read_lines, write_lines
from nmt.base.records import SystemRecord
from nmt.base.sets import all_sets
from nmt.base.text import ParallelText, squeeze
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.experiment.systems import OutsideSettings


def main(name: Annotated[str, typer.Argument(help="A key of `outside` in params.yaml.")]) -> None:
    """Check translations that were made elsewhere against the sets, and copy them to translations/NAME."""
    settings: OutsideSettings = params.read(f"outside.{name}", OutsideSettings)
    corpus = ParallelText.open(layout.CLEAN).languages
    languages = corpus.reversed() if settings.reverse else corpus
    sets = {f"{each.name}.txt": each.towards(languages) for each in all_sets()}
    files = [path for path in sorted(Path(settings.path).iterdir()) if not path.name.startswith((".", "README"))]
    if not any(path.name in sets for path in files):
        raise NmtError(f"outside.{name}.path: {settings.path} holds none of {', '.join(sets)}.")
    with atomic_folder(layout.TRANSLATIONS / name) as folder:
        for path in files:
            if path.name not in sets:
                warnings.warn(f"{path} is not scored, as it is none of {', '.join(sets)}.", stacklevel=2)
                continue
            source, _ = sets[path.name].text.paths(sets[path.name].split)
            outputs, sources = list(map(squeeze, read_lines(path))), sets[path.name].sources()
            lines = [output for output, _ in aligned(outputs, sources, path, source)]
            write_lines(folder / path.name, lines + sources[len(lines) :])  # only blank sources can be left over
            say(f"{name}: took {len(sources):,} lines from {path}")
    SystemRecord(kind="outside", languages=languages, settings=settings.model_dump()).write(layout.system_record(name))


if __name__ == "__main__":
    run_command(main)
