"""Lists the corpora that `corpus.name` can choose, and writes the chosen one as three splits.

To add a corpus, write a module with a function `read`, as in `toy.py`. Name it in `CORPORA`, and among the values of
`CorpusSettings.name` in `settings.py`.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from nmt.base.layout import HELD_OUT, SPARE
from nmt.console.errors import NmtError
from nmt.console.progress import say, track
from nmt.data.corpus import django, homeassistant, multi30k, opus, own_files, toy
from nmt.data.corpus.drawn_splits import divide
from nmt.data.corpus.reader_interface import Corpus, Part
from nmt.data.corpus.settings import CorpusSettings
from nmt.data.corpus.writing import CorpusWriter, RowWithOrigin, rows_with_origins

CORPORA: dict[str, Callable[[CorpusSettings, str], Corpus]] = {
    "django": django.read,
    "homeassistant": homeassistant.read,
    "multi30k": multi30k.read,
    "multi30k-tok": multi30k.read,
    "opus": opus.read,
    "own": own_files.read,
    "toy": toy.read,
}
UNDIVIDED = ("django", "homeassistant")  # published with no splits; their readers draw them


def write_corpus(settings: CorpusSettings, folder: Path, key: str = "corpus") -> None:
    """Fills an empty folder with the corpus's splits, and a record of where they came from.

    A val or test split that has no files is drawn from the training files, and is then no longer among the training
    pairs.
    """
    corpus = CORPORA[settings.name](settings, key)
    drawn = [split for split in settings.scored_splits if not corpus.get(split)]
    writer = CorpusWriter(folder, settings.languages)
    if drawn or settings.pairs:
        drawn_rows = _write_divided(corpus["train"], drawn, settings, writer)
    else:
        writer.write("train", writer.read("train", corpus["train"]))
    for split in HELD_OUT:
        if split not in settings.scored_splits:
            writer.text.write(split, [])
            for part in corpus.get(split, []):
                say(f"Skipping {part.label} as {split}, as {key} is for training only")
            continue
        if split in drawn:
            say(f"No file is {split} data, so some pairs are taken out of the training data for it")
            if not writer.write(split, drawn_rows[split]):
                raise NmtError(
                    f"The corpus is too small to spare a {split} pair. Raise {key}.held_out, or add {split} files."
                )
            continue
        writer.write(split, writer.read(split, corpus[split]))
        if (count := len(corpus[split])) > 1:
            say(f"These {count} files make one {split} set, with one score. To score each, list them under `tests`.")
    writer.finish(list(settings.scored_splits) if settings.name in UNDIVIDED else drawn)


def _write_divided(
    parts: list[Part], drawn: list[str], settings: CorpusSettings, writer: CorpusWriter
) -> dict[str, list[RowWithOrigin]]:
    """Writes the training pairs and the spare ones, and returns the rows that are drawn for val and test."""

    def all_rows() -> Iterator[RowWithOrigin]:
        return (located for file, part in enumerate(parts) for located in rows_with_origins(part, file))

    destinations = divide((located.row for located in track(all_rows(), "Drawing", unit="pairs")), drawn, settings)
    drawn_rows: dict[str, list[RowWithOrigin]] = {split: [] for split in drawn}

    def training_rows() -> Iterator[RowWithOrigin]:
        for located, destination in zip(writer.read("train", parts), destinations, strict=True):
            if destination == "train":
                yield located
            elif destination != SPARE:
                drawn_rows[destination].append(located)

    writer.write("train", training_rows())
    if settings.pairs:
        writer.write(
            SPARE,
            (located for located, destination in zip(all_rows(), destinations, strict=True) if destination == SPARE),
        )
    return drawn_rows
