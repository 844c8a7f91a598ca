"""The corpora that `corpus.name` can choose, and how one becomes three splits."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from nmt.base.files import stable_hash
from nmt.base.layout import HELD_OUT, SPARE
from nmt.base.text import Row
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.corpus import django, homeassistant, multi30k, opus, own, toy
from nmt.corpus.labels import fold
from nmt.corpus.parts import Corpus
from nmt.corpus.settings import CorpusSettings
from nmt.corpus.writing import Writer

CORPORA: dict[str, Callable[[CorpusSettings, str], Corpus]] = {
    "django": django.read,
    "homeassistant": homeassistant.read,
    "multi30k": multi30k.read,
    "multi30k-tok": multi30k.read,
    "opus": opus.read,
    "own": own.read,
    "toy": toy.read,
}
UNDIVIDED = ("django", "homeassistant")  # published with no splits; their readers draw them


def write_corpus(settings: CorpusSettings, folder: Path, key: str = "corpus") -> None:
    """Fill an empty folder with the corpus's splits and a record of where they came from.

    A split with no files takes training pairs by a hash of the source, so more data moves no pair.
    """
    corpus = CORPORA[settings.name](settings, key)
    drawn = [split for split in settings.scored_splits if not corpus.get(split)]

    def home(row: Row) -> str:
        if not drawn:
            return "train"
        place = stable_hash(fold(row[0])) / 2**63
        split = "test" if place < settings.held_out else "val" if place > 1 - settings.held_out else "train"
        return split if split in drawn else "train"

    writer = Writer(folder, settings.languages)
    training = (row for row in writer.read("train", corpus["train"]) if home(row) == "train")
    writer.write("train", islice(training, settings.pairs))
    if settings.pairs:
        writer.write(SPARE, training)
    for split in HELD_OUT:
        if split not in settings.scored_splits:
            writer.text.write(split, [])
            for part in corpus.get(split, []):
                say(f"Skipping {part.label} as {split}, as {key} is for training only")
            continue
        if split in drawn:
            say(f"No file is {split} data, so {settings.held_out * 100:g}% of the training pairs are drawn for it")
            if not writer.write(split, (row for part in corpus["train"] for row in part.rows() if home(row) == split)):
                raise NmtError(
                    f"The corpus is too small to spare a {split} pair. Raise {key}.held_out, or add {split} files."
                )
            continue
        writer.write(split, writer.read(split, corpus[split]))
        if (count := len(corpus[split])) > 1:
            say(f"These {count} files make one {split} set, with one score. To score each, list them under `tests`.")
    writer.finish(list(settings.scored_splits) if settings.name in UNDIVIDED else drawn)
