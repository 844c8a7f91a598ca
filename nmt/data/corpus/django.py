"""Django's own messages, translated by its community (BSD-3-Clause), read from its wheel."""

import re
from pathlib import Path

from nmt.base.files import stable_hash
from nmt.base.layout import SPLITS
from nmt.base.text import Languages, Pair
from nmt.data.corpus.archives import Document, unpack
from nmt.data.corpus.fetch import fetch_wheel
from nmt.data.corpus.formats.po import read_catalogue
from nmt.data.corpus.labels import closest, fold
from nmt.data.corpus.reader_interface import Corpus, published
from nmt.data.corpus.settings import CorpusSettings

VERSION = "6.1.4"
SHA256 = "941282c664a01ab88c5d895c53ddcd30bb171df880a8f21cae526823ee6ce57b"
PLACEHOLDER = re.compile(r"%(\(\w+\))?[a-z]|\{\w*\}|<[^>]*>")
HELD_OUT_PERCENT = 25  # of the texts that have several words, for val and again for test


def read(settings: CorpusSettings, key: str) -> Corpus:
    wheel = fetch_wheel("django", VERSION, SHA256, megabytes=8)
    return published(wheel.name, settings.languages, read_wheel(wheel, settings.languages), few=300)


def read_wheel(path: Path, languages: Languages) -> dict[str, list[Pair]]:
    tree = [each for each in unpack(path, f"{path.name}.zip") if each.path.suffix == ".po"]
    available = {each.path.parts[-3] for each in tree}
    sources, targets = (_texts(tree, closest(available, side, languages, "django")) for side in ("source", "target"))
    splits: dict[str, list[Pair]] = {split: [] for split in SPLITS}
    firsts: dict[str, tuple[str, Pair]] = {}
    for english in targets | sources:
        pair = sources.get(english, ""), targets.get(english, "")
        if all(pair) and pair[0].split() != pair[1].split():
            firsts.setdefault(fold(pair[0]), (_split_of(english), pair))
    for split, pair in firsts.values():
        splits[split].append(pair)
    return splits


def _texts(tree: list[Document], language: str) -> dict[str, str]:
    """Each English text's first translation."""
    catalogues = [each for each in tree if each.path.parts[-3] == language]
    texts: dict[str, str] = {}
    for catalogue in catalogues:
        for message in read_catalogue(catalogue, language).values():
            if text := message.msgid if language == "en" else message.text:
                texts.setdefault(message.msgid, text)
    return texts


def _split_of(english: str) -> str:
    """Texts that begin alike stay together, so that no plural is tested whose singular was trained on."""
    words = re.findall(r"[a-z][a-z'’-]*", PLACEHOLDER.sub(" ", english).lower())
    if len(words) < 2 or len(english.split()) < 2:
        return "train"
    bucket = stable_hash(*(word.rstrip("s") for word in words[:3])) % 100
    return "test" if bucket < HELD_OUT_PERCENT else "val" if bucket < 2 * HELD_OUT_PERCENT else "train"
