"""Tells the two sides of line-aligned text apart by the words of their paths, where the endings do not.

Two files belong together if their paths differ only in words that name a language or a side, as `corpus_es.txt` and
`corpus_bzd.txt` do, or `Spanish/train.txt` and `Bribri/train.txt`, or `src-val.txt` and `tgt-val.txt`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_
from pathlib import PurePosixPath
from typing import NamedTuple

from more_itertools import map_reduce

from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages, normalize
from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.sgml import SEGMENT_START
from nmt.data.corpus.language_labels import ROLES, side_distance, tag_of
from nmt.data.corpus.split_names import split_named

TEXT_ENDINGS = ("", ".txt", ".text", ".tok", ".detok", ".raw", ".clean", ".sgm", ".sgml")
NOTICES = {"readme", "license", "licence", "changelog"}
SIDE_OF_ROLE = {word: side for side, tiers in ROLES.items() for tier in tiers for word in tier}
SIDE_OF_ROLE |= {"input": "source", "output": "target"}
ROLE_DISTANCE = 100  # a language's name is closer than any word for a side
UNNUMBERED = -1

# A word may end in digits only if they number a reference, as in `ref0`.
_WORD = re.compile(r"(?:ref|reference)\d+|\d+|[^\d\s_./()\[\],+-]+")
_INNER_CAPITAL = re.compile("(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class SideFile:
    """A file that holds one side of line-aligned text."""

    document: Document
    stem: str  # the name without its language
    side: str  # "source" or "target"
    distance: int  # of its tag from that side's language
    number: int  # of a further reference: 2 in x.de.2


class SideWord(NamedTuple):
    """A word of a path that names a side, by its language or as `src` does. Its fields are those of `SideFile`."""

    text: str
    side: str
    distance: int
    number: int = UNNUMBERED


class _Name(NamedTuple):
    """A file's path, divided into the words that name a side and the others."""

    document: Document
    stem: str  # the path's other words
    side_words: Counter[SideWord]


def sides_by_words(
    documents: Sequence[Document], paired: Collection[Document], languages: Languages
) -> list[list[SideFile]]:
    """Returns the groups of files that belong together and hold both sides. Other files are in no group.

    `paired` are those that have their partners already. Their namesakes are other forms of the same text, as
    `train.en.tok` is of `train.en`, and are not read a second time.
    """
    names = (name for document in documents if (name := _name(document, languages)))
    namesakes = map_reduce(names, lambda name: name.stem).values()
    groups = (list(_sides(group)) for group in namesakes if not any(name.document in paired for name in group))
    return [files for files in groups if {file.side for file in files} == set(ROLES)]


def _sides(group: Sequence[_Name]) -> Iterator[SideFile]:
    """Yields the files of a group whose own words name one side.

    Words that all of the names share, as the `es-bzd` of `train.es-bzd_es.txt`, say nothing about one file.
    """
    shared = reduce(and_, (name.side_words for name in group))
    for document, stem, side_words in group:
        own = side_words - shared
        if len(sides := {word.side for word in own}) == 1:
            distance, number = min(word.distance for word in own), max(word.number for word in own)
            yield SideFile(document, stem, sides.pop(), distance, max(number, _without_number(document.path)[1]))


def _name(document: Document, languages: Languages) -> _Name | None:
    """Divides a document's path into words. Returns None if it is no text file, or if no word names a side."""
    path = _without_number(document.path)[0]
    ending = path.suffix.lower()
    # IWSLT's test sets end in .xml, but so do many files that hold no corpus.
    if ending in TEXT_ENDINGS or (ending == ".xml" and SEGMENT_START.search(document.head())):
        path = path.with_suffix("")
    elif not (_side_word(ending[1:], languages) or split_named(ending)):
        return None  # such as logo_en.png
    words = _WORD.findall(_INNER_CAPITAL.sub(" ", normalize(str(path))).lower())
    if NOTICES.intersection(words):
        return None
    stem, side_words = [], Counter[SideWord]()
    while words:
        length = 2 if _is_one_language(words[:2], languages) else 1
        text, words = ("-" if parse_tag(words[0]) else " ").join(words[:length]), words[length:]
        if side_word := _side_word(text, languages):
            side_words[side_word] += 1
        else:
            stem.append(text)
    return _Name(document, " ".join(stem), side_words) if side_words else None


def _is_one_language(words: list[str], languages: Languages) -> bool:
    """Returns whether two words name a variety of one of the languages, as `pt_BR` and `Brazilian Portuguese` do."""
    if len(words) < 2 or words[1].isdigit() or _side_word(words[1], languages):  # `de_es` is no German of Spain
        return False
    tag = "-".join(words) if parse_tag("-".join(words)) else tag_of(" ".join(words), languages)
    return tag is not None and base_language(tag) in map(base_language, (languages.source, languages.target))


def _side_word(text: str, languages: Languages) -> SideWord | None:
    """Returns the side that a word names, if it names one."""
    role = text.rstrip("0123456789")
    if side := SIDE_OF_ROLE.get(role) or SIDE_OF_ROLE.get(role.removesuffix("s")):
        return SideWord(text, side, ROLE_DISTANCE, int(text.removeprefix(role) or UNNUMBERED))
    for side in ROLES:
        if (distance := side_distance(text, side, languages)) is not None:
            return SideWord(text, side, distance)
    return None


def _without_number(path: PurePosixPath) -> tuple[PurePosixPath, int]:
    """Splits `test.tgt.2` into `test.tgt` and the number of that reference."""
    ending = path.suffix[1:]
    return (path.with_suffix(""), int(ending)) if ending.isdecimal() else (path, UNNUMBERED)
