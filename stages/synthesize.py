from collections.abc import Iterator
from itertools import compress
from typing import Annotated

import typer
from more_itertools import chunked

from nmt.base import layout
from nmt.base.files import atomic_folder, read_json, read_lines, write_json, write_lines
from nmt.base.records import Origin
from nmt.base.resume import work_folder, working_in
from nmt.base.text import Pair, ParallelText
from nmt.console.entry import run_command
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.experiment.synthetic import read_synthesis
from nmt.translation.batch import NoteTally, open_for
from nmt.translation.engines.interface import ENDPOINT
from nmt.translation.plan import CODE

LINES_PER_SAVE = 2048


def main(
    name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")],
    clean: Annotated[bool, typer.Option(help="Clean and tag the pairs, into data/synthetic/NAME.")] = True,
) -> None:
    """Translate text into training pairs. It streams, and goes on from the last save if a run was cut short."""
    plan = read_synthesis(name)
    direction, written = plan.teaching
    translator = open_for(plan.teachers, direction, plan.decoding.settings, plan.settings.method, plan.settings.weights)
    work, notes = work_folder(name, plan.in_full(), CODE), NoteTally()
    options = plan.decoding.options(direction)
    cut_off: list[Pair] = []

    def pairs() -> Iterator[Pair]:
        for number, chunk in enumerate(chunked(plan.lines(), LINES_PER_SAVE)):
            saved, flags = work / f"{number}.txt", work / f"{number}.json"
            if not saved.exists() or translator.engine.name == ENDPOINT:  # whose kept replies must be counted
                found = list(notes.translate(translator, chunk, options, number * LINES_PER_SAVE + 1))
                write_json(flags, [best.cut_off for best in found])
                write_lines(saved, (best.text for best in found))
            sides = (chunk, read_lines(saved)) if direction == written else (read_lines(saved), chunk)
            made = list(zip(*sides, strict=True))
            cut_off.extend(compress(made, read_json(flags)))
            yield from made

    with working_in(work), atomic_folder(layout.UNCLEANED / name) as folder:
        if (work / "0.txt").exists():
            say(f"{name}: going on from the last save")
        text = ParallelText.create(folder, written)
        count = text.write("train", track(pairs(), name))
        text.write(layout.CUT_OFF, cut_off)
        with keeping_warnings() as warned:
            notes.warn(name)
        Origin(warnings=warned).write(folder / layout.ORIGIN)
        if usage := notes.usage():
            usage.write(folder / layout.USAGE)
    say(f"{name}: translated {count:,} lines, {direction}")
    if clean:
        from stages.clean import main as clean_set

        clean_set(name)


if __name__ == "__main__":
    run_command(main)
