"""Reads an entry of `tests`, which is a folder of the user's or a set that sacreBLEU knows."""

import difflib
from functools import partial
from pathlib import Path

from nmt.base.files import remove
from nmt.base.languages import distance, nearest
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.documents import unpack
from nmt.data.corpus.formats.aligned import read_aligned
from nmt.data.corpus.reader_interface import Part, Reading
from nmt.data.corpus.readers import documents_in, find_parts
from nmt.data.corpus.settings import TestSetSettings
from nmt.data.corpus.writing import CorpusWriter


def write_test_set(settings: TestSetSettings, languages: Languages, folder: Path, key: str) -> None:
    """Fills an empty folder with the split `test`, and a record of where it came from. Blank lines stay."""
    if settings.sacrebleu is not None:
        parts = [_from_sacrebleu(settings.sacrebleu, languages, key)]
    elif (root := Path(settings.path or "")).exists():
        parts = find_parts(documents_in(root), Reading(languages, settings, key), str(root))
    else:
        raise NmtError(f"{key}.path is {root}, which does not exist.")
    writer = CorpusWriter(folder, languages)
    if not writer.write("test", writer.read("test", parts)):
        raise NmtError(f"{key} has no sentences: {', '.join(part.label for part in parts)} is empty.")
    writer.finish(drawn=[])


def sacrebleu_pair(name: str, languages: Languages, key: str) -> str:
    """Returns what sacreBLEU calls these languages in one of its sets, such as `en-de`. It needs no network."""
    from sacrebleu.dataset import DATASETS  # slow to import

    if name not in DATASETS:
        similar = difflib.get_close_matches(name, DATASETS, 5)
        hint = f" Similar names: {', '.join(similar)}." if similar else ""
        raise NmtError(f"{key}.sacrebleu: sacreBLEU has no set {name!r}.{hint} `sacrebleu --list` shows them all.")
    gaps: dict[str, int] = {}
    for pair in DATASETS[name].langpairs:
        source, _, target = pair.partition("-")
        found = distance(source, languages.source), distance(target, languages.target)
        if found[0] is not None and found[1] is not None:
            gaps[pair] = found[0] + found[1]
    if not (best := nearest(gaps)):
        raise NmtError(f"{key}.sacrebleu: {name} has no {languages}, only {', '.join(DATASETS[name].langpairs)}.")
    return best[0]


def _from_sacrebleu(name: str, languages: Languages, key: str) -> Part:
    """Has sacreBLEU download one of its sets, and returns it with all its references."""
    from sacrebleu import DATASETS, SACREBLEU_DIR

    pair = sacrebleu_pair(name, languages, key)
    dataset, folder = DATASETS[name], Path(SACREBLEU_DIR, name)
    advice = f"Try again, or copy {folder} from a machine with a network."
    try:
        source, references = dataset.get_source_file(pair), dataset.get_reference_files(pair)
    except SystemExit:  # it exits at a wrong checksum, and would take that download for a whole one the next time
        remove(folder / "raw")
        raise NmtError(f"{key}.sacrebleu: the download of {name} is damaged. {advice}") from None
    except Exception as error:
        raise NmtError(f"{key}.sacrebleu: could not get {name} ({error}). {advice}") from None
    # For sets in XML, sacreBLEU's order changes from one process to the next.
    documents = [document for path in (source, *sorted(references)) for document in unpack(Path(path))]
    if not references:
        raise NmtError(f"{key}.sacrebleu: {name} has no reference for {pair}.")
    columns = f"{pair}, {len(references)} references" if references[1:] else pair
    return Part(f"sacreBLEU's {name}", columns, partial(read_aligned, *documents))
