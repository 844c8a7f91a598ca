"""A glossary: terms and their translations, in any format that a corpus may have."""

from pathlib import Path

from nmt.base.text import Languages, Pair, squeeze
from nmt.corpus.own import find_parts
from nmt.corpus.settings import CorpusSettings


def read_glossary(path: Path, languages: Languages) -> list[Pair]:
    parts = find_parts([path], CorpusSettings(source=languages.source, target=languages.target))
    pairs = ((squeeze(term), squeeze(translation)) for part in parts.values() for term, translation in part())
    return [pair for pair in pairs if all(pair)]
