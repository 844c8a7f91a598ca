"""The stage `synthesize` has trained models translate text into training pairs, for back-translation or distillation.

The text is streamed in numbered chunks. Each chunk's translations are saved in a work folder as they arrive, so a run
that is cut short goes on from its last chunk.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Annotated

import typer
from more_itertools import chunked, consume

from nmt.base import layout
from nmt.base.files import atomic_folder, read_json, read_lines, write_json, write_lines
from nmt.base.processes import Processes, join_processes
from nmt.base.records import Origin
from nmt.base.resume import work_folder, working_in
from nmt.base.text import Pair, ParallelText
from nmt.console.progress import say, track
from nmt.console.warnings import keeping_warnings
from nmt.pipeline.launching import launch, must_launch
from nmt.pipeline.retries import repeat_in_next_run
from nmt.pipeline.synthetic import SynthesisPlan, read_synthesis
from nmt.translation.kinds.table import named_model
from nmt.translation.plan import CODE
from nmt.translation.translator import Translator
from nmt.translation.whole_sets import Translated, open_for
from stages.command import BEAM, SEED, run_stage

LINES_PER_SAVE = 2048

Chunk = tuple[int, list[str]]  # its number, and its lines


def main(
    name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")],
    clean: Annotated[bool, typer.Option(help="Clean and tag the pairs, into data/synthetic/NAME.")] = True,
) -> None:
    """Translate text into training pairs, going on from the last save if a run was cut short.

    Reads that entry of `synthetic`, the key `seed`, the entry's text, and its teachers in models/.

    Writes data/sets/synthetic/NAME, and the cleaned pairs in data/synthetic/NAME.
    """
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
    """Translates the text, and has the leading process write the pairs, which are not yet cleaned."""
    name, direction = plan.name, plan.directions.translated
    translator = open_for(plan.teachers, direction, plan.decoding.settings, plan.settings.method, plan.settings.weights)
    work = work_folder(name, plan.in_full(), CODE)
    chunks = _translate_chunks(plan, translator, work, processes)
    if not processes.leads:
        consume(chunks)
        return

    totals, cut_off = Translated(), list[Pair]()
    with working_in(work), atomic_folder(layout.UNCLEANED / name) as folder:
        text = ParallelText.create(folder, plan.directions.written)
        count = text.write("train", track(_save_and_pair(plan, chunks, work, totals, cut_off), name))
        text.write(layout.CUT_OFF, cut_off)
        with keeping_warnings() as warned:
            totals.warn(name)
        Origin(warnings=warned).write(folder / layout.ORIGIN)
        if usage := totals.usage():
            usage.write(folder / layout.USAGE)
    if totals.is_worth_repeating:
        repeat_in_next_run(f"synthetic.{name}")
    say(f"{name}: translated {count:,} lines, {direction}")


def _translate_chunks(
    plan: SynthesisPlan, translator: Translator, work: Path, processes: Processes
) -> Iterator[tuple[Chunk, Translated]]:
    """Yields each chunk with its translations. A chunk that an earlier run saved is yielded without them."""
    options = plan.decoding.options(plan.directions.translated)
    runs_here = named_model(plan.teachers[0]).has_weights
    saved = processes.from_leader(lambda: {int(path.stem) for path in work.glob("[0-9]*.txt")})
    if saved and processes.leads:
        say(f"{plan.name}: going on from the last save")

    def translate(chunk: Chunk) -> Translated:
        number, lines = chunk
        if number in saved and runs_here:  # a server's stored replies are read again, to count their cost
            return Translated(lines=len(lines))
        return Translated.translate(translator, lines, options)

    yield from processes.share(translate, enumerate(chunked(plan.lines(), LINES_PER_SAVE)))


def _save_and_pair(
    plan: SynthesisPlan, chunks: Iterable[tuple[Chunk, Translated]], work: Path, totals: Translated, cut_off: list[Pair]
) -> Iterator[Pair]:
    """Saves each new chunk, and yields every line paired with its translation.

    On the way it adds each chunk's counts to `totals`, and the pairs that reached the length limit to `cut_off`.
    """
    is_back_translation = plan.directions.translated != plan.directions.written
    for (number, lines), translated in chunks:
        outputs_file, cut_off_file = work / f"{number}.txt", work / f"{number}.json"
        notes_file = work / f"{number}.notes.json"
        if translated.found:  # the text file goes last, as it marks the chunk as saved
            write_json(cut_off_file, [best.cut_off for best in translated.found])
            write_json(notes_file, translated.notes())
            write_lines(outputs_file, (best.text for best in translated.found))
        else:  # an earlier run saved it, and its warnings still hold
            translated.restore_notes(read_json(notes_file))
        totals.add(replace(translated, found=[]))  # without the text, which is not kept in memory
        outputs = read_lines(outputs_file)
        sources, targets = (outputs, lines) if is_back_translation else (lines, outputs)
        pairs = list(zip(sources, targets, strict=True))
        cut_off.extend(compress(pairs, read_json(cut_off_file)))
        yield from pairs


if __name__ == "__main__":
    run_stage(main, BEAM, SEED)
