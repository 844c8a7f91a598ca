from dataclasses import asdict

from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder, write_json
from nmt.base.progress import say
from nmt.base.text import ParallelText
from nmt.experiment import params
from nmt.preparation.cleaning import CleanSettings, clean


def main() -> None:
    """Copy data/raw to data/clean without its empty, over-long, duplicate and leaked pairs, and count them."""
    settings: CleanSettings = params.read("clean", CleanSettings)
    raw = ParallelText.open(layout.RAW)
    with atomic_folder(layout.CLEAN) as folder:
        tallies = clean(raw, ParallelText.create(folder, raw.languages), settings)
    write_json(layout.CLEANING, {split: asdict(tally) for split, tally in tallies.items()})
    for split, tally in tallies.items():
        dropped = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in tally.dropped.items() if count)
        say(f"{split}: kept {tally.kept:,}, dropped {dropped or 'none'}")


if __name__ == "__main__":
    run_command(main)
