"""The stage `train` trains every seed of one model.

`plan.make()` does the work. It leads to nmt/pipeline/runs/training.py, and from there to the loop in nmt/training.
"""

from typing import Annotated

import typer

from nmt.console.progress import say
from nmt.pipeline.launching import launch, must_launch
from nmt.pipeline.models import read_model
from stages.command import TRAINING_SEED, run_stage


def main(model: Annotated[str, typer.Argument(help="A key of `models` or `students` in params.yaml.")]) -> None:
    """Train one model into models/MODEL or students/MODEL, going on from its last save if a run was cut short.

    Reads the model's entry, the keys `train` and `seed`, data/tokens, data/batches and the clean sets.

    Writes models/MODEL or students/MODEL, snapshots/MODEL, logs/train/MODEL and logs/systems/MODEL.json.
    """
    try:
        plan = read_model(model).pinned()
        if must_launch(plan.train.processes):
            launch(plan.train.processes, plan.train.device, ["stages.train", model])
        else:
            plan.make()
    except KeyboardInterrupt:
        say(f"\nStopped. `dvc repro` or `nmt train {model}` goes on from the last save.")
        raise typer.Exit(130) from None


if __name__ == "__main__":
    run_stage(main, TRAINING_SEED, training=True)
