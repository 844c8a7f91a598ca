"""Finds whole files that are in the wrong language, or whose two sides are swapped.

That is a mistake for the user to mend, and not noise to drop, so the run stops with the name of the file.
"""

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
from nmt.data.cleaning.language_identification import (
    RECOGNISED,
    SURE,
    are_relatives,
    knows,
    likeliest,
    recognises,
    rival_leads,
    surely_not,
)
from nmt.data.cleaning.sampling import take_sample

LINES = 200  # that are read of each file
TOGETHER = 4  # lines are judged in groups, so that a file of short ones is judged too
CLEAR = 0.5  # by how much a language must win, in the measure of `rival_leads`, for a group to be clearly in it


class FileSample(NamedTuple):
    """Some rows of one of the files that a split was read from."""

    path: str
    share: float  # of its split's rows
    rows: list[Row]


def refuse_mixed_up_files(*folders: Path, may_be_misnamed: bool = True) -> None:
    """Stops the run if a file behind these folders of raw text has swapped sides, or a side in a third language.

    A training file in a third language only gets a warning if enough other text is right, as the `language` filter will
    then drop its pairs. If no file at all is in the expected language, the user may just have given it the wrong name.
    That does no harm, and is allowed with `may_be_misnamed`.
    """
    present: set[str] = set()  # the languages that some file is clearly in
    unfiltered: dict[str, str] = {}  # by language, a fault that the filter will not mend
    for folder in folders:
        text = ParallelText.open(folder)
        for split, files in map_reduce(Origin.read(folder / layout.ORIGIN).files, lambda file: file.split).items():
            samples = list(_samples(text.rows(split), files))
            _refuse_swapped(samples, text.languages)
            for side, language in enumerate((text.languages.source, text.languages.target)):
                wrong_share = 0.0  # of the split
                for path, share, rows in samples:
                    texts = [row[side] for row in rows if row[0] != row[1]]  # copies have their own filter
                    if found := _third_language(texts, language):
                        fault = f"The {language} side of {path} is in {found}."
                        warnings.warn(fault, stacklevel=1)
                        wrong_share += share
                        if wrong_share > 1 - RECOGNISED or split != "train":
                            unfiltered.setdefault(language, fault)
                    elif _is_in(_grouped(texts), language):
                        present.add(language)
    if faults := [fault for language, fault in unfiltered.items() if language in present or not may_be_misnamed]:
        raise NmtError(f"{' '.join(faults)} Replace that text, or give it an entry with its own source and target.")


def refuse_other_language(
    lines: Iterable[str], name: str, language: str, rivals: Iterable[str], trained_on: Iterable[str]
) -> None:
    """Stops the run if text that is to be translated is not in `language`.

    `rivals` are the experiment's other languages, which are the likeliest mistakes. `trained_on` is text that is known
    to be in `language`, and shows whether the identifier can be trusted on it.
    """
    texts, real = _grouped(take_sample(lines, LINES)), take_sample(trained_on, LINES)

    def is_in(rival: str) -> bool:
        if not knows(language):  # the model can still tell the rival, unless it takes real text for that too
            return bool(real) and _is_in(texts, rival) and not recognises(_grouped(real), rival)
        text_looks_rival = _mostly(surely_not(texts, language, [rival])) and recognises(texts, rival)
        real_looks_rival = _mostly(surely_not(_grouped(real), language, [rival])) and recognises(real, rival)
        return text_looks_rival and not real_looks_rival

    if any(map(is_in, rivals)) or (_mostly(surely_not(texts, language)) and recognises(real, language)):
        raise NmtError(f"{name} is in {likeliest(texts)}, but the models that are to translate it read {language}.")


def _samples(rows: Iterator[Row], files: Sequence[SourceFile]) -> Iterator[FileSample]:
    """Yields a sample of each of the files, whose rows follow each other in `rows`."""
    start = 0
    for file in files:
        size = file.end - start
        chosen = [row for row in take_sample(islice(rows, size), LINES) if all(row[:2])]
        yield FileSample(file.path, size / max(files[-1].end, 1), chosen)
        start = file.end


def _refuse_swapped(samples: Iterable[FileSample], languages: Languages) -> None:
    if swapped := dict.fromkeys(file.path for file in samples if _are_swapped(file.rows, languages)):
        raise NmtError(
            f"The sides of {', '.join(swapped)} are swapped: the text is {languages.reversed()}, not {languages}. "
            "Swap the columns or the files' names, or give a table a header that names each column's language."
        )


def _are_swapped(rows: Sequence[Row], languages: Languages) -> bool:
    """Tells whether each language that the identifier knows is missing from its own side, and found on the other."""
    sides = [_grouped(row[side] for row in rows) for side in (0, 1)]
    both = languages.source, languages.target
    rivals = both if are_relatives(*both) else None
    votes = [
        np.logical_and(surely_not(sides[side], language, rivals), rival_leads(sides[1 - side], language, rivals) < 0)
        for side, language in enumerate(both)
        if knows(language)
    ]
    return bool(votes) and _mostly(np.all(votes, 0).tolist())


def _third_language(texts: Sequence[str], language: str) -> str | None:
    """Returns the language that the texts are in, if it is surely another than the expected one.

    The identifier must be sure of which, as a dialect or a made-up language looks a little like many.
    """
    if len(texts) < TOGETHER or not _mostly(surely_not(texts, language)):
        return None
    found = likeliest(texts)
    return found if _mostly((rival_leads(texts, found) < -SURE).tolist()) else None


def _is_in(texts: Sequence[str], language: str) -> bool:
    """Tells whether most of the texts are clearly in this language."""
    return _mostly((rival_leads(texts, language) < -CLEAR).tolist())


def _grouped(lines: Iterable[str]) -> list[str]:
    """Joins every few lines into one text, which is long enough to be judged."""
    return [" ".join(group) for group in chunked(lines, TOGETHER)]


def _mostly(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
