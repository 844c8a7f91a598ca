"""Line-aligned text: a file for each language, and one for each further reference."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import PurePosixPath

from nmt.base.files import aligned
from nmt.base.languages import distance, nearest
from nmt.base.text import Languages, Row
from nmt.console.errors import NmtError
from nmt.corpus.archives import Document
from nmt.corpus.labels import ROLES, side_distance
from nmt.corpus.parts import Part
from nmt.corpus.splits import split_named

NAME = re.compile(r"(.+?)(?:\.txt)?(?:\.(\d+))?(?:\.txt)?", re.IGNORECASE)


@dataclass(frozen=True)
class SideFile:
    document: Document
    stem: str  # the name without its language
    side: str
    distance: int
    number: int  # 2 in x.de.2


def parse_name(path: PurePosixPath, languages: Languages) -> tuple[str, str, int, int] | None:
    """What a `SideFile` says of `x.de`, `x.de.txt`, `x.de.2` or `de.txt`; or, as FLORES has it, `deu_Latn.devtest`."""
    if not path.suffix or not (match := NAME.fullmatch(path.name)):
        return None
    before, _, last = match[1].rpartition(".")
    for stem, tag in [(before, last), *([(last, before)] if split_named(last) else [])]:
        for side in ROLES:
            if (gap := side_distance(tag, side, languages)) is not None:
                return stem, side, gap, int(match[2] or -1)
    return None


def read_aligned(source: Document, *references: Document) -> Iterator[Row]:
    if len(references) == 1:
        return aligned(source.lines(), references[0].lines(), source.label, references[0].label)
    return _joined([read_aligned(source, reference) for reference in references])


def _joined(files: list[Iterator[Row]]) -> Iterator[Row]:
    for pairs in zip_longest(*files, fillvalue=("", "")):  # they can differ only in blank lines at the end
        yield pairs[0][0], *(target for _, target in pairs)


def pair_up(sides: list[SideFile], languages: Languages) -> list[Part]:
    """Files of one name belong together wherever they lie, unless several folders have that name in one language."""
    by_name: dict[str, list[SideFile]] = defaultdict(list)
    for each in sides:
        by_name[each.stem].append(each)
    groups: dict[tuple[str, ...], list[SideFile]] = defaultdict(list)
    for stem, found in by_name.items():
        repeated = len({(each.side, each.distance, each.number) for each in found}) < len(found)
        for each in found:
            groups[stem, *(_folder(each.document.path, languages) if repeated else ())].append(each)
    return [part for found in groups.values() for part in _part(found, languages)]


def _folder(path: PurePosixPath, languages: Languages) -> list[str]:
    """Without the languages, so that `test/en/x.en` meets `test/de/x.de`."""
    words = re.split("[/.]", str(path.parent))
    return [
        word for word in words if all(distance(word, code) is None for code in (languages.source, languages.target))
    ]


def _part(found: list[SideFile], languages: Languages) -> list[Part]:
    sources, targets = (_closest([each for each in found if each.side == side]) for side in ROLES)
    labels = " and ".join(each.document.label for each in found)
    if not (sources and targets):
        if all(each.distance or each.number >= 0 or not each.stem for each in found):
            warnings.warn(f"Skipping {labels}: no file of that name is in the other language", stacklevel=1)
            return []
        stem = found[0].stem
        raise NmtError(
            f"{labels} has no partner: both {stem}.{languages.source} and {stem}.{languages.target} are needed."
        )
    if any(len({each.number for each in chosen}) < len(chosen) for chosen in (sources, targets)):
        raise NmtError(
            f"{labels} have the same name. Keep one for each language, or rename them if they hold different pairs."
        )
    if sources[1:] and targets[1:]:
        raise NmtError(
            f"{labels}: a number after the language marks a further reference. "
            "If these are pieces of one corpus, put the number before the language."
        )
    documents = [each.document for each in (sources[0], *targets)]
    for each in found:
        if each.document not in documents:
            warnings.warn(
                f"Skipping {each.document.label}: {sources[0].document.label} and {targets[0].document.label} are read",
                stacklevel=1,
            )
    columns = "aligned lines" + (f", {len(targets)} references" if targets[1:] else "")
    label, paths = " and ".join(each.label for each in documents), tuple(each.path for each in documents)
    return [Part(label, columns, partial(read_aligned, *documents), paths)]


def _closest(sides: list[SideFile]) -> list[SideFile]:
    return sorted(nearest({each: each.distance for each in sides}), key=lambda each: each.number)
