import warnings
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder, write_json
from nmt.base.records import Origin
from nmt.base.sets import scored_entries
from nmt.base.settings import validate
from nmt.base.text import Languages, ParallelText, Row, twin_key
from nmt.cleaning.mixups import refuse_mixed_up_files
from nmt.cleaning.rules import Drawn, Judge, Twins, for_training
from nmt.cleaning.settings import CleanSettings, Tag, read_clean
from nmt.cleaning.sieve import Filters, fit, for_synthetic
from nmt.cleaning.tally import Tally
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say

Splits = dict[str, tuple[Iterable[Row], Judge]]
ALL_TWINS = " The pairs drawn for it equal training pairs but for digits, punctuation or case. Give it a {} file."


def main(synthetic: Annotated[str | None, typer.Argument(help="A key of `synthetic`, to clean that.")] = None) -> None:
    """Copy the corpus and each entry of `data` without empty, over-long, duplicate, leaked and noisy pairs."""
    params.raw("clean")  # says if there is no experiment
    if synthetic:
        _clean_synthetic(synthetic)
        return
    entries = zip([None, *params.section("data")], _raw_folders(), strict=True)
    refuse_mixed_up_files(*(folder for name, folder in entries if "language" in read_clean(name).filters))
    _clean_set(layout.RAW, layout.CLEAN, layout.CLEANING, read_clean())
    for name in params.section("data"):
        folder = layout.CLEAN_SETS / name
        _clean_set(layout.RAW_SETS / name, folder, folder / layout.TALLIES, read_clean(name), name in scored_entries())
    write_json(layout.CLEAN_SETS / layout.NAMES, list(params.section("data")))
    params.note_used("clean")


def _clean_set(raw_folder: Path, folder: Path, record: Path, settings: CleanSettings, scored: bool = True) -> None:
    raw, names = ParallelText.open(raw_folder), _drawn(raw_folder)
    val, test = ({twin_key(row[0]) for row in raw.rows(split) if row[0]} for split in layout.HELD_OUT)
    if val and val == test:
        raise NmtError(
            f"The val and test splits of {raw_folder} hold the same sentences, so models would be chosen on what they "
            "are tested on. Remove the files of one split; it is then drawn from the training pairs."
        )
    languages = _languages(raw_folder)
    drawn = Drawn(row for split in names for row in raw.rows(split))
    fault_of = _for_training(settings, languages, raw_folder)
    if names and _gives_way(raw_folder):
        for row in ParallelText.open(layout.RAW).rows("train"):
            drawn.note_trained_on(row)

    def judge(row: Row) -> str | None:
        """It comes before the filters, so that they change no held-out split."""
        if not (reason := fault_of(row)):
            drawn.note_trained_on(row)
        return reason

    held_out: Splits = {
        split: (raw.rows(split), drawn.for_scoring() if split in names else lambda _: None) for split in layout.HELD_OUT
    }
    filters = fit(settings, raw.rows("train"), raw.languages)
    _write({"train": (raw.rows("train"), judge)} | (held_out if scored else {}), filters, languages, folder, record)


def _clean_synthetic(name: str) -> None:
    """The limits are those of real pairs. The tag comes last, where it cannot hide a twin."""
    tag = validate(Tag, params.read(key := f"synthetic.{name}", dict[str, Any]).get("tag"), f"{key}.tag")
    made, settings = ParallelText.open(layout.UNCLEANED / name), read_clean()
    alike = (ParallelText.open(folder) for folder in _raw_folders() if _languages(folder).among([made.languages]))
    real = ParallelText(next(alike, made).folder, made.languages)
    filters = for_synthetic(fit(settings, real.rows("train"), made.languages), made.rows(layout.CUT_OFF))
    splits: Splits = {"train": (made.rows("train"), _for_training(settings, made.languages))}
    folder = layout.SYNTHETIC / name
    _write(splits, filters, made.languages, folder, folder / layout.TALLIES, f"{tag} " if tag else "")


def _drawn(raw_folder: Path) -> list[str]:
    return Origin.read(raw_folder / layout.ORIGIN).drawn


def _raw_folders() -> list[Path]:
    return [layout.RAW, *(layout.RAW_SETS / name for name in params.section("data"))]


def _languages(raw_folder: Path) -> Languages:
    own = ParallelText.open(raw_folder).languages
    return ParallelText.open(layout.RAW).languages.beside(own.source, own.target)


def _gives_way(raw_folder: Path) -> bool:
    """The splits that we drew for more of the corpus's direction yield to it, so adding them leaves it as it is."""
    return raw_folder != layout.RAW and _languages(raw_folder) == _languages(layout.RAW)


def _for_training(settings: CleanSettings, languages: Languages, own: Path | None = None) -> Judge:
    """Each set is cleaned against the val and test sentences of every pair, and near twins of what others drew."""
    exact, near = Twins(), Twins(near=True)
    for folder in _raw_folders():
        text = ParallelText.open(folder)
        for split in layout.HELD_OUT:
            by_others = folder != own and split in _drawn(folder)
            # An entry may keep what the corpus kept, so that the two differ in their own cleaning alone.
            settled = by_others and own is not None and folder == layout.RAW
            if not (by_others and own == layout.RAW and _gives_way(folder)):
                (near if by_others and not settled else exact).add_text(text.rows(split), text.languages, languages)
            if settled:
                near.add_text(ParallelText.open(layout.CLEAN).rows(split), text.languages, languages)
    return for_training(settings, exact, near)


def _write(
    splits: Splits, filters: Filters, languages: Languages, folder: Path, record: Path, prefix: str = ""
) -> None:
    tallies = {split: Tally() for split in splits}
    with atomic_folder(folder) as scratch:
        cleaned = ParallelText.create(scratch, languages)
        for split in set(layout.HELD_OUT) - splits.keys():
            cleaned.write(split, [])
        for split, (rows, judge) in splits.items():
            kept = tallies[split].sift(rows, judge, filters if split == "train" else {})
            if not cleaned.write(split, ((prefix + source, *targets) for source, *targets in kept)):
                advice = ALL_TWINS.format(split) if tallies[split].dropped["in_training"] else ""
                if any(map(tallies[split].dropped.get, filters)):
                    advice += " If those pairs are right, take their filter out of clean.filters."
                raise NmtError(f"No pair is left in the {split} split of {folder}: {tallies[split]}.{advice}")
            say(f"{folder}, {split}: {tallies[split]}")
    if (noisy := sum(tallies["train"].dropped[reason] for reason in filters)) > tallies["train"].kept:
        warnings.warn(f"The filters dropped most pairs of {folder}, {noisy:,}; {record} has examples.", stacklevel=1)
    write_json(record, {split: asdict(tally) for split, tally in tallies.items()})


if __name__ == "__main__":
    run_command(main)
