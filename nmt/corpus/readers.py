"""Giving each file to the reader of its format."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from more_itertools import map_reduce

from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages, near_twin_key
from nmt.console.errors import NmtError
from nmt.corpus.archives import Document, is_hidden, unpack
from nmt.corpus.formats.aligned import SideFile, pair_up, parse_name
from nmt.corpus.formats.delimited import read_csv, read_tsv
from nmt.corpus.formats.json_objects import read_json, read_jsonl
from nmt.corpus.formats.locales import read_catalogues
from nmt.corpus.formats.tmx import read_tmx
from nmt.corpus.formats.workbooks import read_xlsx
from nmt.corpus.formats.xliff import read_xliff
from nmt.corpus.parts import Part, Reading, Unrelated

READERS: dict[str, Callable[[Document, Reading], list[Part]]] = {
    ".tsv": read_tsv,
    ".csv": read_csv,
    ".xlsx": read_xlsx,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_json,
    ".tmx": read_tmx,
    ".xlf": read_xliff,
    ".xliff": read_xliff,
    ".sdlxliff": read_xliff,
    ".mqxliff": read_xliff,
}
ENDINGS = (*READERS, ".po")  # catalogues, like aligned files, are read together
# Often the original that the file of the same name was exported from, so they yield to it if they equal it.
ORIGINALS = (".xlsx", ".json", ".xlf", ".xliff", ".sdlxliff", ".mqxliff")


def documents_in(root: Path) -> list[Document]:
    """Those of a file, or of all files below a folder."""
    if root.is_file():
        return unpack(root)
    files = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return [document for file in files if not is_hidden(file) for document in unpack(root / file, file.as_posix())]


def without_txt(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if path.suffix.lower() == ".txt" else path


def find_parts(documents: list[Document], reading: Reading, where: str) -> list[Part]:
    """The parts that the documents hold, in their order. Each file that is left out is named."""
    languages = reading.languages
    advice = reading.advice("encoding", "the file's encoding, such as windows-1252 or utf-16le") or Document.advice
    documents = [replace(document, encoding=reading.settings.encoding, advice=advice) for document in documents]
    sides, whole, others = [], [], []
    for document in documents:
        path = without_txt(document.path)
        if path.suffix.lower() in ENDINGS:
            whole.append(replace(document, path=path))
        elif reading.settings.columns and not path.suffix and "\t" in document.head().partition("\n")[0]:
            whole.append(replace(document, path=path.with_suffix(".tsv")))  # such as manythings' deu.txt
        elif name := parse_name(document.path, languages):
            sides.append(SideFile(document, *name))
        elif not document.is_notice and path.suffix not in (".dvc", ".mo", ".pot"):
            others.append(document)
    for document in others:
        warnings.warn(f"Skipping {document.label}: {_why_unread(document.path, sides, languages)}", stacklevel=1)

    parts, catalogues = pair_up(sides, languages), []
    for namesakes in map_reduce(whole, lambda document: document.path.with_suffix("")).values():
        document = _one_of(namesakes, reading)
        if (ending := document.path.suffix.lower()) == ".po":
            catalogues.append(document)
            continue
        try:
            parts += READERS[ending](document, reading)
        except Unrelated as reason:
            warnings.warn(f"Skipping {document.label}: {reason}", stacklevel=1)
    parts += read_catalogues(catalogues, reading)
    if not parts:
        raise NmtError(
            f"Found no corpus for {languages} in {where}. Expected files that end in .{languages.source} and "
            f".{languages.target}, or in {', '.join(ENDINGS)}. "
            f"Found: {', '.join(document.label for document in documents[:20]) or 'nothing'}."
        )
    order = {without_txt(document.path): place for place, document in enumerate(documents)}
    return sorted(
        parts, key=lambda part: min(order.get(without_txt(path), order.get(path.parent, 0)) for path in part.paths)
    )


def _why_unread(path: PurePosixPath, sides: list[SideFile], languages: Languages) -> str:
    stems = {each.stem for each in sides}
    for tag in filter(parse_tag, path.name.split(".")):
        name = parse_name(path, replace(languages, target=tag))
        if name and name[0] in stems and len(base_language(tag)) == 2:  # `doc` and `png` are languages too
            return f"it is in {tag}, and the languages are {languages}"
    return "not a kind of file that is read"


def _one_of(namesakes: list[Document], reading: Reading) -> Document:
    exports = [document for document in namesakes if document.path.suffix.lower() not in ORIGINALS] or namesakes
    if exports[1:]:
        labels = " and ".join(document.label for document in exports)
        raise NmtError(f"{labels} have the same name. Keep one, or rename them if they hold different pairs.")
    for original in (document for document in namesakes if document is not exports[0]):
        ours, theirs = _contents(exports[0], reading), _contents(original, reading)
        if theirs and ours != theirs:
            raise NmtError(
                f"{exports[0].label} and {original.label} have the same name but different pairs, "
                f"{ours.total():,} and {theirs.total():,}. Keep one, or rename one to read both."
            )
        reason = f"{exports[0].label} has the same pairs" if theirs else f"it has no pairs for {reading.languages}"
        warnings.warn(f"Skipping {original.label}: {reason}", stacklevel=1)
    return exports[0]


def _contents(document: Document, reading: Reading) -> Counter[tuple[int, ...]]:
    """Its pairs by their letters, as an export may write numbers and dates in another way."""
    ending = document.path.suffix.lower()
    try:
        parts = read_catalogues([document], reading) if ending == ".po" else READERS[ending](document, reading)
    except Unrelated:
        parts = []
    rows = (row[:2] for part in parts for row in part.rows())
    return Counter(tuple(map(near_twin_key, row)) for row in rows if all(map(str.strip, row)))
