"""Reading the entries of params.yaml that name text: `corpus`, `data` and `tests`."""

from pathlib import Path
from typing import Any

from nmt.base import params
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.settings import CorpusSettings, DataSettings, TestSetSettings


def read_corpus() -> CorpusSettings:
    """Returns the checked section `corpus`."""
    return params.read("corpus", CorpusSettings)


def read_data_entry(name: str) -> DataSettings:
    """Returns one checked entry of `data`.

    It takes the keys of `corpus`. Its languages default to the corpus's, and its name to `own`.
    """
    key = f"data.{name}"
    entry, corpus = params.read(key, dict[str, Any]), read_corpus()
    if not entry.keys() & {"name", "path", "urls"}:
        raise NmtError(f"{key}: give the path of your files, or the name of a corpus")
    entry.pop("clean", None)  # the stage `clean` reads this key
    return validate(DataSettings, {"name": "own", "source": corpus.source, "target": corpus.target} | entry, key)


def languages_by_key() -> dict[str, Languages]:
    """Returns the direction that each set is written in, by its key in params.yaml.

    The corpus comes first. Synthetic sets are left out.
    """
    corpus = read_corpus().languages
    entries: dict[str, DataSettings | TestSetSettings] = {
        **{f"data.{name}": read_data_entry(name) for name in params.section("data")},
        **{f"tests.{name}": params.read(f"tests.{name}", TestSetSettings) for name in params.section("tests")},
    }
    return {"corpus": corpus} | {key: corpus.beside(entry.source, entry.target) for key, entry in entries.items()}


def own_path(corpus: CorpusSettings) -> Path | None:
    """Returns where a corpus's files are, or None if it is downloaded."""
    return Path(corpus.path) if corpus.name == "own" and not corpus.urls else None
