"""Measures whether `nmt tune` finds the best point of a grid of 27, in a third of the grid's CPU time.

Every point of the grid is first trained to its end. Its curves then answer two questions at no further cost: how often
a pruning rule would stop the best point, and how a search would end with other seeds of the sampler. Last comes one
real search.
"""

import math
import random
import sys
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import Annotated, Any

import typer
from tabulate import tabulate

from bench.harness import WORK, measure, stage, write_params
from nmt.base import layout
from nmt.base.files import read_json, remove, write_json
from nmt.console.entry import run_command
from nmt.console.progress import say
from nmt.pipeline.tuning.pruning import EARLIEST, LATEST, Curve, Pruner, best_by
from nmt.pipeline.tuning.result import TuningResult, result_file
from nmt.pipeline.tuning.runs import Request, Run
from nmt.pipeline.tuning.sampling import propose
from nmt.pipeline.tuning.search import merit, round_size
from nmt.pipeline.tuning.settings import Space, Values, plan_with

MODEL, METRIC = "small", "bleu"
ENTRY = {"arch": "transformer", "layers": 1, "width": 64, "feedforward": 64, "gated": True, "positions": "rotary"}
ENTRY |= {"epochs": 10}
CLOSE_ENOUGH = 0.3  # BLEU
SHARE_OF_TIME = 1 / 3
DRAWS = 2000  # of the trials that a pruning rule has seen


@dataclass(frozen=True)
class Task:
    """A corpus with the sections of params.yaml that suit it, its grid, and the point that a search starts from."""

    params: dict[str, Any]
    space: dict[str, Any]
    start: Values


@dataclass(frozen=True)
class Point:
    """One point of a grid, trained to its end."""

    values: Values
    run: Run

    @property
    def score(self) -> float:
        return self.run.kept[f"val_{METRIC}"]

    @property
    def curve(self) -> Curve:
        return self.run.curve(METRIC)


def tasks(folder: Path | None) -> dict[str, Task]:
    """Returns Multi30k's task, and those of the corpora in `folder` if it is given."""
    wide = {"learning_rate": [0.005, 0.016, 0.05], "dropout": [0.0, 0.15, 0.3]}
    narrow = {"learning_rate": [0.016, 0.032, 0.064], "dropout": [0.0, 0.05, 0.1], "weight_decay": [0.05, 0.2, 0.8]}
    narrow_start = {"learning_rate": 0.016, "dropout": 0.05, "weight_decay": 0.2}
    batch = {"batch": {"tokens": 1024}}
    sentences = {"corpus": {"name": "multi30k", "pairs": 2000}, "tokenize": {"vocab_size": 2000}}
    found = {"multi30k-2000": Task(sentences | batch, narrow | {"learning_rate": [0.008, 0.016, 0.032]}, narrow_start)}
    if folder:

        def words(name: str) -> dict[str, Any]:
            return {"corpus": {"name": "own", "path": str(folder.resolve() / name), "source": "src", "target": "tgt"}}

        found["pronunciation-fr"] = Task(
            words("pronunciation-fr"),
            wide | {"batch.tokens": [512, 1024, 2048]},
            {"learning_rate": 0.016, "dropout": 0.15, "batch.tokens": 512},
        )
        found["pronunciation-hu"] = Task(words("pronunciation-hu") | batch, narrow, narrow_start)
    return found


def prepare(folder: Path, task: Task) -> None:
    """Makes an experiment whose `tune` has the grid's space."""
    entry = ENTRY | {key: value for key, value in task.start.items() if "." not in key}  # `auto` gives the batch size
    further = {"tune": {MODEL: task.space}, "report": {"metric": METRIC}, "ensembles": {}}
    write_params(folder, **task.params, models={MODEL: entry}, **further)
    (folder / "pretrained").mkdir(exist_ok=True)  # `check` wants the folder that params.yaml names
    for name in ("download", "clean", "tokenize", "batch"):
        stage(folder, name)


def train_grid(space: dict[str, Any]) -> list[Point]:
    """Trains every point that grid.json lacks. Delete that file after a change to training."""
    from nmt.pipeline.tuning.training import train

    file = Path("grid.json")
    rows = read_json(file) if file.exists() else []
    for number, numbers in enumerate(product(*space.values()), 1):
        values = dict(zip(space, numbers, strict=True))
        if not any(row["values"] == values for row in rows):
            run = train(Request.of(plan_with(MODEL, values), number, seed=1), deadline=math.inf)
            assert run
            say(f"{values}: {run.score(METRIC)}")
            rows.append({"values": values, "run": run.model_dump()})
            write_json(file, rows)
    return [Point(row["values"], Run.model_validate(row["run"])) for row in rows]


# A rule is given the curves of the finished trials and that of another, and says at which share it stops that one.
Rule = Callable[[list[Curve], Curve], float]


def our_rule(**options: float) -> Rule:
    def stop(finished: list[Curve], curve: Curve) -> float:
        stopped = Pruner(METRIC, finished, **options).stopped(curve)
        return stopped[-1][0] if stopped else 1

    return stop


def median_rule(finished: list[Curve], curve: Curve) -> float:
    """Optuna's default: a trial is stopped when it is behind the median of the finished ones."""
    shares = (share for share, _ in curve if EARLIEST <= share <= LATEST)
    behind = (share for share in shares if best_by(curve, share) < median(best_by(other, share) for other in finished))
    return next(behind, 1)


