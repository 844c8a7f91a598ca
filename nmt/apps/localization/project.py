"""Finds the catalogues in a project's tree that are to be filled, for `nmt localize --project`."""

import math
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from nmt.apps.localization import file_languages
from nmt.apps.localization.bounds import Bounds
from nmt.apps.localization.catalogue import FillChoices, FillJob
from nmt.apps.localization.formats import FORMATS, JSON, PO
from nmt.apps.localization.json.fields import holds_records, is_metadata
from nmt.apps.localization.json.origins import side_file
from nmt.apps.localization.json.syntax import parse
from nmt.apps.localization.storage import StoredFile
from nmt.base.languages import distance
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import say

# Other people's code, and copies that a build makes.
SKIPPED_FOLDERS = (
    "node_modules",
    "bower_components",
    "site-packages",
    "dist-packages",
    "vendor",
    "venv",
    "dist",
    "build",
)
ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")  # a folder that holds one of these is a Python environment
# A path with a word such as `locales` or `strings`, or an ARB file. Elsewhere, a JSON file that has a language's name
# is seldom a catalogue: `countries/de.json`, `tsconfig.de.json`.
_PLACE_OF_CATALOGUES = re.compile(
    rf"(?<![a-z])(?:{file_languages.LOCALE_FOLDER}|strings|nls|locali[sz]ations?)(?![a-z])|\.arb$", re.I
)
# Two words, one plain word such as `Cancel`, or any character outside ASCII
_LOOKS_LIKE_TEXT = re.compile(r"\S \S|^[^\W\d_][^\W\d_A-Z]{2,}\W*$|[^\0-~]")


def candidates(root: Path) -> list[Path]:
    """Returns the files that may be catalogues, by their endings. Templates are never filled, so they are left out."""
    if not root.is_dir():
        raise NmtError(f"There is no folder {root}.")
    endings = [ending for ending in FORMATS if ending != ".pot"]
    paths = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not _is_skipped(Path(folder, name))]
        paths += [Path(folder, name) for name in files if not name.startswith(".")]
    found = [path for path in paths if path.suffix.lower() in endings and path.is_file()]
    if not found:
        raise NmtError(f"{root} holds no catalogue: no file ends in {', '.join(endings)}.")
    return sorted(found, key=lambda path: (path.is_symlink(), path))


def _is_skipped(folder: Path) -> bool:
    """Tells whether a folder is hidden, or holds other people's code or a build's copies."""
    return (
        folder.name.startswith(".")
        or folder.name in SKIPPED_FOLDERS
        or any(os.path.lexists(folder / sign) for sign in ENVIRONMENT_SIGNS)
    )


def jobs(root: Path, directions: Sequence[Languages], choices: FillChoices) -> list[FillJob]:
    """Returns a job for each catalogue in a target language that may be written, however many links lead to it."""
    found: dict[object, list[FillJob]] = {}  # by the file that they would write
    bounds, ignored = Bounds(root), set[Path]()
    for path, languages in product(candidates(root), directions):
        for source, output in (*_existing_output(root, path, languages), *_missing_outputs(path, languages)):
            if not (bounds.contains(output) and bounds.contains(side_file(output))):
                warnings.warn(f"{output} is left as it is, as a link would lead out of the project.", stacklevel=1)
            elif bounds.is_ignored(output):
                ignored.add(output)
            else:
                identity = (output.stat().st_dev, output.stat().st_ino) if output.exists() else output
                found.setdefault(identity, []).append(FillJob(source, output, languages, choices))
    if ignored:
        others = f" and {len(ignored) - 1:,} more" if len(ignored) > 1 else ""
        say(f"Passing over what git ignores: {min(ignored)}{others}")
    return [min(rivals, key=_distance_from_target) if len(directions) > 1 else rivals[0] for rivals in found.values()]


def _distance_from_target(job: FillJob) -> float:
    """Measures how far the file's language is from the job's target, so that `pt_BR` prefers `pt-BR` to `pt`."""
    name = file_languages.language_in_path(job.output, job.languages)
    gap = distance(name.tag, job.languages.target) if name else None
    return math.inf if gap is None else gap


def _existing_output(root: Path, path: Path, languages: Languages) -> Iterator[tuple[Path, Path]]:
    """Yields an input and this path as its output, if the path is a catalogue in the target language."""
    kind, name = FORMATS[path.suffix.lower()], file_languages.language_in_path(path, languages)
    tags = [name.tag] if name else []
    path_decides = name and name.sure and file_languages.side_of(name.tag, languages) != "source"
    if not path_decides:
        # A damaged file is judged by its path. If that names the target, filling it will report the damage.
        with suppress(NmtError, OSError):
            declared = [file_languages.declared_tag(label, languages) for label in kind.declared_languages(path)]
            tags = list(filter(None, declared)) or tags
    if not any(file_languages.side_of(tag, languages) == "target" for tag in tags):
        return
    if kind is PO:  # it is its own input, as gettext's msgmerge gives it the template's entries
        yield path, path
        return
    localized = kind is not JSON or _PLACE_OF_CATALOGUES.search(
        f"{root.resolve().name}/{path.relative_to(root).as_posix()}"
    )
    source = file_languages.source_beside(path, languages) or (
        file_languages.template_beside(path, languages) if localized else None
    )
    if source and side_file(source).exists():
        return  # that file was itself filled by a model, so this one is the project's original
    if localized or (source and _holds_text(source)):
        yield source or path, path


def _holds_text(path: Path) -> bool:
    """Tells whether a JSON file holds texts. Settings and data are mostly numbers, switches, codes or lists."""
    with suppress(NmtError, OSError):
        root = parse(StoredFile.read(path)).root
        leaves = [leaf for keys, leaf in root.leaves() if not any(map(is_metadata, keys))]
        worded = [leaf for leaf in leaves if _LOOKS_LIKE_TEXT.search(leaf.text)]
        return holds_records(root) or (root.kind == "{" and len(worded) > len(leaves) / 2)
    return False


def _missing_outputs(path: Path, languages: Languages) -> Iterator[tuple[Path, Path]]:
    """Yields this JSON file as the input of each output that does not exist yet.

    `locales/en/help.json` is the input of `locales/de/help.json`, if there is a folder `locales/de`.
    """
    name = file_languages.language_in_path(path, languages) if FORMATS[path.suffix.lower()] is JSON else None
    if not (name and name.sure and "/" in name.after and file_languages.side_of(name.tag, languages) == "source"):
        return
    for folder in sorted(filter(Path.is_dir, Path(name.before).iterdir())):
        output = Path(os.path.relpath(folder / name.after[1:])) if not path.is_absolute() else folder / name.after[1:]
        wanted = file_languages.side_of(folder.name, languages) == "target" and not output.exists()
        if wanted and path.samefile(file_languages.source_beside(output, languages) or path):
            yield path, output
