"""The `clean` stage: drops the pairs that would harm training or flatter a score."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.data_stages import make_outputs
from nmt.base.files import write_json
from nmt.base.plans import Plan
from nmt.console.warnings import keeping_warnings
from nmt.data.cleaning.dropped import listing_dropped_pairs
from nmt.data.cleaning.filters import fit_filters
from nmt.data.cleaning.leaks import clean_training_pairs, clean_val_and_test, read_held_out_text
from nmt.data.cleaning.settings import read_clean, read_tag
from nmt.data.cleaning.slipped_lines import refuse_slips
from nmt.data.cleaning.synthetic import fit_synthetic_filters
from nmt.data.cleaning.text_sets import open_real_sets, open_synthetic_set
from nmt.data.cleaning.wrong_language_files import refuse_mixed_up_files
from stages.command import run_stage

CODE = ("stages/clean.py", "nmt/base", "nmt/data/cleaning")


def main(synthetic: Annotated[str | None, typer.Argument(help="A key of `synthetic`, to clean that.")] = None) -> None:
    """Copy the corpus and each entry of `data` without empty, over-long, duplicate, leaked and noisy pairs.

    Reads the key `clean`, data/raw and data/sets/raw; with SYNTHETIC, data/sets/synthetic/SYNTHETIC.

    Writes data/clean, data/sets/clean, data/cleaning.json and data/dropped.tsv; or data/synthetic/SYNTHETIC.
    """
    params.raw("clean")  # outside an experiment folder, this gives the clearest error
    entries = list(params.section("data"))
    raw = [layout.RAW, *(layout.RAW_SETS / name for name in entries)]
    if synthetic:
        tag = read_tag(synthetic)
        reads = [*raw, layout.CLEAN, *(layout.CLEAN_SETS / name for name in entries), layout.UNCLEANED / synthetic]
        plan = Plan.of({"name": synthetic, "clean": read_clean(), "tag": tag}, reads, CODE)
        plan = plan.from_keys("clean", f"synthetic.{synthetic}.tag")
        folder, dropped = layout.SYNTHETIC / synthetic, layout.SYNTHETIC / f"{synthetic}.dropped.tsv"
        work = partial(_clean_synthetic_set, synthetic, tag, dropped)
        make_outputs(f"clean {synthetic}", plan, [folder, dropped], work)
    else:
        settings = {"clean": read_clean(), "data": {name: read_clean(name) for name in entries}}
        plan = Plan.of(settings, raw, CODE).from_keys("clean", *(f"data.{name}.clean" for name in entries))
        outputs = [layout.CLEAN, layout.CLEANING, layout.DROPPED, layout.CLEAN_SETS]
        make_outputs("clean", plan, outputs, _clean_real_sets)
        plan.write_beside(layout.CLEAN_SETS, command="clean")  # a stage that reads only these sets finds it here


def _clean_real_sets() -> None:
    """Cleans the corpus and the entries of `data` together, as any of them may leak another's test sentences."""
    texts = open_real_sets()
    corpus, *entries = texts

    # A fault in a whole file stops the run. Noise in single pairs is left to the filters.
    with keeping_warnings() as corpus.warned:
        refuse_mixed_up_files(*(text.raw.folder for text in texts if "language" in text.settings.filters))
    for text in texts:
        if text.settings.checks_alignment:
            refuse_slips(text.raw.folder)
        text.filters = fit_filters(text.settings, text.raw.rows("train"), text.raw.languages)

    with listing_dropped_pairs(layout.DROPPED) as dropped:
        held_out = clean_val_and_test(corpus, entries, dropped)
        for text in texts:
            text.write(clean_training_pairs(text, held_out, dropped), layout.DROPPED)

    write_json(layout.CLEAN_SETS / layout.NAMES, list(params.section("data")))


def _clean_synthetic_set(name: str, tag: str | None, dropped_file: Path) -> None:
    """Cleans one entry of `synthetic`, and starts each of its sources with the entry's tag, if it has one."""
    text = open_synthetic_set(name)
    text.filters = fit_synthetic_filters(text)
    held_out = read_held_out_text()

    with listing_dropped_pairs(dropped_file) as dropped:
        pairs = clean_training_pairs(text, held_out, dropped)
        if tag:  # only now, as a tagged source would no longer look like the test sentence that it leaks
            pairs = ((f"{tag} {source}", target) for source, target in pairs)
        text.write(pairs, dropped_file)


if __name__ == "__main__":
    run_stage(main)
