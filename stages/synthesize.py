from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Annotated

import typer
from more_itertools import chunked, consume

from nmt.base import layout
from nmt.base.files import atomic_folder, read_json, read_lines, write_json, write_lines
from nmt.base.processes import Processes, join_processes
from nmt.base.records import Origin
from nmt.base.resume import work_folder, working_in
from nmt.base.text import Pair, ParallelText
from nmt.console.entry import run_command
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.launching import launch, must_launch
from nmt.pipeline.retries import repeat_in_next_run
from nmt.pipeline.synthetic import SynthesisPlan, read_synthesis
from nmt.translation.batch import Translated, open_for
from nmt.translation.kinds.table import named_model
from nmt.translation.plan import CODE

LINES_PER_SAVE = 2048


def main(
    name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")],
    clean: Annotated[bool, typer.Option(help="Clean and tag the pairs, into data/synthetic/NAME.")] = True,
) -> None:
    """Translate text into training pairs. It streams, and goes on from the last save if a run was cut short."""
    plan = read_synthesis(name)
    if must_launch(plan.settings.processes) and named_model(plan.teachers[0]).has_weights:
        arguments = ["stages.synthesize", name, "--clean" if clean else "--no-clean"]
        launch(plan.settings.processes, plan.settings.device, arguments)
        return
    with join_processes() as processes:
        _synthesize(plan, processes)
    if clean and processes.leads:
        from stages.clean import main as clean_set

        clean_set(name)


def _synthesize(plan: SynthesisPlan, processes: Processes) -> None:
    name, (direction, written) = plan.name, plan.teaching
    translator = open_for(plan.teachers, direction, plan.decoding.settings, plan.settings.method, plan.settings.weights)
    work, options = work_folder(name, plan.in_full(), CODE), plan.decoding.options(direction)
    runs_here = named_model(plan.teachers[0]).has_weights
    whole, cut_off = Translated(), list[Pair]()

    def parts() -> Iterator[tuple[tuple[int, list[str]], Translated]]:
        saved = processes.from_leader(lambda: {int(path.stem) for path in work.glob("[0-9]*.txt")})
        if saved and processes.leads:
            say(f"{name}: going on from the last save")

        def translate(part: tuple[int, list[str]]) -> Translated:
            number, lines = part
            if number in saved and runs_here:  # a server's stored replies are read again, to count their cost
                return Translated(lines=len(lines))
            return Translated.translate(translator, lines, options)

        return processes.share(translate, enumerate(chunked(plan.lines(), LINES_PER_SAVE)))

    def pairs() -> Iterator[Pair]:
        for (number, lines), new in parts():
            outputs, flags = work / f"{number}.txt", work / f"{number}.json"
            if new.found:
                write_json(flags, [best.cut_off for best in new.found])
                write_lines(outputs, (best.text for best in new.found))
            whole.add(replace(new, found=[]))  # the text is streamed
            sides = (lines, read_lines(outputs)) if direction == written else (read_lines(outputs), lines)
            made = list(zip(*sides, strict=True))
            cut_off.extend(compress(made, read_json(flags)))
            yield from made

    if not processes.leads:
        consume(parts())
        return
    with working_in(work), atomic_folder(layout.UNCLEANED / name) as folder:
        text = ParallelText.create(folder, written)
        count = text.write("train", track(pairs(), name))
        text.write(layout.CUT_OFF, cut_off)
        with keeping_warnings() as warned:
            whole.warn(name)
        Origin(warnings=warned).write(folder / layout.ORIGIN)
        if usage := whole.usage():
            usage.write(folder / layout.USAGE)
    if whole.is_worth_repeating:
        repeat_in_next_run(f"synthetic.{name}")
    say(f"{name}: translated {count:,} lines, {direction}")


if __name__ == "__main__":
    run_command(main)
