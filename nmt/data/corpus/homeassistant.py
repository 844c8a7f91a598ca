"""Reads Home Assistant's interface texts, which its community has translated (Apache-2.0), from its wheel."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt.base.layout import SPLITS
from nmt.base.text import Languages, Pair
from nmt.console.progress import track
from nmt.data.corpus.fetch import fetch_wheel
from nmt.data.corpus.language_labels import closest, fold
from nmt.data.corpus.reader_interface import Corpus, published
from nmt.data.corpus.settings import CorpusSettings

VERSION = "2026.12.2"
SHA256 = "ba1da4daddd82935861078a7dfd118e8e9565b0e0a38bc670c9aa559870ef6e6"
TRANSLATIONS = re.compile(r"homeassistant/components/([^/]+)/translations/([^/.]+)\.json")
MAX_WORDS = 40
MIN_HELD_OUT_WORDS = 4
HELD_OUT_PERCENT = 6  # of the components, for test and again for val


def read(settings: CorpusSettings, key: str) -> Corpus:
    """Downloads the wheel, and returns its texts in three splits."""
    wheel = fetch_wheel("homeassistant", VERSION, SHA256, megabytes=72)
    return published(wheel.name, settings.languages, read_wheel(wheel, settings.languages), few=3000)


def read_wheel(path: Path, languages: Languages) -> dict[str, list[Pair]]:
    """Returns the pairs of each split.

    The two languages are joined by their JSON keys, and each source is kept once.
    """
    candidates: dict[str, list[Pair]] = {split: [] for split in SPLITS}
    with zipfile.ZipFile(path) as wheel:
        files = {match.groups(): match[0] for match in map(TRANSLATIONS.fullmatch, wheel.namelist()) if match}
        available = {language for _, language in files}
        source, target = (closest(available, side, languages, "homeassistant") for side in ("source", "target"))
        for component in track(sorted({component for component, _ in files}), "Reading", unit="components"):
            names = [files.get((component, language)) for language in ("en", source, target)]
            english, sources, targets = (dict(_leaves(json.loads(wheel.read(name)))) if name else {} for name in names)
            split = _split_of(component)
            min_words = 1 if split == "train" else MIN_HELD_OUT_WORDS
            for key, text in english.items():
                pair = sources.get(key, ""), targets.get(key, "")
                usable = all(pair) and "\n" not in "".join(pair) and pair[0].split() != pair[1].split()
                # Words are counted in English, because Chinese and Japanese have no spaces.
                if usable and min_words <= len(text.split()) <= MAX_WORDS:
                    candidates[split].append(pair)

    # Many texts differ only in a number ("Button 1", "Button 2"), so those count as the same.
    first_by_source: dict[str, tuple[str, Pair]] = {}
    for split, pairs in candidates.items():
        for pair in pairs:
            first_by_source.setdefault(re.sub(r"\d+", "0", fold(pair[0])), (split, pair))
    return {split: [pair for owner, pair in first_by_source.values() if owner == split] for split in SPLITS}


def _split_of(component: str) -> str:
    """Chooses a component's split by a hash of its name.

    Whole components are held out, so that the test set is about products that training never saw.
    """
    bucket = int(hashlib.sha256(component.encode()).hexdigest(), 16) % 100
    if bucket < HELD_OUT_PERCENT:
        return "test"
    return "val" if bucket < 2 * HELD_OUT_PERCENT else "train"


def _leaves(tree: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields each text of a nested JSON object, with the keys that lead to it."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value
