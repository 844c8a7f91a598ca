"""Reads a glossary: terms and their translations, in any format that a corpus may have."""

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

NO_LANGUAGE = "qtz"  # a tag that is reserved for private use, so that no glossary names it


def read_glossary(path: Path, languages: Languages) -> list[Pair]:
    """Returns each term with its first translation, in the file's order. Terms that have none are left out."""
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
    """Returns the terms for a model of one direction.

    The columns of an experiment's own glossary are in the direction of its corpus. So they are swapped for a reverse
    model, and a model of other languages gets only the terms that the file says are in those.
    """
    if path.absolute().parts[-len(layout.GLOSSARY.parts) :] == layout.GLOSSARY.parts:
        clean = path.absolute().parents[len(layout.GLOSSARY.parts) - 1] / layout.CLEAN
        corpus = ParallelText.open(clean).languages if clean.is_dir() else languages
        if corpus == languages.reversed():
            return [(translation, term) for term, translation in read_glossary(path, corpus)]
        if None in (distance(corpus.source, languages.source), distance(corpus.target, languages.target)):
            return named_terms(path, languages)
    return read_glossary(path, languages)


def glossaries_for(path: Path | None, directions: Sequence[Languages]) -> Sequence[Path | list[Pair] | None]:
    """Returns the glossary for each of a model's directions.

    With several directions, each gets only the terms that the file says are in its languages, so that one language's
    terms do not reach another's translations.
    """
    if not (path and directions[1:]):
        return [path] * len(directions)
    found = [named_terms(path, direction) for direction in directions]
    if not any(found):
        read_glossary(path, directions[0])  # names any other fault
        raise NmtError(f"{path} does not say which of {in_words(directions)} it is for. Name its columns by language.")
    return found


def terms_by_pair(path: Path, written: Sequence[Languages]) -> dict[Languages, list[Pair]]:
    """Returns the terms for each pair of languages, in the direction in which `written` first has that pair.

    Terms for which the file names no languages belong to the first pair.
    """
    first, *others = (direction for index, direction in enumerate(written) if not direction.among(written[:index]))
    terms_of_others = {direction: named_terms(path, direction) for direction in others}
    taken = {frozenset(term) for terms in terms_of_others.values() for term in terms}
    if not taken:
        return {first: read_glossary(path, first)}
    named_for_first = set(named_terms(path, first))
    terms_of_first = [
        term for term in _terms_if_any(path, first) if term in named_for_first or frozenset(term) not in taken
    ]
    return {first: terms_of_first} | terms_of_others


def named_terms(path: Path, languages: Languages) -> list[Pair]:
    """Returns the terms that the glossary says are in these languages.

    Those that it would also give for an unknown language, as a table without a header does, are left out.
    """
    unknown = replace(languages, source=NO_LANGUAGE), replace(languages, target=NO_LANGUAGE)
    unnamed = {term for direction in unknown for term in _terms_if_any(path, direction)}
    return [term for term in _terms_if_any(path, languages) if term not in unnamed]


def _terms_if_any(path: Path, languages: Languages) -> list[Pair]:
    """Reads the glossary quietly, and returns no terms if it cannot be read for these languages."""
    with suppress(NmtError), warnings.catch_warnings(action="ignore"):
        return read_glossary(path, languages)
    return []
