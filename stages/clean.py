from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder, write_json
from nmt.base.records import Origin
from nmt.base.settings import validate
from nmt.base.text import ParallelText, Row
from nmt.cleaning.rules import CleanSettings, Judge, Tag, Tally, Twins, for_scoring, for_training
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say

Splits = dict[str, tuple[Iterable[Row], Judge]]


def main(synthetic: Annotated[str | None, typer.Argument(help="A key of `synthetic`, to clean that.")] = None) -> None:
    """Copy the corpus and each entry of `data` without empty, over-long, duplicate and leaked pairs, and count them."""
    if synthetic:
        _clean_synthetic(synthetic)
        return
    # The splits that we drew for an entry of `data` give way to the corpus, so adding one leaves it as it is.
    judge, raw = _for_training(drawn_too=False), ParallelText.open(layout.RAW)
    held_out: Splits = {split: (raw.rows(split), for_scoring(Twins([]))) for split in layout.HELD_OUT}
    _write({"train": (raw.rows("train"), judge)} | held_out, layout.CLEAN, layout.CLEANING)
    for name in params.section("data"):
        _clean_entry(name)
    write_json(layout.CLEAN_SETS / layout.NAMES, list(params.section("data")))
    params.note_used("clean")


def _clean_entry(name: str) -> None:
    raw, drawn = ParallelText.open(layout.RAW_SETS / name), _drawn(name)
    candidates = Twins(row for split in drawn for row in raw.rows(split))
    trained_on = Twins(row for row in ParallelText.open(layout.RAW).rows("train") if drawn and row in candidates)
    splits: Splits = {"train": (raw.rows("train"), _for_training(drawn_too=True))}
    splits |= {
        split: (raw.rows(split), for_scoring(trained_on if split in drawn else Twins([]))) for split in layout.HELD_OUT
    }
    _write(splits, layout.CLEAN_SETS / name, layout.CLEAN_SETS / name / layout.TALLIES)


def _clean_synthetic(name: str) -> None:
    """The tag comes last, where it cannot hide a twin."""
    tag = validate(Tag, params.read(key := f"synthetic.{name}", dict[str, Any]).get("tag"), f"{key}.tag")
    rows, folder = ParallelText.open(layout.UNCLEANED / name).rows("train"), layout.SYNTHETIC / name
    _write({"train": (rows, _for_training(drawn_too=True))}, folder, folder / layout.TALLIES, f"{tag} " if tag else "")


def _drawn(name: str) -> list[str]:
    return Origin.read(layout.RAW_SETS / name / layout.ORIGIN).drawn


def _for_training(drawn_too: bool) -> Judge:
    """Each set is cleaned against the val and test sentences of all of them."""

    def held_out() -> Iterator[Row]:
        for split in layout.HELD_OUT:
            yield from ParallelText.open(layout.RAW).rows(split)
            for name in params.section("data"):
                if drawn_too or split not in _drawn(name):
                    yield from ParallelText.open(layout.RAW_SETS / name).rows(split)

    return for_training(params.read("clean", CleanSettings), Twins(held_out()))


def _write(splits: Splits, folder: Path, record: Path, prefix: str = "") -> None:
    tallies = {split: Tally() for split in splits}
    with atomic_folder(folder) as scratch:
        cleaned = ParallelText.create(scratch, ParallelText.open(layout.RAW).languages)
        for split, (rows, judge) in splits.items():
            kept = tallies[split].sift(rows, judge)
            if not cleaned.write(split, ((prefix + source, *targets) for source, *targets in kept)):
                raise NmtError(f"No pair is left in the {split} split of {folder}: {tallies[split]}.")
            say(f"{folder}, {split}: {tallies[split]}")
    write_json(record, {split: asdict(tally) for split, tally in tallies.items()})


if __name__ == "__main__":
    run_command(main)
