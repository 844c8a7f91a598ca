"""A glossary: terms and their translations, in any format that a corpus may have."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nmt.base import layout
from nmt.base.languages import distance
from nmt.base.text import Languages, Pair, ParallelText, in_words, normalize
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.inline_codes import TAG
from nmt.data.corpus.reader_interface import Reading
from nmt.data.corpus.readers import documents_in, find_parts
from nmt.data.corpus.settings import ReadingSettings

NO_LANGUAGE = "qtz"  # reserved for private use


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
        corpus = ParallelText.open(clean).languages if clean.is_dir() else languages
        if corpus == languages.reversed():
            return [(translation, term) for term, translation in read_glossary(path, corpus)]
        if None in (distance(corpus.source, languages.source), distance(corpus.target, languages.target)):
            return named_terms(path, languages)
    return read_glossary(path, languages)


def glossaries_for(path: Path | None, directions: Sequence[Languages]) -> Sequence[Path | list[Pair] | None]:
    """One language's terms must not reach another's translations."""
    if not (path and directions[1:]):
        return [path] * len(directions)
    if not any(found := [named_terms(path, each) for each in directions]):
        read_glossary(path, directions[0])  # names any other fault
        raise NmtError(f"{path} does not say which of {in_words(directions)} it is for. Name its columns by language.")
    return found


def terms_by_pair(path: Path, written: Sequence[Languages]) -> dict[Languages, list[Pair]]:
    """For each pair of languages, in its first direction. Terms whose file names no languages are the first pair's."""
    first, *others = (each for place, each in enumerate(written) if not each.among(written[:place]))
    named = {each: named_terms(path, each) for each in others}
    if not (taken := {frozenset(term) for terms in named.values() for term in terms}):
        return {first: read_glossary(path, first)}
    own = set(named_terms(path, first))
    return {first: [term for term in _if_any(path, first) if term in own or frozenset(term) not in taken]} | named


def named_terms(path: Path, languages: Languages) -> list[Pair]:
    """Those that the glossary says are in these languages: not those that it would give for any other as well."""
    unknown = replace(languages, source=NO_LANGUAGE), replace(languages, target=NO_LANGUAGE)
    unnamed = {term for each in unknown for term in _if_any(path, each)}
    return [term for term in _if_any(path, languages) if term not in unnamed]


def _if_any(path: Path, languages: Languages) -> list[Pair]:
    with suppress(NmtError), warnings.catch_warnings(action="ignore"):
        return read_glossary(path, languages)
    return []
