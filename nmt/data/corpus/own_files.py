"""Reads the user's own corpus, from a folder or from URLs."""

from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from more_itertools import longest_common_prefix

from nmt.base.layout import SPLITS
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.corpus.documents import Document, unpack
from nmt.data.corpus.fetch import fetch, served_as
from nmt.data.corpus.formats.aligned import parse_name
from nmt.data.corpus.reader_interface import Corpus, Reading
from nmt.data.corpus.readers import ENDINGS, documents_in, find_parts, without_txt
from nmt.data.corpus.settings import CorpusSettings
from nmt.data.corpus.split_names import doubtful_names, matches, split_of


def read(settings: CorpusSettings, key: str) -> Corpus:
    """Finds the parts that the user's files hold, and assigns each to a split."""
    documents = _download(settings, key) if settings.urls else documents_in(Path(settings.path))
    wanted = [
        document
        for document in documents
        if not any(matches(document.path, pattern) for pattern in settings.splits.skip)
    ]
    if skipped := len(documents) - len(wanted):
        say(f"Skipping {skipped:,} of the files, as {key}.splits.skip says")
    parts = find_parts(
        wanted, Reading(settings.languages, settings, key), f"{key}.urls" if settings.urls else settings.path
    )

    paths = list(
        dict.fromkeys([*(document.path for document in documents), *(path for part in parts for path in part.paths)])
    )
    for split, patterns in settings.splits:
        for pattern in patterns:
            if not any(matches(path, pattern) for path in paths):
                raise NmtError(f"{key}.splits.{split}: {pattern!r} fits none of {', '.join(map(str, paths[:20]))}.")
    doubtful = doubtful_names(paths, settings.languages)
    part_splits = [split_of(part, settings.splits, key, doubtful) for part in parts]
    if "train" not in part_splits:
        found = "; ".join(
            f"{part.label} is {part_split}" for part, part_split in zip(parts[:20], part_splits, strict=False)
        )
        raise NmtError(f"The corpus has no training file: {found}. Name one in {key}.splits.train.")
    return {
        split: [part for part, part_split in zip(parts, part_splits, strict=True) if part_split == split]
        for split in SPLITS
    }


def _download(settings: CorpusSettings, key: str) -> list[Document]:
    """Downloads the files of `urls`, and returns their documents.

    The folder that the URLs have in common stands for the corpus's folder.
    """
    paths = [PurePosixPath("/", unquote(urlsplit(remote.url).path)) for remote in settings.urls]
    root = list(longest_common_prefix([path.parent.parts for path in paths]))
    documents = []
    for remote, path in zip(settings.urls, paths, strict=True):
        file = fetch(remote.url, remote.sha256)
        name = remote.name or (path.name if _tells_format(path.name, settings) else served_as(file)) or path.name
        if not PurePosixPath(name).suffix:
            raise NmtError(
                f"{remote.url} has no ending that tells its format. "
                f"Give its entry of {key}.urls a name, such as `name: train.tsv`."
            )
        documents += unpack(file, "/".join([*path.parent.parts[len(root) :], name]), remote.url)
    return documents


def _tells_format(name: str, settings: CorpusSettings) -> bool:
    """Tells whether a file's name is enough to choose its reader."""
    path = PurePosixPath(name)
    return without_txt(path).suffix.lower() in (*ENDINGS, ".zip", ".gz") or bool(parse_name(path, settings.languages))
