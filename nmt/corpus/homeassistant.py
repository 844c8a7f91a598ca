"""Home Assistant's interface texts, translated by its community (Apache-2.0), read from its wheel."""

import hashlib
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt.base.errors import NmtError
from nmt.base.files import atomic_folder
from nmt.base.layout import SPLITS
from nmt.base.progress import say, track
from nmt.base.text import Pair, squeeze
from nmt.corpus.fetch import cache_folder, from_mirror, verify
from nmt.corpus.settings import CorpusSettings

VERSION = "2026.12.2"
WHEEL = f"homeassistant-{VERSION}-py3-none-any.whl"
SHA256 = "ba1da4daddd82935861078a7dfd118e8e9565b0e0a38bc670c9aa559870ef6e6"
TRANSLATIONS = re.compile(r"homeassistant/components/([^/]+)/translations/([^/.]+)\.json")
MAX_WORDS = 40
MIN_HELD_OUT_WORDS = 4


def read(settings: CorpusSettings) -> dict[str, list[Pair]]:
    return read_wheel(from_mirror(WHEEL, SHA256) or _download(), settings)


def _download() -> Path:
    """Through pip, so that the user's own index and proxy settings hold. The wheel is never installed."""
    folder = cache_folder() / f"homeassistant-{VERSION}"
    if not (folder / WHEEL).exists():
        say(f"Downloading {WHEEL} (72 MB) with pip")
        with atomic_folder(folder) as scratch:
            options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", str(scratch)]
            quiet = [] if sys.stderr.isatty() else ["--quiet"]
            if subprocess.call(
                [sys.executable, "-m", "pip", "download", *quiet, *options, f"homeassistant=={VERSION}"]
            ):
                raise NmtError(
                    f"pip could not download {WHEEL}. Try again, or put it in the folder that NMT_MIRROR names."
                )
            verify(scratch / WHEEL, SHA256, WHEEL)
    verify(folder / WHEEL, SHA256, folder / WHEEL)
    return folder / WHEEL


def read_wheel(path: Path, settings: CorpusSettings) -> dict[str, list[Pair]]:
    candidates: dict[str, list[Pair]] = {split: [] for split in SPLITS}
    with zipfile.ZipFile(path) as wheel:
        files = {match.groups(): match[0] for match in map(TRANSLATIONS.fullmatch, wheel.namelist()) if match}
        if problem := settings.wrong_language(tuple(sorted({language for _, language in files}))):
            raise NmtError(problem)
        for component in track(sorted({component for component, _ in files}), "Reading components"):
            names = [files.get((component, language)) for language in ("en", settings.source, settings.target)]
            english, sources, targets = (dict(_leaves(json.loads(wheel.read(name)))) if name else {} for name in names)
            split = _split_of(component)
            for key, text in english.items():
                pair = sources.get(key, ""), targets.get(key, "")
                usable = all(pair) and "\n" not in "".join(pair) and squeeze(pair[0]) != squeeze(pair[1])
                # Words are counted in English, because Chinese and Japanese have no spaces.
                if usable and (1 if split == "train" else MIN_HELD_OUT_WORDS) <= len(text.split()) <= MAX_WORDS:
                    candidates[split].append(pair)

    # Many texts differ only in a number ("Button 1", "Button 2"), so those count as the same.
    firsts: dict[str, tuple[str, Pair]] = {}
    for split, pairs in candidates.items():
        for pair in pairs:
            firsts.setdefault(re.sub(r"\d+", "0", squeeze(pair[0]).casefold()), (split, pair))
    return {split: [pair for owner, pair in firsts.values() if owner == split] for split in SPLITS}


def _split_of(component: str) -> str:
    """Whole components are held out, so the test set is about unseen products."""
    bucket = int(hashlib.sha256(component.encode()).hexdigest(), 16) % 100
    return "test" if bucket < 6 else "val" if bucket < 12 else "train"


def _leaves(tree: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value
