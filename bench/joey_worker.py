"""Runs inside Joey NMT's own environment, and reports to `bench.joey` in JSON lines."""

import json
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

from joeynmt import prediction, training
from joeynmt.config import load_config, parse_global_args

# On one core, CPU time is the time that a quiet machine takes. So this long run may share the machine with other work.
now = time.process_time if len(os.sched_getaffinity(0)) == 1 else time.perf_counter


def report(**values: Any) -> None:
    """Prints values, with the peak memory so far, as one JSON line."""
    print(json.dumps(values | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}), flush=True)


def train(config: dict[str, Any]) -> None:
    """Runs Joey NMT's own training, with a clock that stops while it validates."""
    validate, step = training.TrainManager._validate, training.TrainManager._train_step
    clock = {"seconds": 0.0, "since": 0.0}

    def timed_step(manager: Any, batch: Any) -> Any:
        clock["since"] = clock["since"] or now()
        return step(manager, batch)

    def reported_validation(manager: Any, data: Any) -> None:
        clock["seconds"] += now() - clock["since"]
        validate(manager, data)
        report(step=manager.stats.steps, tokens=manager.stats.total_tokens, seconds=clock["seconds"])
        clock["since"] = 0.0

    training.TrainManager._train_step = timed_step
    training.TrainManager._validate = reported_validation
    training.train(rank=0, world_size=None, cfg=config, skip_test=True)


def decode(config: dict[str, Any]) -> None:
    """Translates the test set, and reports the speed and the output."""
    args = parse_global_args(config, rank=0, mode="test")
    model, _, _, test = prediction.prepare(args, rank=0, mode="test")
    start = now()  # one pass, since it takes minutes
    output = prediction.predict(model, test, args.device, n_gpu=0, args=args.test, autocast=args.autocast)[2]
    report(speeds=[len(output) / (now() - start)], output=output)


if __name__ == "__main__":
    {"train": train, "decode": decode}[sys.argv[1]](load_config(Path(sys.argv[2])))
