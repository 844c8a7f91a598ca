"""Reads Multi30k, a corpus of image captions.

It is for non-commercial research and teaching, and docs/corpora.md has the credit.
"""

from functools import partial
from pathlib import Path

from nmt.base.files import read_lines
from nmt.data.corpus.documents import unpack
from nmt.data.corpus.fetch import fetch
from nmt.data.corpus.formats.aligned import read_aligned
from nmt.data.corpus.reader_interface import Corpus, Part
from nmt.data.corpus.settings import CorpusSettings

URL = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1"
CHECKSUMS = Path(__file__).with_suffix(".sha256")
STEMS = {"train": "train", "val": "val", "test": "test_2016_flickr"}


def read(settings: CorpusSettings, key: str) -> Corpus:
    """Downloads the files of the two languages, raw or tokenised, and returns the three splits."""
    checksums = {name: sha256 for sha256, name in map(str.split, read_lines(CHECKSUMS))}
    folder, pattern = ("tok", "{}.lc.norm.tok.{}") if settings.name == "multi30k-tok" else ("raw", "{}.{}.gz")
    splits = {}
    for split, stem in STEMS.items():
        names = [pattern.format(stem, language) for language in (settings.source, settings.target)]
        [source], [target] = (unpack(fetch(f"{URL}/{folder}/{name}", checksums[name])) for name in names)
        splits[split] = [Part(" and ".join(names), "aligned lines", partial(read_aligned, source, target))]
    return splits
