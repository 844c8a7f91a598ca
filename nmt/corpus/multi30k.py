"""Multi30k image captions, for non-commercial research and teaching. docs/corpora.md has the credit."""

from collections.abc import Iterator
from pathlib import Path

from nmt.base.files import read_lines
from nmt.base.text import Pair
from nmt.corpus.archives import unpack
from nmt.corpus.fetch import fetch
from nmt.corpus.formats import read_aligned
from nmt.corpus.settings import CorpusSettings

URL = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1"
STEMS = {"train": "train", "val": "val", "test": "test_2016_flickr"}


def read(settings: CorpusSettings) -> dict[str, Iterator[Pair]]:
    checksums = {name: sha256 for sha256, name in map(str.split, read_lines(Path(__file__).with_suffix(".sha256")))}
    folder, pattern = ("tok", "{}.lc.norm.tok.{}") if settings.name == "multi30k-tok" else ("raw", "{}.{}.gz")
    splits = {}
    for split, stem in STEMS.items():
        names = [pattern.format(stem, language) for language in (settings.source, settings.target)]
        [source], [target] = (unpack(fetch(f"{URL}/{folder}/{name}", checksums[name]), "utf-8") for name in names)
        splits[split] = read_aligned(source, target)
    return splits
