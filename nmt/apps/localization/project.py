"""Finding the catalogues of a project's tree."""

import math
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from nmt.apps.localization import naming
from nmt.apps.localization.bounds import Bounds
from nmt.apps.localization.catalogue import Choices, Job
from nmt.apps.localization.formats import FORMATS, JSON, PO
from nmt.apps.localization.json.fields import holds_records, is_metadata
from nmt.apps.localization.json.origins import side_file
from nmt.apps.localization.json.syntax import parse
from nmt.apps.localization.storage import Stored
from nmt.base.languages import distance
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import say

# Other people's code, and copies that a build makes.
FOREIGN = ("node_modules", "bower_components", "site-packages", "dist-packages", "vendor", "venv", "dist", "build")
ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")
# Outside these, a JSON file that has a language's name is seldom a catalogue: `countries/de.json`, `tsconfig.de.json`.
_LOCALIZED = re.compile(rf"(?<![a-z])(?:{naming.LOCALE_FOLDER}|strings|nls|locali[sz]ations?)(?![a-z])|\.arb$", re.I)
_WORDS = re.compile(r"\S \S|^[^\W\d_][^\W\d_A-Z]{2,}\W*$|[^\0-~]")


def candidates(root: Path) -> list[Path]:
    """The files that may be catalogues. Templates are never filled."""
    if not root.is_dir():
        raise NmtError(f"There is no folder {root}.")
    found = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not _is_foreign(Path(folder, name))]
        found += [Path(folder, name) for name in files if not name.startswith(".")]
    if not (found := [path for path in found if path.suffix.lower() in FORMATS.keys() - {".pot"} and path.is_file()]):
        raise NmtError(f"{root} holds no catalogue: no file ends in {', '.join(FORMATS).replace(' .pot,', '')}.")
    return sorted(found, key=lambda path: (path.is_symlink(), path))


def _is_foreign(folder: Path) -> bool:
    return (
        folder.name.startswith(".")
        or folder.name in FOREIGN
        or any(os.path.lexists(folder / n) for n in ENVIRONMENT_SIGNS)
    )


def jobs(root: Path, directions: Sequence[Languages], choices: Choices) -> list[Job]:
    """Returns a job for each catalogue in a target language that may be written, however many links lead to it."""
    found: dict[object, list[Job]] = {}
    bounds, ignored = Bounds(root), set[Path]()
    for path, languages in product(candidates(root), directions):
        for source, output in (*_pairs(root, path, languages), *_missing_files(path, languages)):
            if not (bounds.contains(output) and bounds.contains(side_file(output))):
                warnings.warn(f"{output} is left as it is, as a link would lead out of the project.", stacklevel=1)
            elif bounds.is_ignored(output):
                ignored.add(output)
            else:
                identity = (output.stat().st_dev, output.stat().st_ino) if output.exists() else output
                found.setdefault(identity, []).append(Job(source, output, languages, choices))
    if ignored:
        say(
            f"Passing over what git ignores: {min(ignored)}"
            + (f" and {len(ignored) - 1:,} more" if len(ignored) > 1 else "")
        )
    return [min(rivals, key=_gap) if len(directions) > 1 else rivals[0] for rivals in found.values()]


def _gap(job: Job) -> float:
    """`pt_BR` is filled in `pt-BR` rather than `pt`, if the model has both."""
    name = naming.name_of(job.output, job.languages)
    gap = distance(name.tag, job.languages.target) if name else None
    return math.inf if gap is None else gap


def _pairs(root: Path, path: Path, languages: Languages) -> Iterator[tuple[Path, Path]]:
    """Its input and itself, if it is to be filled."""
    kind, name = FORMATS[path.suffix.lower()], naming.name_of(path, languages)
    tags = [name.tag] if name else []
    with suppress(NmtError, OSError):  # if its name says that it is ours, reading it will name the fault
        if not (name and name.sure and naming.side_of(name.tag, languages) != "source"):
            tags = [
                tag for each in kind.declared_languages(path) if (tag := naming.declared_tag(each, languages))
            ] or tags
    if not any(naming.side_of(tag, languages) == "target" for tag in tags):
        return
    if kind is PO:  # msgmerge brings it the template's entries
        yield path, path
        return
    localized = kind is not JSON or _LOCALIZED.search(f"{root.resolve().name}/{path.relative_to(root).as_posix()}")
    source = naming.source_beside(path, languages) or (naming.template_beside(path, languages) if localized else None)
    if source and side_file(source).exists():
        return  # that is a translation, so this is the project's source
    if localized or (source and _holds_text(source)):
        yield source or path, path


def _holds_text(path: Path) -> bool:
    """Settings and data are mostly numbers, switches and codes, or a list."""
    with suppress(NmtError, OSError):
        root = parse(Stored.read(path)).root
        leaves = [leaf for keys, leaf in root.leaves() if not any(map(is_metadata, keys))]
        worded = [leaf for leaf in leaves if _WORDS.search(leaf.text)]
        return holds_records(root) or (root.kind == "{" and len(worded) > len(leaves) / 2)
    return False


def _missing_files(path: Path, languages: Languages) -> Iterator[tuple[Path, Path]]:
    """`locales/de/help.json`, if this is `locales/en/help.json` and there is a folder `locales/de`."""
    name = naming.name_of(path, languages) if FORMATS[path.suffix.lower()] is JSON else None
    if not (name and name.sure and "/" in name.after and naming.side_of(name.tag, languages) == "source"):
        return
    for folder in sorted(filter(Path.is_dir, Path(name.before).iterdir())):
        output = Path(os.path.relpath(folder / name.after[1:])) if not path.is_absolute() else folder / name.after[1:]
        wanted = naming.side_of(folder.name, languages) == "target" and not output.exists()
        if wanted and path.samefile(naming.source_beside(output, languages) or path):
            yield path, output
