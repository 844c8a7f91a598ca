"""Measures how often a verdict is false, and how often a real gap is found.

By default it simulates two equally good recipes, one of which may be far noisier. With --trained, both sides of each
draw are different seeds of one small model, so any `better` or `worse` is false. For the real gap, one side is decoded
greedily and the other with a beam.
"""

import random
from collections import Counter
from contextlib import chdir
from statistics import fmean, stdev

import numpy as np
from tabulate import tabulate

from bench.harness import WORK, stage, write_params
from nmt.base import layout
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.pipeline.outputs import outputs_of
from nmt.pipeline.systems import record_of
from nmt.scoring import metrics, significance
from nmt.scoring.metrics import Measured
from nmt.scoring.scores import Counts, Scorer
from nmt.scoring.verdicts import Side, compare

FOLDER = WORK / "verdicts"
RECIPE = {"arch": "rnn", "width": 64, "epochs": 8, "learning_rate": 0.02, "validate_every": 8.0, "snapshots": 0}
SEEDS_A_SIDE = (1, 2, 3, 5)
SIMULATED_SEEDS = ((2, 2), (3, 3), (5, 5), (5, 2))  # of the steady side, and of the noisy one
NOISE_RATIOS = (1, 3, 30)
SENTENCES, POOL = 100, 1000
REAL_GAP = 5.0  # in standard deviations between the seeds


def simulated_runs(deviation: float, gap: float, seed: int) -> list[Measured]:
    """Returns runs whose scores spread by about `deviation`. A sentence is equally hard for all, but for some noise."""
    difficulty, random = 3 * np.random.default_rng(0).normal(size=SENTENCES), np.random.default_rng(seed)
    luck = random.normal(gap, deviation, size=(POOL, 1)) + random.normal(size=(POOL, SENTENCES))
    return [Measured.as_mean("score", list(difficulty + run)) for run in luck]


def simulate(draws: int) -> None:
    """Prints the share of false verdicts for each ratio of noise, and how often a real gap is found."""
    significance.DRAWS, metrics.RESAMPLES = 4000, 100  # enough for a verdict at 5%, and many times as quick
    steady = simulated_runs(1, 0, seed=1)
    rivals = [*(simulated_runs(ratio, 0, seed=1 + ratio) for ratio in NOISE_RATIOS), simulated_runs(1, REAL_GAP, 0)]
    draw, rows = random.Random(0), []
    for first, second in SIMULATED_SEEDS:
        shares = [
            fmean(
                compare(Side(draw.sample(steady, first)), Side(draw.sample(runs, second))).sign != 0
                for _ in range(draws)
            )
            for runs in rivals
        ]
        rows.append([f"{first} and {second}", *(f"{share:.1%}" for share in shares)])
    print(tabulate(rows, ["Seeds", *(f"False, noise 1:{ratio}" for ratio in NOISE_RATIOS), "Real gap found"], "pipe"))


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


def main(trained: bool = False, seeds: int = 16, draws: int = 1000) -> None:
    """Print the share of draws with each outcome. With --trained, first train so many seeds of a small model."""
    if not trained:
        simulate(draws)
        return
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
