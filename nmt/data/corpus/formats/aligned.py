"""Reads line-aligned text, which has a file for each language, and one for each further reference.

Files belong together if their names differ only in the language, as `train.en` and `train.de` do.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import PurePosixPath

from nmt.base.files import aligned
from nmt.base.languages import distance, nearest
from nmt.base.text import Languages, Row
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document
from nmt.data.corpus.formats.sgml import without_sgml
from nmt.data.corpus.formats.side_names import SideFile, sides_by_words
from nmt.data.corpus.language_labels import ROLES, side_distance
from nmt.data.corpus.reader_interface import Part
from nmt.data.corpus.split_names import split_named

NAME = re.compile(r"(.+?)(?:\.txt)?(?:\.(\d+))?(?:\.txt)?", re.IGNORECASE)


def parse_name(path: PurePosixPath, languages: Languages) -> tuple[str, str, int, int] | None:
    """Returns the stem, side, distance and number of a `SideFile`, if the path's ending names one of the languages.

    It reads `x.de`, `x.de.txt`, `x.de.2` and `de.txt`, and FLORES's `deu_Latn.devtest`.
    """
    if not path.suffix or not (match := NAME.fullmatch(path.name)):
        return None
    before, _, last = match[1].rpartition(".")
    readings = [(before, last)]
    if split_named(last):  # FLORES puts the language first
        readings.append((last, before))
    for stem, tag in readings:
        for side in ROLES:
            if (gap := side_distance(tag, side, languages)) is not None:
                return stem, side, gap, int(match[2] or -1)
    return None


def read_aligned(source: Document, *references: Document) -> Iterator[Row]:
    """Yields each line of the source with that of each reference."""
    if len(references) == 1:
        sources, targets = (without_sgml(document.lines(), document.label) for document in (source, references[0]))
        return aligned(sources, targets, source.label, references[0].label)
    return _joined([read_aligned(source, reference) for reference in references])


def _joined(files: list[Iterator[Row]]) -> Iterator[Row]:
    """Joins several streams of pairs with the same sources into rows with several references."""
    for pairs in zip_longest(*files, fillvalue=("", "")):  # they can differ only in blank lines at the end
        yield pairs[0][0], *(target for _, target in pairs)


def find_aligned(documents: Sequence[Document], languages: Languages) -> tuple[list[list[SideFile]], list[Document]]:
    """Returns the groups of line-aligned files that belong together, and the documents that are in no group.

    Endings are tried first, and then the other words in the names of the files that they leave without a partner.
    """
    sides = [SideFile(document, *name) for document in documents if (name := parse_name(document.path, languages))]
    by_ending = _group_by_stem(sides, languages)
    complete = [files for files in by_ending if {file.side for file in files} == set(ROLES)]
    complete += sides_by_words(documents, _documents_of(complete), languages)
    paired = _documents_of(complete)
    lone = ([file for file in files if file.document not in paired] for files in by_ending)
    groups = [*complete, *filter(None, lone)]
    grouped = _documents_of(groups)
    return groups, [document for document in documents if document not in grouped]


def _documents_of(groups: list[list[SideFile]]) -> set[Document]:
    return {file.document for files in groups for file in files}


def _group_by_stem(sides: list[SideFile], languages: Languages) -> list[list[SideFile]]:
    """Groups the files that have the same name but for the language.

    They may lie in different folders, unless several folders have that name in one language.
    """
    by_name: dict[str, list[SideFile]] = defaultdict(list)
    for file in sides:
        by_name[file.stem].append(file)
    groups: dict[tuple[str, ...], list[SideFile]] = defaultdict(list)
    for stem, found in by_name.items():
        repeated = len({(file.side, file.distance, file.number) for file in found}) < len(found)
        for file in found:
            groups[stem, *(_folder(file.document.path, languages) if repeated else ())].append(file)
    return list(groups.values())


def _folder(path: PurePosixPath, languages: Languages) -> list[str]:
    """Returns the words of a file's folders without the languages, so that `test/en/x.en` meets `test/de/x.de`."""
    words = re.split("[/.]", str(path.parent))
    return [
        word for word in words if all(distance(word, code) is None for code in (languages.source, languages.target))
    ]


def aligned_part(found: list[SideFile], languages: Languages) -> list[Part]:
    """Returns the part that a group of files makes, or none if it lacks a side and may be about something else."""
    sources, targets = (_closest([file for file in found if file.side == side]) for side in ROLES)
    labels = " and ".join(file.document.label for file in found)
    if not (sources and targets):
        if all(file.distance or file.number >= 0 or not file.stem for file in found):
            warnings.warn(f"Skipping {labels}: no file of that name is in the other language", stacklevel=1)
            return []
        stem = found[0].stem
        raise NmtError(
            f"{labels} has no partner: both {stem}.{languages.source} and {stem}.{languages.target} are needed."
        )
    if any(len({file.number for file in chosen}) < len(chosen) for chosen in (sources, targets)):
        raise NmtError(
            f"{labels} have the same name. Keep one for each language, or rename them if they hold different pairs."
        )
    if sources[1:] and targets[1:]:
        raise NmtError(
            f"{labels}: a number after the language marks a further reference. "
            "If these are pieces of one corpus, put the number before the language."
        )
    documents = [file.document for file in (sources[0], *targets)]
    for file in found:
        if file.document not in documents:
            warnings.warn(
                f"Skipping {file.document.label}: {sources[0].document.label} and {targets[0].document.label} are read",
                stacklevel=1,
            )
    columns = "aligned lines" + (f", {len(targets)} references" if targets[1:] else "")
    label = " and ".join(document.label for document in documents)
    paths = tuple(document.path for document in documents)
    return [Part(label, columns, partial(read_aligned, *documents), paths)]


def _closest(sides: list[SideFile]) -> list[SideFile]:
    """Returns the files whose tag is nearest to the language that is wanted, in order of their numbers."""
    return sorted(nearest({file: file.distance for file in sides}), key=lambda file: file.number)
