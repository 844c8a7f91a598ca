"""Measures what the cleaning filters drop, and how much of the BLEU that noise costs they win back."""

import random
from collections import Counter
from contextlib import chdir
from pathlib import Path
from statistics import fmean, median, stdev

import numpy as np
import typer
from tabulate import tabulate

from bench.harness import WORK, stage, write_params
from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.text import Languages, ParallelText, Row, normalize
from nmt.data.cleaning.filters import fit_filters, sizes_of
from nmt.data.cleaning.settings import ALL_FILTERS, CleanSettings
from nmt.data.cleaning.slipped_lines import find_slip, start_of_slip
from nmt.pipeline.outputs import outputs_of
from nmt.pipeline.systems import record_of
from nmt.scoring.scores import Scorer

FOLDER = WORK / "cleaning"
LABELS = ("valid", "misaligned", "wrong-language")
CORPORA = (("homeassistant", "de"), ("homeassistant", "zh-Hans"), ("multi30k", "de"))
RECIPE = {"arch": "rnn", "width": 64, "epochs": 8, "learning_rate": 0.02, "validate_every": 8.0, "snapshots": 0}
GOOD_PAIRS, NOISE = 4000, 0.3
SLIP_LENGTHS, SLIP_TRIALS = (30, 60, 1000), 50

app = typer.Typer(help=__doc__)


@app.command()
def labelled(file: Path) -> None:
    """Print the share of labelled pairs that the filters drop, by label.

    FILE has a header, then English, German and a label between tabs. The filters are fitted anew to each part.
    """
    rows = [line.split("\t") for line in read_lines(file)][1:]
    table = []
    for name, part in (("Odd rows", rows[::2]), ("Even rows", rows[1::2]), ("All", rows)):
        pairs: list[Row] = [(normalize(row[0]), normalize(row[1])) for row in part]
        votes = [is_noise(pairs) for is_noise in fit_filters(CleanSettings(), pairs, Languages("en", "de")).values()]
        dropped = Counter(row[2] for row, *row_votes in zip(part, *votes, strict=True) if any(row_votes))
        total = Counter(row[2] for row in part)
        table.append([name, *(f"{dropped[label] / total[label]:.1%} of {total[label]:,}" for label in LABELS)])
    print(tabulate(table, ["Dropped", *LABELS], "pipe"))


@app.command()
def good() -> None:
    """Print how many pairs of the built-in corpora each filter drops."""
    table = []
    for name, target in CORPORA:
        tally = read_json(_cleaned(name, target) / layout.CLEANING)["train"]
        counts = [tally["dropped"][reason] for reason in ALL_FILTERS]
        pairs = tally["kept"] + sum(counts)
        table.append([f"{name}, {target}", f"{pairs:,}", *counts, f"{sum(counts) / pairs:.2%}"])
    print(tabulate(table, ["Corpus", "Pairs", *ALL_FILTERS, "Together"], "pipe"))


@app.command()
def noise(seeds: int = 3) -> None:
    """Train on good pairs, on those with noise added, and on what the filters leave of that."""
    folder, kinds = FOLDER / "noise", _noisy_pairs()
    rows = [pair for pairs in kinds.values() for pair in pairs]
    random.Random(0).shuffle(rows)
    write_lines(folder / "data/noisy/train.tsv", map("\t".join, rows))
    entry = {"path": "data/noisy", "training_only": True}
    cleanings = {"noisy": [], "filtered": ALL_FILTERS[:-1], "words": ALL_FILTERS}
    systems = {"good": "train"} | {name: name for name in cleanings}
    write_params(
        folder,
        corpus={"name": "multi30k", "pairs": GOOD_PAIRS},
        data={name: entry | {"clean": {"filters": filters}} for name, filters in cleanings.items()},
        tokenize={"vocab_size": 1500, "data": ["noisy"]},
        batch={"tokens": 1024},
        models={name: RECIPE | {"data": {data: 1}, "seeds": [*range(1, seeds + 1)]} for name, data in systems.items()},
        ensembles={},
        decode={"protect": False},
    )
    for command in ("download", *(f"download {name}" for name in cleanings), "clean", "tokenize", "batch"):
        stage(folder, *command.split())
    kept = [set(ParallelText.open(folder / layout.CLEAN_SETS / name).rows("train")) for name in ("filtered", "words")]
    shares = [
        [kind, len(pairs), *(f"{fmean(pair not in cleaned for pair in pairs):.1%}" for cleaned in kept)]
        for kind, pairs in kinds.items()
    ]
    print(tabulate(shares, ["Kind", "Pairs", "Dropped", "With `words`"], "pipe"), end="\n\n")
    print(tabulate([[name, *_scores(folder, name)] for name in systems], ["Trained on", "BLEU", "chrF++"], "pipe"))


