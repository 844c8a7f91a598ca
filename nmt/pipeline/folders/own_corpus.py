"""Bringing the files of `nmt init --corpus` into a new folder, under names that the readers understand."""

import re
import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from nmt.base.plans import files_below
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.data.corpus.documents import is_hidden
from nmt.data.corpus.language_labels import ROLES, is_common, rank
from nmt.data.corpus.readers import ENDINGS, without_txt
from nmt.data.corpus.registry import write_corpus
from nmt.data.corpus.settings import CorpusSettings

Copies = dict[Path, PurePosixPath]  # from each of the user's files to its place in the corpus's folder


def plan_copies(paths: list[Path], languages: Languages) -> Copies:
    """Lists the files to copy. A folder that is given alone becomes the corpus's folder, and any other a subfolder."""
    for path in paths:
        if not path.exists():
            raise NmtError(f"--corpus: there is no file or folder {path}.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise NmtError("--corpus names the same file or folder twice.")
    if len(paths) == 2 and all(_may_be_one_side(path, languages) for path in paths):
        return _named_as_sides(paths[0], paths[1], languages)
    copies: Copies = {}
    for path in paths:
        if path.is_dir():
            subfolder = PurePosixPath(path.resolve().name if len(paths) > 1 else "")
            inside = [file.relative_to(path) for file in files_below(path)]
            copies |= {path / file: subfolder / file.as_posix() for file in inside if not is_hidden(file)}
        else:
            copies[path] = PurePosixPath(path.name)
    return copies


def copy_corpus(copies: Copies, destination: Path, settings: CorpusSettings) -> None:
    """Copies the files, and reads them as the pipeline will, so that a mistake shows before the folder is kept."""
    for file, place in copies.items():
        if (destination / place).exists():
            raise NmtError(f"--corpus names two files called {place}. Rename one, or give a folder that holds both.")
        (destination / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, destination / place)
        if place.name != file.name:
            say(f"Copied {file} as {place}")
    try:
        with TemporaryDirectory(dir=destination.parent) as scratch:
            write_corpus(settings.model_copy(update={"path": str(destination)}), Path(scratch))
    except NmtError as error:
        asks_for_a_key = re.search(rf"\bcorpus\.({'|'.join(CorpusSettings.model_fields)})\b", str(error))
        if not asks_for_a_key:
            raise
        raise NmtError(
            f"{error} No folder was made. To set that key, run `nmt init` without --corpus, "
            "and follow docs/own-corpus.md in the new folder."
        ) from None


def _may_be_one_side(path: Path, languages: Languages) -> bool:
    """Tells whether a file may hold one side of the corpus.

    It cannot if its ending names a format that holds both sides, or a third language.
    """
    ending = _bare_name(path).suffix.lower()
    if path.is_dir() or ending in (*ENDINGS, ".zip"):
        return False
    # Only codes of two letters count, as `src` and `raw` happen to be language codes too.
    is_language = len(ending) == len(".fr") and is_common(ending[1:])
    return not is_language or _side_of_name(path, languages) is not None


def _named_as_sides(first: Path, second: Path, languages: Languages) -> Copies:
    """Names two files of aligned lines as training text. The source is the first, unless their names say otherwise."""
    sides = [_side_of_name(file, languages) for file in (first, second)]
    if first.name == second.name:  # as in es/lines.txt and fr/lines.txt
        sides = [_side_of_label(file.parent.name, languages) for file in (first, second)]
    if sides[0] and sides[0] == sides[1]:
        raise NmtError(f"By their names, {first} and {second} both hold the {sides[0]}. Give one file for each side.")
    files = (second, first) if sides[0] == "target" or sides[1] == "source" else (first, second)
    one_language = languages.source.lower() == languages.target.lower()
    endings = ("src", "tgt") if one_language else (languages.source, languages.target)
    return {
        file: PurePosixPath(f"train.{ending}.gz" if file.suffix.lower() == ".gz" else f"train.{ending}")
        for file, ending in zip(files, endings, strict=True)
    }


def _side_of_name(path: Path, languages: Languages) -> str | None:
    """Returns the side that a file's name ends in, as in `x.de`, `x_de.txt`, `german.txt` or `x.tgt`."""
    name = _bare_name(path).name
    return _side_of_label(name.rpartition(".")[2], languages) or _side_of_label(re.split(r"[\W_]", name)[-1], languages)


def _side_of_label(label: str, languages: Languages) -> str | None:
    """Returns "source" or "target" if a label, such as `de` or `german`, fits that side alone."""
    sides = [side for side in ROLES if rank(label, side, languages)]
    return sides[0] if len(sides) == 1 else None


def _bare_name(path: Path) -> PurePosixPath:
    """Returns a file's name without `.gz` and `.txt`."""
    return without_txt(PurePosixPath(path.stem if path.suffix.lower() == ".gz" else path.name))
