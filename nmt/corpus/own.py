"""The user's own files, local or downloaded: which to read, and into which split."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from nmt.base.errors import NmtError
from nmt.base.files import stable_hash
from nmt.base.layout import SPLITS
from nmt.base.progress import say
from nmt.base.text import Pair, squeeze
from nmt.corpus.archives import Document, is_hidden, unpack
from nmt.corpus.fetch import fetch
from nmt.corpus.formats import READERS, read_aligned
from nmt.corpus.settings import CorpusSettings

SPLIT_WORDS = {"train": "train", "test": "test"} | dict.fromkeys(("val", "valid", "validation", "dev"), "val")

Part = Callable[[], Iterator[Pair]]  # one file, or two aligned ones; it can be read again


def read(settings: CorpusSettings) -> dict[str, Iterator[Pair]]:
    folder = Path(settings.path)
    if settings.urls:
        paths = [fetch(remote.url, remote.sha256) for remote in settings.urls]
    elif folder.is_file():
        paths = [folder]
    else:
        paths = [
            path for path in sorted(folder.rglob("*")) if path.is_file() and not is_hidden(path.relative_to(folder))
        ]
    parts: dict[str, list[Part]] = {split: [] for split in SPLITS}
    for stem, part in find_parts(paths, settings).items():
        words = re.findall("[a-z]+", stem.name.lower())
        split = next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), "train")
        say(f"Reading {stem.name} as {split}")
        parts[split].append(part)
    return divide(parts, settings.held_out)


def find_parts(paths: list[Path], settings: CorpusSettings) -> dict[PurePosixPath, Part]:
    """Each corpus file, or pair of them, under its name without the ending."""
    sides = f".{settings.source.lower()}", f".{settings.target.lower()}"
    groups: dict[PurePosixPath, list[tuple[str, Document]]] = defaultdict(list)
    skipped = []
    for document in (document for path in paths for document in unpack(path, settings.encoding)):
        path = document.path.with_suffix("") if document.path.suffix.lower() == ".txt" else document.path
        if (ending := path.suffix.lower()) in (*sides, *READERS):
            # Two aligned files may arrive in archives or downloads of their own, so they pair up by name alone.
            groups[PurePosixPath(path.stem) if ending in sides else path.with_suffix("")].append((ending, document))
        elif path.stem.upper() not in ("README", "LICENSE") and ending != ".dvc":
            skipped.append(document.label)
    if not groups:
        raise NmtError(
            f"Found no corpus in {'corpus.urls' if settings.urls else settings.path}. Expected files that end in "
            f"{' and '.join(sides)}, or in {', '.join(READERS)}. Found: {', '.join(skipped[:20]) or 'nothing'}."
        )

    parts: dict[PurePosixPath, Part] = {}
    for stem, found in groups.items():
        documents, labels = dict(found), " and ".join(document.label for _, document in found)
        if len(found) == 2 and documents.keys() == set(sides):
            parts[stem] = partial(read_aligned, documents[sides[0]], documents[sides[1]])
        elif len(found) > 1:
            raise NmtError(f"{labels} have the same name. Keep one, or rename them if they hold different pairs.")
        elif found[0][0] in READERS:
            parts[stem] = partial(READERS[found[0][0]], found[0][1], settings.languages)
        else:
            others = f" Also found: {', '.join(skipped[:20])}." if skipped else ""
            raise NmtError(f"{labels} has no partner: both {stem}{sides[0]} and {stem}{sides[1]} are needed.{others}")
    for label in skipped:
        say(f"Skipping {label}: not a kind of file that is read")
    return parts


def divide(parts: dict[str, list[Part]], held_out: float) -> dict[str, Iterator[Pair]]:
    """A split with no files takes training pairs by a hash of the source, so more data moves no pair."""
    if not parts["train"]:
        raise NmtError("The corpus has val or test files but no training file.")

    def home(source: str) -> str:
        place = stable_hash(squeeze(source).casefold()) / 2**63
        split = "test" if place < held_out else "val" if place > 1 - held_out else "train"
        return "train" if parts[split] else split

    def pairs(split: str) -> Iterator[Pair]:
        if split != "train" and parts[split]:
            yield from (pair for part in parts[split] for pair in part())
            return
        empty = True
        for pair in (pair for part in parts["train"] for pair in part() if home(pair[0]) == split):
            empty = False
            yield pair
        if empty and split != "train":
            raise NmtError(
                f"The corpus is too small to spare a {split} pair. Raise corpus.held_out, or add {split} files."
            )

    return {split: pairs(split) for split in SPLITS}
