"""Times `nmt translate` from start to finish with each engine, once the model has been converted.

Run `python -m bench.engine MODEL SOURCES REFERENCES`.
"""

import os
from itertools import product
from pathlib import Path

import sacrebleu
from tabulate import tabulate

from bench.harness import spread, translate
from nmt.base.files import read_lines
from nmt.console.entry import run_command

ENGINES = {"torch": [], "ctranslate2, int8": ["--engine", "ctranslate2", "--precision", "int8"]}


def main(model: str, sources: Path, references: Path, prefix: str | None = None, runs: int = 3) -> None:
    """Print each engine's time, memory and BLEU, with protection and without. The runs take turns."""
    model_arguments = [model, *([] if prefix is None else ["--prefix", prefix])]
    translate([*model_arguments, *ENGINES["ctranslate2, int8"]], Path(os.devnull))  # converts the model
    cases = list(product(ENGINES, ("--protect", "--no-protect")))
    rounds = [
        [translate([*model_arguments, *ENGINES[engine], flag], sources) for engine, flag in cases] for _ in range(runs)
    ]
    rows = []
    for case, usages in zip(cases, zip(*rounds, strict=True), strict=True):
        seconds = spread([usage.seconds for usage in usages])
        megabytes = spread([usage.megabytes for usage in usages])
        bleu = sacrebleu.corpus_bleu(usages[0].output.split("\n"), [list(read_lines(references))]).score
        rows.append((*case, seconds, megabytes, f"{bleu:.2f}"))
    print(tabulate(rows, ("Engine", "", "Seconds", "MB", "BLEU"), "pipe"))


if __name__ == "__main__":
    run_command(main)
