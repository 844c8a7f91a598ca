"""Gives each file to the reader of its format.

To add a format, write its reader in `formats/`, and name it in `READERS` under its ending.
"""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

import webencodings
from more_itertools import map_reduce

from nmt.base.languages import base_language, parse_tag
from nmt.base.text import Languages, near_twin_key
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import Document, is_hidden, unpack
from nmt.data.corpus.formats.aligned import aligned_part, find_aligned, parse_name
from nmt.data.corpus.formats.delimited import read_csv, read_tsv
from nmt.data.corpus.formats.json_objects import read_json, read_jsonl
from nmt.data.corpus.formats.po_folders import read_catalogues
from nmt.data.corpus.formats.tmx import read_tmx
from nmt.data.corpus.formats.workbooks import read_xlsx
from nmt.data.corpus.formats.xliff import read_xliff
from nmt.data.corpus.reader_interface import Part, Reading, Unrelated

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
# A file with one of these endings is often the original of an export with the same name, as x.xlsx is of x.csv. If the
# two hold the same pairs, only the export is read.
ORIGINALS = (".xlsx", ".json", ".xlf", ".xliff", ".sdlxliff", ".mqxliff")


def documents_in(root: Path) -> list[Document]:
    """Returns the documents in a file, or in all files below a folder."""
    if root.is_file():
        return unpack(root)
    files = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return [document for file in files if not is_hidden(file) for document in unpack(root / file, file.as_posix())]


def without_txt(path: PurePosixPath) -> PurePosixPath:
    """Returns the path without a final `.txt`, which editors add to names such as `train.de`."""
    return path.with_suffix("") if path.suffix.lower() == ".txt" else path


def find_parts(documents: list[Document], reading: Reading, where: str) -> list[Part]:
    """Returns the parts that the documents hold, in their order, and warns of each file that is left out."""
    languages = reading.languages
    advice = reading.advice("encoding", "the file's encoding, such as windows-1252 or utf-16le") or Document.advice
    encoding = webencodings.lookup(reading.settings.encoding)
    documents = [replace(document, encoding=encoding, advice=advice) for document in documents]
    of_known_format, others = _separate_known_formats(documents, reading)
    parts = _read_aligned_files(others, languages) + _read_known_formats(of_known_format, reading)
    if not parts:
        raise NmtError(
            f"Found no corpus for {languages} in {where}. Expected two text files whose names differ only in the "
            f"language, such as train.{languages.source} and train.{languages.target}, or files that end in "
            f"{', '.join(ENDINGS)}. "
            f"Found: {', '.join(document.label for document in documents[:20]) or 'nothing'}."
        )
    positions = {without_txt(document.path): index for index, document in enumerate(documents)}

    def position(path: PurePosixPath) -> int:
        return positions.get(without_txt(path), positions.get(path.parent, 0))  # a sheet's parent is its workbook

    return sorted(parts, key=lambda part: min(map(position, part.paths)))


def _separate_known_formats(documents: list[Document], reading: Reading) -> tuple[list[Document], list[Document]]:
    """Returns the documents whose ending tells their format, and the others, which may be line-aligned text."""
    of_known_format, others = [], []
    for document in documents:
        path = without_txt(document.path)
        if path.suffix.lower() in ENDINGS:
            of_known_format.append(replace(document, path=path))
        elif reading.settings.columns and not path.suffix and "\t" in document.head().partition("\n")[0]:
            of_known_format.append(replace(document, path=path.with_suffix(".tsv")))  # such as manythings' deu.txt
        else:
            others.append(document)
    return of_known_format, others


def _read_aligned_files(documents: list[Document], languages: Languages) -> list[Part]:
    """Returns a part for each group of line-aligned files, and warns of the documents that are in no group."""
    groups, unread = find_aligned(documents, languages)
    stems = {file.stem for files in groups for file in files}
    for document in unread:
        if not document.is_notice and without_txt(document.path).suffix not in (".dvc", ".mo", ".pot"):
            warnings.warn(f"Skipping {document.label}: {_why_unread(document.path, stems, languages)}", stacklevel=1)
    return [part for files in groups for part in aligned_part(files, languages)]


def _read_known_formats(documents: list[Document], reading: Reading) -> list[Part]:
    """Returns the parts that the reader of each document's ending finds. PO catalogues are read all together."""
    parts, catalogues = [], []
    for namesakes in map_reduce(documents, lambda document: document.path.with_suffix("")).values():
        document = _one_of(namesakes, reading)
        ending = document.path.suffix.lower()
        if ending == ".po":
            catalogues.append(document)
            continue
        try:
            parts += READERS[ending](document, reading)
        except Unrelated as reason:
            warnings.warn(f"Skipping {document.label}: {reason}", stacklevel=1)
    return parts + read_catalogues(catalogues, reading)


def _why_unread(path: PurePosixPath, stems: set[str], languages: Languages) -> str:
    """Says why a file is skipped. `stems` are the names, without languages, of the aligned files that are read."""
    for tag in filter(parse_tag, path.name.split(".")):
        name = parse_name(path, replace(languages, target=tag))
        if name and name[0] in stems and len(base_language(tag)) == 2:  # `doc` and `png` are languages too
            return f"it is in {tag}, and the languages are {languages}"
    if path.suffix.lower() in ("", ".txt"):
        return f"its name does not pair it with another file as {languages.source} and {languages.target}"
    return "not a kind of file that is read"


def _one_of(namesakes: list[Document], reading: Reading) -> Document:
    """Chooses which to read of the files that differ only in their ending, and refuses them if they hold different
    pairs.
    """
    exports = [document for document in namesakes if document.path.suffix.lower() not in ORIGINALS] or namesakes
    if exports[1:]:
        labels = " and ".join(document.label for document in exports)
        raise NmtError(f"{labels} have the same name. Keep one, or rename them if they hold different pairs.")
    for original in (document for document in namesakes if document is not exports[0]):
        export_pairs, original_pairs = _contents(exports[0], reading), _contents(original, reading)
        if original_pairs and export_pairs != original_pairs:
            raise NmtError(
                f"{exports[0].label} and {original.label} have the same name but different pairs, "
                f"{export_pairs.total():,} and {original_pairs.total():,}. Keep one, or rename one to read both."
            )
        reason = (
            f"{exports[0].label} has the same pairs" if original_pairs else f"it has no pairs for {reading.languages}"
        )
        warnings.warn(f"Skipping {original.label}: {reason}", stacklevel=1)
    return exports[0]


def _contents(document: Document, reading: Reading) -> Counter[tuple[int, ...]]:
    """Counts a document's pairs by their letters alone, as an export may write numbers and dates in another way."""
    ending = document.path.suffix.lower()
    try:
        parts = read_catalogues([document], reading) if ending == ".po" else READERS[ending](document, reading)
    except Unrelated:
        parts = []
    rows = (row[:2] for part in parts for row in part.rows())
    return Counter(tuple(map(near_twin_key, row)) for row in rows if all(map(str.strip, row)))
