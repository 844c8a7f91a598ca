"""Checked downloads. A file enters the cache only once it is whole and right."""

import os
import sys
import zipfile
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import pooch
import requests

from nmt.base.errors import NmtError
from nmt.base.files import stable_hash
from nmt.base.progress import say
from nmt.corpus.archives import DAMAGED_ARCHIVE


def cache_folder() -> Path:
    return Path(os.environ.get("NMT_CACHE") or pooch.os_cache("nmt"))


def verify(path: Path, sha256: str | None, origin: object) -> None:
    if sha256 and (found := pooch.file_hash(str(path))) != sha256.lower():
        with path.open("rb") as stream:
            page = stream.read(512).lstrip().lower().startswith((b"<!doctype html", b"<html"))
        cause = "is a web page, not the corpus" if page else "has changed or is incomplete"
        raise NmtError(f"{origin} {cause}: its SHA-256 checksum is {found}, not {sha256}.")


def from_mirror(name: str, sha256: str | None) -> Path | None:
    """The file of this name in the folder that NMT_MIRROR names, if it is there."""
    mirror = os.environ.get("NMT_MIRROR")
    if not mirror or not (path := Path(mirror, name)).is_file():
        return None
    verify(path, sha256, path)
    return path


def fetch(url: str, sha256: str | None) -> Path:
    """A local copy of `url`, under the same file name. Only a zip, which checks itself, may lack a checksum."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name or "download"

    def download(url: str, scratch: str, _: object) -> None:
        say(f"Downloading {url}")
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16, timeout=60)(url, scratch, None)
        verify(Path(scratch), sha256, url)
        if sha256 is None and not _is_whole_zip(scratch):
            raise NmtError(f"{url} is not a whole zip archive; the server may have sent a web page.")

    pooch.get_logger().setLevel("ERROR")
    folder = cache_folder() / f"{stable_hash(url, sha256):x}"
    try:
        return from_mirror(name, sha256) or Path(pooch.retrieve(url, sha256, name, folder, downloader=download))
    except requests.RequestException as error:
        raise NmtError(
            f"Could not download {url}: {error}. Try again, or put {name} in the folder that NMT_MIRROR names."
        ) from None


def _is_whole_zip(path: str) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except DAMAGED_ARCHIVE:
        return False
