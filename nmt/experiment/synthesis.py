"""Having models translate text into training pairs. It streams, and goes on after a kill."""

from collections.abc import Iterator
from itertools import islice

from more_itertools import chunked

from nmt.base import layout
from nmt.base.files import atomic_folder, read_lines, write_lines
from nmt.base.text import Pair, ParallelText, squeeze
from nmt.console.progress import say, track
from nmt.corpus.monolingual import read_text
from nmt.experiment.notes import Notes
from nmt.experiment.options import keywords
from nmt.experiment.resume import work_folder, working_in
from nmt.experiment.systems import open_models
from nmt.experiment.teaching import SyntheticSettings

LINES_PER_SAVE = 2048


def synthesize(name: str, settings: SyntheticSettings) -> None:
    loading, options = keywords(settings, settings.beam)
    translator = open_models(
        settings.teachers, loading | {"method": settings.method, "weights": settings.weights}, options
    )
    corpus, text = ParallelText.open(layout.CLEAN).languages, settings.input(translator.languages)
    work = work_folder(name, [text, *settings.teachers], settings, options)
    backwards, notes = translator.languages.source == corpus.target, Notes()

    def pairs() -> Iterator[Pair]:
        lines = islice(filter(None, map(squeeze, read_text(text, f"synthetic.{name}"))), settings.lines)
        for number, chunk in enumerate(chunked(lines, LINES_PER_SAVE)):
            if not (saved := work / f"{number}.txt").exists():
                found = notes.translate(translator, chunk, options, first=number * LINES_PER_SAVE + 1)
                write_lines(saved, (best.text for best in found))
            sides = (read_lines(saved), chunk) if backwards else (chunk, read_lines(saved))
            yield from zip(*sides, strict=True)

    with working_in(work), atomic_folder(layout.UNCLEANED / name) as folder:
        if (work / "0.txt").exists():
            say(f"{name}: going on from the last save")
        count = ParallelText.create(folder, corpus).write("train", track(pairs(), name))
    notes.warn(name)
    say(f"{name}: translated {count:,} lines, {translator.languages}")
