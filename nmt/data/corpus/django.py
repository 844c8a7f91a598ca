"""Reads Django's messages, which its community has translated (BSD-3-Clause), from its wheel."""

import re
from pathlib import Path

from nmt.base.files import stable_hash
from nmt.base.layout import SPLITS
from nmt.base.text import Languages, Pair
from nmt.data.corpus.documents import Document, unpack
from nmt.data.corpus.fetch import fetch_wheel
from nmt.data.corpus.formats.po import read_catalogue
from nmt.data.corpus.language_labels import closest, fold
from nmt.data.corpus.reader_interface import Corpus, published
from nmt.data.corpus.settings import CorpusSettings

VERSION = "6.1.4"
SHA256 = "941282c664a01ab88c5d895c53ddcd30bb171df880a8f21cae526823ee6ce57b"
PLACEHOLDER = re.compile(r"%(\(\w+\))?[a-z]|\{\w*\}|<[^>]*>")
HELD_OUT_PERCENT = 25  # of the texts that have several words, for val and again for test


def read(settings: CorpusSettings, key: str) -> Corpus:
    """Downloads the wheel, and returns its messages in three splits."""
    wheel = fetch_wheel("django", VERSION, SHA256, megabytes=8)
    return published(wheel.name, settings.languages, read_wheel(wheel, settings.languages), few=300)


def read_wheel(path: Path, languages: Languages) -> dict[str, list[Pair]]:
    """Returns the pairs of each split.

    The two languages are joined by their English text, and each source is kept once.
    """
    catalogues = [document for document in unpack(path, f"{path.name}.zip") if document.path.suffix == ".po"]
    available = {document.path.parts[-3] for document in catalogues}
    sources, targets = (
        _texts(catalogues, closest(available, side, languages, "django")) for side in ("source", "target")
    )
    splits: dict[str, list[Pair]] = {split: [] for split in SPLITS}
    first_by_source: dict[str, tuple[str, Pair]] = {}
    for english in targets | sources:
        pair = sources.get(english, ""), targets.get(english, "")
        if all(pair) and pair[0].split() != pair[1].split():
            first_by_source.setdefault(fold(pair[0]), (_split_of(english), pair))
    for split, pair in first_by_source.values():
        splits[split].append(pair)
    return splits


def _texts(catalogues: list[Document], language: str) -> dict[str, str]:
    """Returns the first translation into a language of each English text."""
    in_language = [catalogue for catalogue in catalogues if catalogue.path.parts[-3] == language]
    texts: dict[str, str] = {}
    for catalogue in in_language:
        for message in read_catalogue(catalogue, language).values():
            if text := message.msgid if language == "en" else message.text:
                texts.setdefault(message.msgid, text)
    return texts


def _split_of(english: str) -> str:
    """Chooses a text's split by a hash of its first words.

    Texts that begin alike stay together, so that no plural is tested whose singular was trained on.
    """
    words = re.findall(r"[a-z][a-z'’-]*", PLACEHOLDER.sub(" ", english).lower())
    if len(words) < 2 or len(english.split()) < 2:
        return "train"
    bucket = stable_hash(*(word.rstrip("s") for word in words[:3])) % 100
    if bucket < HELD_OUT_PERCENT:
        return "test"
    return "val" if bucket < 2 * HELD_OUT_PERCENT else "train"
