"""Giving each file to the reader of its format."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from more_itertools import map_reduce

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
# Often the original that the file of the same name was exported from, so they yield to it.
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
    sides, whole = [], []
    for document in documents:
        path = without_txt(document.path)
        if path.suffix.lower() in ENDINGS:
            whole.append(replace(document, path=path))
        elif reading.settings.columns and not path.suffix and "\t" in document.head().partition("\n")[0]:
            whole.append(replace(document, path=path.with_suffix(".tsv")))  # such as manythings' deu.txt
        elif name := parse_name(document.path, languages):
            sides.append(SideFile(document, *name))
        elif not document.is_notice and path.suffix not in (".dvc", ".mo", ".pot"):
            warnings.warn(f"Skipping {document.label}: not a kind of file that is read", stacklevel=1)

    parts, catalogues = pair_up(sides, languages), []
    for namesakes in map_reduce(whole, lambda document: document.path.with_suffix("")).values():
        document = _one_of(namesakes)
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


def _one_of(namesakes: list[Document]) -> Document:
    exports = [document for document in namesakes if document.path.suffix.lower() not in ORIGINALS] or namesakes
    if exports[1:]:
        labels = " and ".join(document.label for document in exports)
        raise NmtError(f"{labels} have the same name. Keep one, or rename them if they hold different pairs.")
    for document in namesakes:
        if document is not exports[0]:
            warnings.warn(f"Skipping {document.label}: {exports[0].label} has the same name", stacklevel=1)
    return exports[0]
