"""Whole files in the wrong language. That is a mistake to mend, not noise to drop, so the file is named."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from more_itertools import chunked, map_reduce

from nmt.base import layout
from nmt.base.records import Origin
from nmt.base.text import Languages, ParallelText, Row
from nmt.cleaning.identification import SURE, are_relatives, doubts, knows, likeliest, recognises, surely_not
from nmt.cleaning.sieve import sample
from nmt.console.errors import NmtError

LINES = 200  # that are read of each file
TOGETHER = 4  # lines are judged in groups, so that a file of short ones is judged too


def refuse_swapped_files(folder: Path) -> None:
    """For a folder of raw text, whose record tells where each file's rows end."""
    text, swapped = ParallelText.open(folder), []
    for split, files in map_reduce(Origin.read(folder / layout.ORIGIN).files, lambda file: file.split).items():
        rows, start = text.rows(split), 0
        for file in files:
            chosen = [row for row in sample(islice(rows, file.end - start), LINES) if all(row[:2])]
            if _are_swapped(chosen, text.languages):
                swapped.append(file.path)
            else:
                _warn_of_other_language(chosen, file.path, text.languages)
            start = file.end
    if swapped:
        raise NmtError(
            f"The sides of {', '.join(dict.fromkeys(swapped))} are swapped: the text is "
            f"{text.languages.reversed()}, not {text.languages}. Swap the columns or the files' names, or give a table "
            f"a header that names each column's language."
        )


def refuse_other_language(lines: Iterable[str], name: str, languages: Languages, trained_on: Iterable[str]) -> None:
    """For text to translate. `trained_on` is known to be in the source language, and shows if the model can tell."""
    texts, language = _grouped(sample(lines, LINES)), languages.source
    in_target = _mostly(surely_not(texts, language, [languages.target])) and recognises(texts, languages.target)
    if in_target or (_mostly(surely_not(texts, language)) and recognises(sample(trained_on, LINES), language)):
        raise NmtError(f"{name} is in {likeliest(texts)}, but the models that are to translate it read {language}.")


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


def _warn_of_other_language(rows: Sequence[Row], name: str, languages: Languages) -> None:
    """Only of a language that the model is sure of: a dialect or a made-up one looks a little like many."""
    for side, language in enumerate((languages.source, languages.target)):
        texts = [row[side] for row in rows]
        if len(texts) >= TOGETHER and _mostly(surely_not(texts, language)):
            found = likeliest(texts)
            if _mostly((doubts(texts, found) < -SURE).tolist()):
                warnings.warn(f"The {language} side of {name} is in {found}.", stacklevel=1)


def _grouped(lines: Iterable[str]) -> list[str]:
    return [" ".join(group) for group in chunked(lines, TOGETHER)]


def _mostly(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
