"""Translations that were made elsewhere, and how they stay usable when a release changes the rows of a set.

Such a file has a line for each row of its set. Before `nmt upgrade` replaces the code, it notes which source sentence
each line translates. If the set then loses rows or changes its order, the lines are matched by those sentences. The
note holds only hashes, so git can keep it, and the user's files are never rewritten.
"""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import regex

from nmt.base import layout, params, sets
from nmt.base.files import aligned, checksum, read_lines, stable_hash
from nmt.base.records import Record
from nmt.base.sets import HeldOutSet
from nmt.base.text import ParallelText, normalize
from nmt.console.errors import NmtError
from nmt.data.corpus.formats.sgml import without_sgml
from nmt.pipeline.systems import OutsideSettings

NOTE = Path(".nmt-outside.json")
USUAL_FOLDER = Path("outside")
_SPACES_AND_INVISIBLE = regex.compile(r"[\p{Z}\p{Cc}\p{Cf}]")


class NotedFile(Record):
    """The source sentences that one file's lines translate."""

    checksum: str
    sources: str  # the fingerprint of each line's source, with spaces between them


class Note(Record):
    """The content of .nmt-outside.json."""

    files: dict[str, NotedFile]  # by path

    @classmethod
    def stored(cls) -> "Note":
        """Returns the folder's note, or an empty one."""
        return cls.read(NOTE) if NOTE.exists() else cls(files={})


def read_translations(path: Path, text: ParallelText, split: str) -> list[str | None]:
    """Returns a file's translation of each row of a set, and None for a row that the set has gained since."""
    lines, sources = _read_file(path), text.sources(split)
    noted = Note.stored().files.get(path.as_posix())
    if noted and _has_line_for_each(lines, noted.sources.split()):
        matched = _match_by_source(lines, noted.sources.split(), list(map(_fingerprint, sources)))
        nothing_moved = all(translation in (None, line) for translation, line in zip(matched, lines, strict=False))
        # A file that changed since the note, and fits the set, was translated anew from the present rows.
        made_for_this_set = _has_line_for_each(lines, sources) and (nothing_moved or checksum(path) != noted.checksum)
        if not made_for_this_set:
            return [translation if source else "" for translation, source in zip(matched, sources, strict=True)]
    rows = [line for line, _ in aligned(lines, sources, path, text.paths(split)[0])]
    return [*rows, *sources[len(rows) :]]  # only blank sources can be left over


def note_sources() -> list[Path]:
    """Notes the sources of each outside file that fits its set as the set is now.

    Returns the files that are left without a note.
    """
    files, unnoted = dict(Note.stored().files), []
    for path, held_out, settings in _stored_files():
        lines, noted = _read_file(path), files.get(path.as_posix())
        if noted and noted.checksum == checksum(path):
            continue
        sources = _sources(held_out, settings) if held_out else []
        if sources and _has_line_for_each(lines, sources):
            files[path.as_posix()] = NotedFile(checksum=checksum(path), sources=" ".join(map(_fingerprint, sources)))
        elif not (noted and _has_line_for_each(lines, noted.sources.split())):
            unnoted.append(path)
    if files:
        Note(files=files).write(NOTE)
    return unnoted


def _read_file(path: Path) -> list[str]:
    return list(map(normalize, without_sgml(read_lines(path), str(path))))


def _stored_files() -> Iterator[tuple[Path, HeldOutSet | None, OutsideSettings]]:
    """Yields each run's files with their sets, also from the folders of outside/ that params.yaml does not name."""
    entries = [params.read(f"outside.{name}", OutsideSettings) for name in params.section("outside")]
    systems = {folder: OutsideSettings(path=str(folder)) for folder in sorted(USUAL_FOLDER.glob("*/"))}
    systems |= {Path(entry.path): entry for entry in entries}
    made = {held_out.name: held_out for held_out in _sets_that_are_made()}
    for folder, settings in systems.items():
        for path in sorted([*folder.glob("*.txt"), *folder.glob("seed-*/*.txt")]):
            if path.stem in made or path.stem in layout.HELD_OUT:
                yield path, made.get(path.stem), settings


def _sets_that_are_made() -> Iterator[HeldOutSet]:
    """Yields the held-out sets whose text is on this machine."""
    with suppress(NmtError):
        yield from sets.corpus_sets()
    for entry in sets.scored_entries():
        with suppress(NmtError):
            yield from sets.data_sets(entry)
    for name in params.section("tests"):
        with suppress(NmtError):
            yield sets.named_test_set(name)


def _sources(held_out: HeldOutSet, settings: OutsideSettings) -> list[str]:
    """Returns the side of a set that an outside system translated from."""
    return held_out.text.read_as(settings.direction(held_out.languages)).sources(held_out.split)


def _fingerprint(source: str) -> str:
    """Returns a hash that identifies a source sentence.

    Later releases must compute the same hash, so it does not use `normalize`, which may change.
    """
    return f"{stable_hash(unicodedata.normalize('NFC', _SPACES_AND_INVISIBLE.sub('', source))):x}"


def _has_line_for_each(lines: list[str], rows: list[str]) -> bool:
    """Tells whether a file has a line for each row, and after those only blank ones."""
    return len(lines) >= len(rows) and not any(map(str.strip, lines[len(rows) :]))


def _match_by_source(lines: list[str], earlier: list[str], present: list[str]) -> list[str | None]:
    """Returns the line that translates each `present` source, given that `lines` translate the `earlier` ones.

    A source that is repeated takes its lines in turn.
    """
    by_source: dict[str, deque[str]] = defaultdict(deque)
    for source, line in zip(earlier, lines, strict=False):
        by_source[source].append(line)
    matched: list[str | None] = []
    for source in present:
        waiting = by_source[source]
        matched.append(waiting[0] if waiting else None)
        waiting.rotate(-1)
    return matched
