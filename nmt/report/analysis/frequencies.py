"""Tells how often words occur in the text that a system learned to write.

Counting takes a pass over the corpus, so it is done once for each text, and the result is kept in the user's cache.
It is kept as a sorted table of the words' hashes, of which a report reads only the entries that it looks up.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from more_itertools import chunked

from nmt.base import sets
from nmt.base.cache import cache_folder
from nmt.base.files import atomic, checksum, read_lines, stable_hash
from nmt.base.text import Languages
from nmt.report.analysis import words
from nmt.report.inputs import Experiment

LINES_AT_ONCE = 100_000


@dataclass(frozen=True)
class TargetText:
    """The target side of one training set."""

    path: Path
    languages: Languages
    checksum: str  # of the whole set

    def count(self, wanted: Collection[str]) -> Counter[str]:
        """Returns how often the text has each of the wanted words."""
        hashes, counts = np.load(self._table(), mmap_mode="r")
        keys = np.array([stable_hash(word) for word in wanted], dtype=np.int64)
        starts, ends = hashes.searchsorted(keys, "left"), hashes.searchsorted(keys, "right")
        found = np.zeros_like(keys)
        found[starts < ends] = counts[starts[starts < ends]]
        return Counter(dict(zip(wanted, found.tolist(), strict=True)))

    def _table(self) -> Path:
        """Returns the file with the sorted hashes and their counts, (2, words), and first makes it if it is missing."""
        code = checksum(Path(words.__file__), Path(__file__))
        key = stable_hash(self.checksum, self.path.name, self.languages.pretokenized, code)
        path = cache_folder() / "word-counts" / f"{key:016x}.npy"
        if not path.exists():
            counted = count_words(read_lines(self.path), words.Splitter(self.languages))
            table = np.array([list(map(stable_hash, counted)), list(counted.values())], dtype=np.int64)
            with atomic(path) as scratch, scratch.open("wb") as file:
                np.save(file, np.ascontiguousarray(table[:, table[0].argsort()]))
        return path


def count_words(lines: Iterable[str], splitter: words.Splitter) -> Counter[str]:
    """Counts a text's words. It cuts at spaces first, which is fast, and then cuts each distinct piece only once."""
    counts = Counter[str]()
    for block in chunked(lines, LINES_AT_ONCE):
        for piece, times in Counter(" ".join(block).split()).items():
            for word in splitter.words(piece):
                counts[word] += times
    return counts


def target_texts(experiment: Experiment, system: str, direction: Languages) -> tuple[TargetText, ...]:
    """Returns the texts from which a system learned here to write a direction's target language.

    A system that was not trained here has none. It gets those of the others, so that all are judged on the same words.
    """
    record = experiment.systems[system].record
    names, directions = record.trained_on, record.directions
    if not names:
        names = [name for other in experiment.systems.values() for name in other.record.trained_on] or [sets.CORPUS]
    checksums = {text.name: text.checksum for text in experiment.texts if "train" in text.pairs}
    checksums[sets.CORPUS] = experiment.texts[0].checksum

    found = []
    for name in dict.fromkeys(names):
        text = sets.training_text(name)
        read_as = text.languages.among([own for own in directions if own.target == direction.target])
        if read_as:
            _, path = text.read_as(read_as).paths("train")
            found.append(TargetText(path, direction, checksums[name]))
    return tuple(found)
