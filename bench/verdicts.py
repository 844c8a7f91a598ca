"""Measures how often a verdict is false, and how often a real gap is found. It trains one small model many times.

Both sides of each draw are different seeds of that model, so any `better` or `worse` is false. For the real gap, one
side is decoded greedily and the other with a beam.
"""

import random
from collections import Counter
from contextlib import chdir
from statistics import fmean, stdev

from tabulate import tabulate

from bench.harness import WORK, stage, write_params
from nmt.base import layout
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.pipeline.outputs import outputs_of
from nmt.pipeline.systems import record_of
from nmt.scoring.scores import Counts, Scorer
from nmt.scoring.verdicts import Side, compare

FOLDER = WORK / "verdicts"
RECIPE = {"arch": "rnn", "width": 64, "epochs": 8, "learning_rate": 0.02, "validate_every": 8.0, "snapshots": 0}
SEEDS_A_SIDE = (1, 2, 3, 5)


def translations(seeds: int, beam: int) -> list[Counts]:
    """Returns the metrics' statistics for each seed's test output. It trains only if the models are not there."""
    write_params(
        FOLDER,
        corpus={"name": "multi30k-tok", "pairs": 4000},
        tokenize={"vocab_size": 1500},
        batch={"tokens": 1024},
        models={"small": RECIPE | {"seeds": list(range(1, seeds + 1))}},
        ensembles={},
        beam=beam,
        decode={"protect": False},
    )
    if not (FOLDER / layout.MODELS / f"small/seed-{seeds}").exists():
        for command in (["download"], ["clean"], ["tokenize"], ["batch"], ["train", "small"]):
            stage(FOLDER, *command)
    stage(FOLDER, "decode", "small")
    with chdir(FOLDER):
        text = ParallelText.open(layout.CLEAN)
        runs = outputs_of("small", record_of("small"), "test", text.sources("test"))[:seeds]
        return list(map(Scorer(text.all_references("test"), text.languages).count, runs))


def verdicts(before: list[Counts], after: list[Counts], metric: str, count: int, draws: int) -> Counter[str]:
    """Counts the verdicts of many random draws of `count` seeds a side. The two sides of a draw share no seed."""
    draw, found = random.Random(count), Counter[str]()
    for _ in range(draws):
        seeds = draw.sample(range(len(before)), 2 * count)
        baseline = Side([before[seed].by[metric] for seed in seeds[:count]])
        found[compare(baseline, Side([after[seed].by[metric] for seed in seeds[count:]])).verdict] += 1
    return found


def main(seeds: int = 16, draws: int = 1000) -> None:
    """Print the share of draws with each outcome."""
    greedy, beam = translations(seeds, beam=1), translations(seeds, beam=5)
    for metric in ("bleu", "chrfpp"):
        low, high = ([run.by[metric].score for run in runs] for runs in (greedy, beam))
        print(f"\n{metric}: {fmean(high):.2f} (sd {stdev(high):.2f}), greedy {fmean(low):.2f} (sd {stdev(low):.2f})\n")
        rows = []
        for count in SEEDS_A_SIDE:
            same, gap = (verdicts(before, beam, metric, count, draws) for before in (beam, greedy))
            shares = same["better"] + same["worse"], same["ahead"] + same["behind"], gap["better"]
            rows.append([count, *(f"{share / draws:.1%}" for share in shares)])
        print(tabulate(rows, ["Seeds a side", "False verdicts", "Ahead or behind", "Real gap found"], "pipe"))


if __name__ == "__main__":
    run_command(main)
