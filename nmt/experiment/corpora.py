"""`corpus` and the entries of `data` in params.yaml."""

from pathlib import Path
from typing import Any

from nmt.base import params
from nmt.base.settings import validate
from nmt.console.errors import NmtError
from nmt.corpus.settings import CorpusSettings, DataSettings


def read_corpus() -> CorpusSettings:
    return params.read("corpus", CorpusSettings)


def read_data_entry(name: str) -> DataSettings:
    """The keys of `corpus`, less its languages. With a `path` or `urls`, the name `own` goes without saying."""
    entry, corpus = params.read(key := f"data.{name}", dict[str, Any]), read_corpus()
    for side in entry.keys() & {"source", "target"}:
        raise NmtError(f"{key}.{side}: an entry of data has the languages of corpus")
    if not entry.keys() & {"name", "path", "urls"}:
        raise NmtError(f"{key}: give the path of your files, or the name of a corpus")
    entry.pop("clean", None)  # a later stage's
    return validate(DataSettings, {"name": "own", "source": corpus.source, "target": corpus.target} | entry, key)


def own_path(corpus: CorpusSettings) -> Path | None:
    """Where its files are, unless it is downloaded."""
    return Path(corpus.path) if corpus.name == "own" and not corpus.urls else None
