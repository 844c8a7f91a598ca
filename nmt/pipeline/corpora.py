"""`corpus` and the entries of `data` and `tests` in params.yaml."""

from pathlib import Path
from typing import Any

from nmt.base import params
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.settings import CorpusSettings, DataSettings, TestSetSettings


def read_corpus() -> CorpusSettings:
    return params.read("corpus", CorpusSettings)


def read_data_entry(name: str) -> DataSettings:
    """The keys of `corpus`. Its languages go without saying, and so does the name `own` with a `path` or `urls`."""
    entry, corpus = params.read(key := f"data.{name}", dict[str, Any]), read_corpus()
    if not entry.keys() & {"name", "path", "urls"}:
        raise NmtError(f"{key}: give the path of your files, or the name of a corpus")
    entry.pop("clean", None)  # a later stage's
    return validate(DataSettings, {"name": "own", "source": corpus.source, "target": corpus.target} | entry, key)


def languages_by_key() -> dict[str, Languages]:
    """The direction that each real set is written in, by its key in params.yaml. The corpus comes first."""
    corpus = read_corpus().languages
    entries: dict[str, DataSettings | TestSetSettings] = {
        **{f"data.{name}": read_data_entry(name) for name in params.section("data")},
        **{f"tests.{name}": params.read(f"tests.{name}", TestSetSettings) for name in params.section("tests")},
    }
    return {"corpus": corpus} | {key: corpus.beside(each.source, each.target) for key, each in entries.items()}


def own_path(corpus: CorpusSettings) -> Path | None:
    """Where its files are, unless it is downloaded."""
    return Path(corpus.path) if corpus.name == "own" and not corpus.urls else None
