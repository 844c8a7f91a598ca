"""An entry of `tests`: a folder of the user's, or a set that sacreBLEU knows."""

from pathlib import Path

from nmt.base import layout
from nmt.base.errors import NmtError
from nmt.base.records import Origin
from nmt.base.text import Languages, ParallelText
from nmt.corpus.own import find_parts
from nmt.corpus.settings import CorpusSettings, TestSetSettings


def write_test_set(settings: TestSetSettings, languages: Languages, folder: Path, key: str) -> None:
    """Fill an empty folder with the split `test` and a record of where it came from."""
    if settings.path is None:
        raise NmtError(f"{key}.sacrebleu cannot be read yet.")
    root = Path(settings.path)
    corpus = CorpusSettings(source=languages.source, target=languages.target, encoding=settings.encoding)
    parts = find_parts([root] if root.is_file() else sorted(filter(Path.is_file, root.rglob("*"))), corpus)
    ParallelText.create(folder, languages).write("test", (row for part in parts.values() for row in part()))
    Origin().write(folder / layout.ORIGIN)
