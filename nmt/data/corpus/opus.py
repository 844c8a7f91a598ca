"""Reads a corpus from the OPUS collection, in its line-aligned (Moses) form."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from nmt.console.progress import say
from nmt.data.corpus.documents import DAMAGED_ARCHIVE, unpack
from nmt.data.corpus.fetch import NotFound, download, find_local_copy, is_intact, sha256_of
from nmt.data.corpus.reader_interface import Corpus, Reading
from nmt.data.corpus.readers import find_parts
from nmt.data.corpus.settings import CorpusSettings, Opus


def read(settings: CorpusSettings, key: str) -> Corpus:
    """Downloads the corpus's archive, and returns it all as training data. OPUS has no val and test splits."""
    opus = settings.opus
    assert opus is not None  # the settings see to that
    url, archive = _fetch(opus, sorted([settings.source, settings.target]))
    if opus.sha256 is None:
        say(f"To pin this corpus, set {key}.opus.sha256 to {sha256_of(archive)}")
    documents = [
        document for document in unpack(archive, label=url) if document.path.suffix not in (".xml", ".ids", ".scores")
    ]
    return {"train": find_parts(documents, Reading(settings.languages, settings, key), url)}


def _fetch(opus: Opus, codes: list[str]) -> tuple[str, Path]:
    """Returns the URL of the archive and a local copy.

    Most archives name the two languages in alphabetical order, but not all, so both orders are tried.
    """
    folder = f"{opus.server.rstrip('/')}/OPUS-{opus.corpus}/{opus.version}/moses"
    usual, other = (f"{folder}/{'-'.join(order)}.txt.zip" for order in (codes, codes[::-1]))
    for url in (usual, other):
        if archive := find_local_copy(url, opus.sha256, lambda file: _is_this_corpus(file, opus)):
            return url, archive
    try:
        return usual, download(usual, opus.sha256)
    except NotFound:
        with suppress(NotFound):
            return other, download(other, opus.sha256)
        raise


def _is_this_corpus(file: Path, opus: Opus) -> bool:
    """Tells whether a file in the mirror is this corpus.

    Every corpus's archive has the same name, so the content must tell.
    """
    if opus.sha256:
        return is_intact(file, opus.sha256)
    with suppress(*DAMAGED_ARCHIVE), zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        release = re.search(rb"Release: *(\S+)", archive.open("README").read(4096)) if "README" in names else None
        named = any(PurePosixPath(name).name.startswith(f"{opus.corpus}.") for name in names)
        return named and (release is None or release[1] == opus.version.encode())
    return False
