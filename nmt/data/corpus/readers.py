"""Giving each file to the reader of its format."""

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
from nmt.data.corpus.archives import Document, is_hidden, unpack
from nmt.data.corpus.formats.aligned import aligned_part, find_aligned, parse_name
from nmt.data.corpus.formats.delimited import read_csv, read_tsv
from nmt.data.corpus.formats.json_objects import read_json, read_jsonl
from nmt.data.corpus.formats.locales import read_catalogues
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
    encoding = webencodings.lookup(reading.settings.encoding)
    documents = [replace(document, encoding=encoding, advice=advice) for document in documents]
    whole, others = [], []
    for document in documents:
        path = without_txt(document.path)
        if path.suffix.lower() in ENDINGS:
            whole.append(replace(document, path=path))
        elif reading.settings.columns and not path.suffix and "\t" in document.head().partition("\n")[0]:
            whole.append(replace(document, path=path.with_suffix(".tsv")))  # such as manythings' deu.txt
        else:
            others.append(document)
    groups, unread = find_aligned(others, languages)
    stems = {file.stem for files in groups for file in files}
    for document in unread:
        if not document.is_notice and without_txt(document.path).suffix not in (".dvc", ".mo", ".pot"):
            warnings.warn(f"Skipping {document.label}: {_why_unread(document.path, stems, languages)}", stacklevel=1)

    parts, catalogues = [part for files in groups for part in aligned_part(files, languages)], []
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
            f"Found no corpus for {languages} in {where}. Expected two text files whose names differ only in the "
            f"language, such as train.{languages.source} and train.{languages.target}, or files that end in "
            f"{', '.join(ENDINGS)}. "
            f"Found: {', '.join(document.label for document in documents[:20]) or 'nothing'}."
        )
    order = {without_txt(document.path): place for place, document in enumerate(documents)}
    return sorted(
        parts, key=lambda part: min(order.get(without_txt(path), order.get(path.parent, 0)) for path in part.paths)
    )


def _why_unread(path: PurePosixPath, stems: set[str], languages: Languages) -> str:
    for tag in filter(parse_tag, path.name.split(".")):
        name = parse_name(path, replace(languages, target=tag))
        if name and name[0] in stems and len(base_language(tag)) == 2:  # `doc` and `png` are languages too
            return f"it is in {tag}, and the languages are {languages}"
    if path.suffix.lower() in ("", ".txt"):
        return f"its name does not pair it with another file as {languages.source} and {languages.target}"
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
