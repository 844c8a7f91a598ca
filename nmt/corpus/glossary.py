"""A glossary: terms and their translations, in any format that a corpus may have."""

from pathlib import Path

from nmt.base.text import Languages, Pair, normalize
from nmt.console.errors import NmtError
from nmt.corpus.parts import Reading
from nmt.corpus.readers import documents_in, find_parts
from nmt.corpus.settings import ReadingSettings


def read_glossary(path: Path, languages: Languages) -> list[Pair]:
    """Each term with its first translation, in the file's order. Terms that have none are left out."""
    if not path.exists():
        raise NmtError(f"The glossary {path} does not exist.")
    parts = find_parts(documents_in(path), Reading(languages, ReadingSettings(), None), str(path))
    rows = ([normalize(text) for text in row] for part in parts for row in part.rows())
    return [(term, next(filter(None, translations))) for term, *translations in rows if term and any(translations)]