def judge_rule(rule: Rule, grid: list[Point]) -> dict[str, str]:
    """Holds a random point against one to five others, many times, and counts what the rule saves and loses."""
    generator, best = random.Random(0), max(grid, key=lambda point: point.score)
    work, winners_lost, best_lost = [], [], []
    for _ in range(DRAWS):
        point, *finished = generator.sample(grid, generator.randint(2, 6))
        share = rule([other.curve for other in finished], point.curve)
        work.append(share)
        if point.score > max(other.score for other in finished) + CLOSE_ENOUGH:
            winners_lost.append(share < 1)
        if best not in finished:
            best_lost.append(rule([other.curve for other in finished], best.curve) < 1)
    return {
        "Training saved": f"{1 - fmean(work):.0%}",
        "A new best is stopped": f"{fmean(winners_lost):.1%}",
        "The grid's best is stopped": f"{fmean(best_lost):.1%}",
    }


def replay(grid: list[Point], space: Space, start: Values, seconds: float, seed: int) -> tuple[float, int]:
    """Searches the finished grid as `Search` would, for some CPU seconds. Returns the best score and the trials."""

    def point_at(values: Values) -> Point:
        return next(point for point in grid if point.values == values)

    trials = [point_at(start)]
    seconds -= trials[0].run.cpu_seconds
    while len(trials) < len(grid):
        ranked = [trial.values for trial in sorted(trials, key=lambda trial: merit(trial.run, METRIC), reverse=True)]
        pruner, running = Pruner(METRIC, [trial.curve for trial in trials if trial.run.is_complete]), list[Values]()
        for _ in range(min(round_size(len(trials)), len(grid) - len(trials))):
            values = propose(space, ranked, running, lambda _: True, seed)
            assert values
            running.append(values)
            run = point_at(values).run
            if stopped := pruner.stopped(run.curve(METRIC)):
                seen = run.points[: len(stopped)]
                run = Run(state="pruned", points=seen, kept=seen[-1], cpu_seconds=run.cpu_seconds * seen[-1]["share"])
            if (seconds := seconds - run.cpu_seconds) < 0:
                return max(trial.score for trial in trials), len(trials)
            trials.append(Point(values, run))
    return max(trial.score for trial in trials), len(trials)


def at_random(grid: list[Point], start: Values, seconds: float, seed: int) -> tuple[float, int]:
    """Does the same with the start and then random points, each to its end."""
    others = [point for point in grid if point.values != start]
    trials = [next(point for point in grid if point.values == start), *random.Random(seed).sample(others, len(others))]
    while sum(trial.run.cpu_seconds for trial in trials) > seconds and len(trials) > 1:
        trials.pop()
    return max(trial.score for trial in trials), len(trials)


def summary(method: str, endings: list[tuple[float, int]], best: float) -> dict[str, str]:
    gaps = [best - score for score, _ in endings]
    return {
        "Search": method,
        "Trials": f"{median(trials for _, trials in endings):.0f}",
        f"Within {CLOSE_ENOUGH}": f"{fmean(gap <= CLOSE_ENOUGH for gap in gaps):.0%}",
        "Mean gap": f"{fmean(gaps):.2f}",
    }


def real_search(grid: list[Point], trials: int) -> str:
    """Runs the command from nothing, and says how its choice did in the grid."""
    remove(layout.RESUME)
    measure([sys.executable, "-m", "nmt", "tune", MODEL, "--trials", trials], Path())
    result, grid_seconds = TuningResult.read(result_file(MODEL)), sum(point.run.cpu_seconds for point in grid)
    chosen = next(point for point in grid if point.values == result.best)
    seconds = sum(trial.cpu_seconds for trial in result.trials)
    return (
        f"`nmt tune --trials {trials}` chose {result.best}, which has {chosen.score:.2f} in the grid. Its trials took "
        f"{seconds:.0f} CPU s ({seconds / grid_seconds:.0%} of the grid's), and confirming took "
        f"{result.confirming_cpu_seconds:.0f} ({result.confirming_cpu_seconds / grid_seconds:.0%}). {result.conclusion}"
    )


def main(
    folder: Annotated[Path | None, typer.Argument(help="Holds pronunciation-fr and pronunciation-hu.")] = None,
    only: Annotated[str | None, typer.Option(help="The one corpus to measure.")] = None,
    replays: Annotated[int, typer.Option(min=1, help="The seeds of the sampler to replay.")] = 100,
    real: Annotated[bool, typer.Option(help="Also run a real search.")] = True,
) -> None:
    """Print, for each corpus, the grid's best point, the pruning rules' errors, and how close a search comes."""
    for name, task in tasks(folder).items():
        if only not in (None, name):
            continue
        prepare(WORK / "tune" / name, task)
        with chdir(WORK / "tune" / name):
            grid, space, start = train_grid(task.space), task.space, task.start
            seconds, best = sum(point.run.cpu_seconds for point in grid), max(grid, key=lambda point: point.score)
            print(f"\n{name}: the grid took {seconds:.0f} CPU s. Its best point, {best.values}, has {best.score:.2f}.")
            print("The ten best have", ", ".join(f"{score:.2f}" for score in sorted(p.score for p in grid)[:-11:-1]))
            print(f"The start has {next(point.score for point in grid if point.values == start):.2f}.\n")

            rules = {
                "ours": our_rule(),
                "ours, with no allowance": our_rule(allowance=1, margin=0),
                "median": median_rule,
            }
            print(tabulate([{"Rule": key} | judge_rule(rule, grid) for key, rule in rules.items()], "keys", "pipe"))

            budget = SHARE_OF_TIME * seconds
            ours = [replay(grid, space, start, budget, seed) for seed in range(replays)]
            random_points = [at_random(grid, start, budget, seed) for seed in range(DRAWS)]
            rows = [summary("nmt tune", ours, best.score), summary("random points", random_points, best.score)]
            print(f"\n{tabulate(rows, 'keys', 'pipe', disable_numparse=True)}\n", flush=True)
            if real:
                print(real_search(grid, round(median(trials for _, trials in ours))))


if __name__ == "__main__":
    run_command(main, training=True)
