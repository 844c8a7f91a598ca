"""The German catalogues of three programs, each cut into a memory, a validation set and a test set."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from bench.harness import WORK
from nmt.base.files import stable_hash
from nmt.base.text import Languages, Pair, near_twin_key, normalize
from nmt.data.corpus import homeassistant
from nmt.data.corpus.fetch import fetch_wheel
from nmt.translation.memory.reading import read_memory

LANGUAGES = Languages("en", "de")
HELD_OUT = 200
PROGRAMS = {
    "CKAN": ("ckan", "2.12.0", "3b41cb4860286813fbcd18c57341e96edba266e2e492aeea92c4e03ce9e2934e"),
    "Oscar": ("django_oscar", "4.2.1", "adbb95ea0130859c204cc6fb221052d6d437ecbaa90800e8418a809f72645e9c"),
    "Wagtail": ("wagtail", "8.1.1", "2b6bc059592cfde14da32a1be5112e7c796510e193d4b7cd252db04a142a2055"),
}
OWN, UNKNOWN = "Home Assistant, with its training set", "Home Assistant, with Oscar's memory"
Split = Literal["val", "test"]


class Domain(NamedTuple):
    """The pairs of one kind of text: a translation memory, and held-out pairs to translate with it."""

    memory: list[Pair]
    val: list[Pair]
    test: list[Pair]

    def held_out(self, split: Split) -> list[Pair]:
        return self.val if split == "val" else self.test


def domains() -> dict[str, Domain]:
    """Returns the three programs' domains, and the default model's own domain twice.

    That one comes once with a memory that the model was trained on, and once with a memory that is no help.
    """
    found = {name: _cut(read_memory(_catalogues(*wheel), LANGUAGES)) for name, wheel in PROGRAMS.items()}
    wheel = fetch_wheel("homeassistant", homeassistant.VERSION, homeassistant.SHA256, megabytes=72)
    own = homeassistant.read_wheel(wheel, LANGUAGES)
    val, test = _shuffled(own["val"]), _shuffled(own["test"])[:HELD_OUT]
    return found | {
        OWN: Domain(own["train"], val[:HELD_OUT], test),
        UNKNOWN: Domain(found["Oscar"].memory, val[HELD_OUT : 2 * HELD_OUT], test),
    }


def _catalogues(project: str, version: str, sha256: str) -> Path:
    """Unpacks the German PO files of a wheel, and returns their folder."""
    with zipfile.ZipFile(fetch_wheel(project, version, sha256, megabytes=9)) as wheel:
        names = [name for name in wheel.namelist() if "/de/LC_MESSAGES/" in name and name.endswith(".po")]
        wheel.extractall(WORK / "memory" / project, names)
    return WORK / "memory" / project


def _cut(pairs: Iterable[Pair]) -> Domain:
    """Splits pairs into a memory, a validation set and a test set.

    Of sources that differ only in case, digits or signs, just one is kept, so that no held-out text is in the memory.
    """
    distinct: dict[int, Pair] = {}
    for source, target in pairs:
        distinct.setdefault(near_twin_key(source), (normalize(source), normalize(target)))
    shuffled = _shuffled(distinct.values())
    held_out = [pair for pair in shuffled if 3 <= len(pair[0].split()) <= 40][: 2 * HELD_OUT]
    return Domain([pair for pair in shuffled if pair not in held_out], held_out[:HELD_OUT], held_out[HELD_OUT:])


def _shuffled(pairs: Iterable[Pair]) -> list[Pair]:
    """Returns the pairs in an order that looks random, and is the same in every run."""
    return sorted(pairs, key=lambda pair: stable_hash(pair[0]))
