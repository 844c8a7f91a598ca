"""`nmt translate` from start to finish with each engine, once the model is converted.

Run `python -m bench.engine MODEL SOURCES REFERENCES`.
"""

import resource
import shlex
import sys
from pathlib import Path

import sacrebleu
from tabulate import tabulate

from bench.harness import Usage, measure, spread
from nmt.base.errors import run_command
from nmt.base.files import read_lines

ENGINES = {"torch": [], "ctranslate2, int8": ["--engine", "ctranslate2", "--precision", "int8"]}


def translate(arguments: list[str], sources: Path) -> tuple[Usage, float]:
    """With its CPU seconds."""
    command = shlex.join([sys.executable, "-W", "ignore", "-m", "nmt", "translate", "--device", "cpu", *arguments])
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    usage = measure(["sh", "-c", f"exec {command} < {shlex.quote(str(sources))}"], Path())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(model: str, sources: Path, references: Path, prefix: str | None = None, runs: int = 3) -> None:
    """Print each engine's time, memory and BLEU, with protection and without. The runs take turns."""
    named = [model, *([] if prefix is None else ["--prefix", prefix])]
    translate([*named, *ENGINES["ctranslate2, int8"]], Path("/dev/null"))
    rows = []
    for protection in ("--protect", "--no-protect"):
        rounds = [[translate([*named, *flags, protection], sources) for flags in ENGINES.values()] for _ in range(runs)]
        for engine, results in zip(ENGINES, zip(*rounds, strict=True), strict=True):
            usages, cpu_seconds = zip(*results, strict=True)
            seconds, megabytes = spread([each.seconds for each in usages]), spread([each.megabytes for each in usages])
            bleu = sacrebleu.corpus_bleu(usages[0].output.split("\n"), [list(read_lines(references))]).score
            rows.append((engine, protection, seconds, spread(cpu_seconds), megabytes, f"{bleu:.2f}"))
    print(tabulate(rows, ("Engine", "", "Seconds", "CPU seconds", "MB", "BLEU"), "pipe"))


if __name__ == "__main__":
    run_command(main)
