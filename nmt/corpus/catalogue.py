"""The corpora that `corpus.name` can choose."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from nmt.base import layout
from nmt.base.progress import say, track
from nmt.base.records import Origin
from nmt.base.text import Pair, ParallelText
from nmt.corpus import homeassistant, multi30k, opus, own, toy
from nmt.corpus.settings import CorpusSettings

CORPORA: dict[str, Callable[[CorpusSettings], Mapping[str, Iterable[Pair]]]] = {
    "homeassistant": homeassistant.read,
    "multi30k": multi30k.read,
    "multi30k-tok": multi30k.read,
    "opus": opus.read,
    "own": own.read,
    "toy": toy.read,
}


def write_corpus(settings: CorpusSettings, folder: Path, key: str = "corpus") -> None:
    """Fill an empty folder with the corpus's splits and a record of where they came from."""
    text = ParallelText.create(folder, settings.languages)
    for split, pairs in CORPORA[settings.name](settings).items():
        say(f"{split}: {text.write(split, track(pairs, f'Reading {split}')):,} pairs")
    Origin().write(folder / layout.ORIGIN)
