"""The stage `train` trains every seed of one model, or of all models, side by side.

nmt/pipeline/training_jobs.py makes a job of each seed. A job leads to nmt/pipeline/runs/training.py, and from there to
the loop in nmt/training.
"""

from typing import Annotated

import typer

from nmt.base.processes import is_one_of_several
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.pipeline.models import read_model
from nmt.pipeline.training_jobs import train_all, train_as_one_of_several, train_models
from stages.command import TRAINING_SEED, run_stage


def main(
    model: Annotated[str | None, typer.Argument(help="A key of `models` or `students` in params.yaml.")] = None,
    all_models: Annotated[bool, typer.Option("--all", help="Train every run that is not done, side by side.")] = False,
) -> None:
    """Train one model, or all that are left. A run that was cut short goes on from its last save.

    Reads the model's entry, the keys `train`, `seed` and `cluster`, data/tokens, data/batches and the clean sets.

    Writes models/MODEL or students/MODEL, snapshots/MODEL, logs/train/MODEL and logs/systems/MODEL.json.
    """
    if bool(model) == all_models:
        raise NmtError("Give either the name of a model or --all.")
    if all_models and is_one_of_several():
        raise NmtError("torchrun trains one model at a time, so give its name and not --all.")
    try:
        if not model:
            train_all()
        elif is_one_of_several():
            train_as_one_of_several(read_model(model).pinned())
        else:
            train_models([read_model(model).pinned()])
    except KeyboardInterrupt:
        say(f"\nStopped. `dvc repro` or `nmt train {model or '--all'}` goes on from the last save.")
        raise typer.Exit(130) from None


if __name__ == "__main__":
    run_stage(main, TRAINING_SEED, training=True)