@app.command()
def misaligned() -> None:
    """Print what the filters drop when a tenth of the pairs is misaligned, and how often slipped lines are found."""
    table = []
    for name, target in CORPORA:
        text, draw = ParallelText.open(_cleaned(name, target) / layout.CLEAN), random.Random(0)
        pairs = list(text.rows("train"))
        mixed = draw.sample(pairs, 10_000)
        wrong: list[Row] = [(source, draw.choice(pairs)[1]) for source, _ in mixed[:1000]]
        filters = fit_filters(CleanSettings(), wrong + mixed[1000:], text.languages).values()
        shares = [np.any([is_noise(part) for is_noise in filters], 0).mean() for part in (wrong, mixed[1000:])]
        slips = [_found_slips(pairs, text.languages, length, draw) for length in SLIP_LENGTHS]
        table.append([f"{name}, {target}", *(f"{share:.1%}" for share in shares), *slips])
    print(tabulate(table, ["Corpus", "Misaligned", "Good", *(f"Slip of {length}" for length in SLIP_LENGTHS)], "pipe"))


def _found_slips(pairs: list[Row], languages: Languages, length: int, draw: random.Random) -> str:
    """Returns how often a stretch of `length` slipped lines is detected, as a cell of the table.

    In brackets are the median and the largest error of the line that the message names.
    """
    errors = []
    for _ in range(SLIP_TRIALS):
        file = pairs[draw.randrange(len(pairs) - 2000) :][:2000]
        file[500 : 500 + length] = [(file[row][0], file[row + 1][1]) for row in range(500, 500 + length)]
        if slip := find_slip(*sizes_of(file).astype(int).T):
            errors.append(abs(start_of_slip(file[: slip.last + 1], slip.first, slip.shift, languages) - 500))
    return f"{len(errors) / SLIP_TRIALS:.0%}" + (f" ({median(errors):g}, {max(errors)})" if errors else "")


def _cleaned(name: str, target: str, pairs: int | None = None) -> Path:
    """Downloads and cleans a built-in corpus, and returns its experiment folder."""
    corpus = {"name": name, "target": target, "pairs": pairs}
    folder = FOLDER / f"{name}-{target}-{pairs or 'all'}"
    write_params(folder, corpus=corpus)
    for command in ("download", "clean"):
        stage(folder, command)
    return folder


def _noisy_pairs() -> dict[str, list[Row]]:
    """Returns a sample of Multi30k, and four kinds of noise in equal parts, which are made from its other pairs."""
    german, french = (ParallelText.open(_cleaned("multi30k", code, GOOD_PAIRS) / layout.RAW) for code in ("de", "fr"))
    pairs, size = list(german.rows(layout.SPARE)), round(GOOD_PAIRS * NOISE / (1 - NOISE) / 4)
    parts = [slice(start, start + size) for start in range(0, 4 * size, size)]
    others = random.Random(0).sample(pairs[-10_000:], size)
    return {
        "good": list(german.rows("train")),
        "copied": [(source, source) for source, _ in pairs[parts[0]]],
        "French": list(french.rows(layout.SPARE))[parts[1]],
        "cut to a third": [(source, target[: len(target) // 3].strip()) for source, target in pairs[parts[2]]],
        "misaligned": [(source, other[1]) for (source, _), other in zip(pairs[parts[3]], others, strict=True)],
    }


def _scores(folder: Path, name: str) -> list[str]:
    """Trains a model, and returns the mean and standard deviation of its seeds' BLEU and chrF++ on the test set."""
    for command in ("train", "decode"):
        stage(folder, command, name)
    with chdir(folder):
        text = ParallelText.open(layout.CLEAN)
        runs = outputs_of(name, record_of(name), "test", text.sources("test"))
        counts = list(map(Scorer(text.all_references("test"), text.languages).count, runs))
    by_metric = ([run.by[metric].score for run in counts] for metric in ("bleu", "chrfpp"))
    return [f"{fmean(scores):.2f} ({stdev(scores):.2f})" for scores in by_metric]


if __name__ == "__main__":
    app()
