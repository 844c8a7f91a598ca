"""Measures each stage's time and peak memory on generated corpora of growing size."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from tabulate import tabulate

from bench.harness import WORK, stage, write_params
from nmt.base import layout
from nmt.base.files import remove, write_lines
from nmt.console.entry import run_command

SIZES = (30_000, 300_000, 3_000_000)
HELD_OUT = 500
MODEL = {"arch": "rnn", "width": 64, "max_steps": 50}
STAGES = ("download", "clean", "tokenize", "batch", "train small", "decode small", "report")


def real_words() -> dict[str, list[str]]:
    """Returns the running words of Multi30k, by language.

    The language filter would skip made-up words, and so seem to cost nothing.
    """
    folder = WORK / "scale-words"
    write_params(folder, corpus={"name": "multi30k"})
    stage(folder, "download")
    return {code: (folder / layout.RAW / f"train.{code}").read_text(encoding="utf-8").split() for code in ("en", "de")}


def sentences(count: int, seed: int, words: list[str]) -> Iterator[str]:
    """Yields sentences of 3 to 25 random words. The same seed gives both sides of a pair the same length."""
    generator = np.random.default_rng(seed)
    for length in generator.integers(3, 26, count):
        yield " ".join([words[place] for place in (generator.random(length) * len(words)).astype(int).tolist()])


def write_corpus(folder: Path, pairs: int) -> None:
    """Writes a generated corpus with this many training pairs."""
    for language, words in real_words().items():
        for seed, (split, count) in enumerate((("train", pairs), ("val", HELD_OUT), ("test", HELD_OUT))):
            write_lines(folder / f"{split}.{language}", sentences(count, seed, words))


def main(sizes: Annotated[list[int] | None, typer.Argument(help="Numbers of pairs.")] = None) -> None:
    """Print a Markdown table of seconds and peak megabytes."""
    table: dict[str, list[str]] = {"Stage": [command.split()[0] for command in STAGES]}
    for pairs in sizes or SIZES:
        folder = WORK / "scale"
        write_params(folder, corpus={"name": "own"}, models={"small": MODEL}, ensembles={})
        write_corpus(folder / "data/own", pairs)
        usages = [stage(folder, *command.split()) for command in STAGES]
        table[f"{pairs:,} pairs"] = [f"{usage.seconds:,.1f} s, {usage.megabytes:,.0f} MB" for usage in usages]
        remove(folder)
    print(tabulate(table, "keys", "github"))


if __name__ == "__main__":
    run_command(main)
