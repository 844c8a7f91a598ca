"""Whole files in the wrong language. That is a mistake to mend, not noise to drop, so the file is named."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from more_itertools import chunked, map_reduce

from nmt.base import layout
from nmt.base.records import Origin, SourceFile
from nmt.base.text import Languages, ParallelText, Row
from nmt.console.errors import NmtError
from nmt.data.cleaning.identification import (
    RECOGNISED,
    SURE,
    are_relatives,
    doubts,
    knows,
    likeliest,
    recognises,
    surely_not,
)
from nmt.data.cleaning.sieve import sample

LINES = 200  # that are read of each file
TOGETHER = 4  # lines are judged in groups, so that a file of short ones is judged too
CLEAR = 0.5  # the lead of a group's own language, in `doubts`


class Sample(NamedTuple):
    path: str
    share: float  # of its split's rows
    rows: list[Row]


def refuse_mixed_up_files(*folders: Path, may_be_misnamed: bool = True) -> None:
    """For folders of raw text. A file with a side in a third language is left to the filter, where that will drop it.

    If no file at all is in the language, a corpus `may_be_misnamed`, which does no harm.
    """
    present: set[str] = set()
    unfiltered: dict[str, str] = {}  # by language, what is wrong
    for folder in folders:
        text = ParallelText.open(folder)
        for split, files in map_reduce(Origin.read(folder / layout.ORIGIN).files, lambda file: file.split).items():
            samples = list(_samples(text.rows(split), files))
            _refuse_swapped(samples, text.languages)
            for side, language in enumerate((text.languages.source, text.languages.target)):
                lost = 0.0  # the share of the split
                for path, share, rows in samples:
                    texts = [row[side] for row in rows if row[0] != row[1]]  # copies have their own filter
                    if found := _third_language(texts, language):
                        warnings.warn(fault := f"The {language} side of {path} is in {found}.", stacklevel=1)
                        if (lost := lost + share) > 1 - RECOGNISED or split != "train":
                            unfiltered.setdefault(language, fault)
                    elif _is_in(_grouped(texts), language):
                        present.add(language)
    if faults := [fault for language, fault in unfiltered.items() if language in present or not may_be_misnamed]:
        raise NmtError(f"{' '.join(faults)} Replace that text, or give it an entry with its own source and target.")


def refuse_other_language(
    lines: Iterable[str], name: str, language: str, rivals: Iterable[str], trained_on: Iterable[str]
) -> None:
    """For text to translate, which may be in one of the experiment's other languages, the `rivals`, or in any.

    `trained_on` is known to be in `language`, and shows if the model can tell.
    """
    texts, real = _grouped(sample(lines, LINES)), sample(trained_on, LINES)

    def is_in(rival: str) -> bool:
        if not knows(language):  # the model can still tell the rival, unless it takes real text for that too
            return bool(real) and _is_in(texts, rival) and not recognises(_grouped(real), rival)
        text_is, real_is = (_mostly(surely_not(each, language, [rival])) for each in (texts, _grouped(real)))
        return text_is and recognises(texts, rival) and not (real_is and recognises(real, rival))

    if any(map(is_in, rivals)) or (_mostly(surely_not(texts, language)) and recognises(real, language)):
        raise NmtError(f"{name} is in {likeliest(texts)}, but the models that are to translate it read {language}.")


def _samples(rows: Iterator[Row], files: Sequence[SourceFile]) -> Iterator[Sample]:
    for start, file in zip([0, *(each.end for each in files)], files, strict=False):
        chosen = [row for row in sample(islice(rows, file.end - start), LINES) if all(row[:2])]
        yield Sample(file.path, (file.end - start) / max(files[-1].end, 1), chosen)


def _refuse_swapped(samples: Iterable[Sample], languages: Languages) -> None:
    if swapped := dict.fromkeys(each.path for each in samples if _are_swapped(each.rows, languages)):
        raise NmtError(
            f"The sides of {', '.join(swapped)} are swapped: the text is {languages.reversed()}, not {languages}. "
            "Swap the columns or the files' names, or give a table a header that names each column's language."
        )


def _are_swapped(rows: Sequence[Row], languages: Languages) -> bool:
    """Each language that the model knows must be missing from its own side, and found on the other."""
    sides = [_grouped(row[side] for row in rows) for side in (0, 1)]
    both = languages.source, languages.target
    rivals = both if are_relatives(*both) else None
    votes = [
        np.logical_and(surely_not(sides[side], language, rivals), doubts(sides[1 - side], language, rivals) < 0)
        for side, language in enumerate(both)
        if knows(language)
    ]
    return bool(votes) and _mostly(np.all(votes, 0).tolist())


def _third_language(texts: Sequence[str], language: str) -> str | None:
    """Only one that the model is sure of: a dialect or a made-up language looks a little like many."""
    if len(texts) < TOGETHER or not _mostly(surely_not(texts, language)):
        return None
    found = likeliest(texts)
    return found if _mostly((doubts(texts, found) < -SURE).tolist()) else None


def _is_in(texts: Sequence[str], language: str) -> bool:
    return _mostly((doubts(texts, language) < -CLEAR).tolist())


def _grouped(lines: Iterable[str]) -> list[str]:
    return [" ".join(group) for group in chunked(lines, TOGETHER)]


def _mostly(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
