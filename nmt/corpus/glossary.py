"""A glossary: terms and their translations, in any format that a corpus may have."""

from pathlib import Path

from nmt.base import layout
from nmt.base.text import Languages, Pair, ParallelText, normalize
from nmt.console.errors import NmtError
from nmt.corpus.formats.inline_codes import TAG
from nmt.corpus.parts import Reading
from nmt.corpus.readers import documents_in, find_parts
from nmt.corpus.settings import ReadingSettings


def read_glossary(path: Path, languages: Languages) -> list[Pair]:
    """Each term with its first translation, in the file's order. Terms that have none are left out."""
    if not path.exists():
        raise NmtError(f"The glossary {path} does not exist.")
    parts = find_parts(documents_in(path), Reading(languages, ReadingSettings(), None, one_way=True), str(path))
    rows = [[normalize(TAG.sub("", text)) for text in row] for part in parts for row in part.rows()]
    terms = [(term, next(filter(None, translations))) for term, *translations in rows if term and any(translations)]
    if rows and not terms:
        raise NmtError(
            f"The glossary {path} yields no term for {languages}: in {parts[0].columns}, each row lacks a side, "
            "or awaits review."
        )
    return terms


def glossary_for_model(path: Path, languages: Languages) -> list[Pair]:
    """In an experiment's own glossary, the source and the target are its corpus's, also for a reverse model."""
    if path.absolute().parts[-len(layout.GLOSSARY.parts) :] == layout.GLOSSARY.parts:
        clean = path.absolute().parents[len(layout.GLOSSARY.parts) - 1] / layout.CLEAN
        if clean.is_dir() and (corpus := ParallelText.open(clean).languages) == languages.reversed():
            return [(translation, term) for term, translation in read_glossary(path, corpus)]
    return read_glossary(path, languages)
