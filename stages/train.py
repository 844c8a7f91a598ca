from typing import Annotated

import typer

from nmt.console.entry import run_command
from nmt.console.progress import say
from nmt.experiment.plans import group_of, read_plan


def main(
    model: Annotated[str, typer.Argument(help="A key of `models` or `students` in params.yaml.")],
    group: Annotated[str | None, typer.Option(hidden=True, help="Where studies/params.yaml keeps it.")] = None,
) -> None:
    """Train one model into models/MODEL or students/MODEL, going on from its last save if a run was cut short."""
    plan = read_plan(model, group)
    try:
        # Imported late, so that --help and mistakes in params.yaml do not wait for torch.
        from nmt.experiment.training import train_model
        from nmt.models.hardware import choose_device
        from nmt.training.processes import launch, under_torchrun

        if plan.train.processes > 1 and not under_torchrun():
            launch(
                plan.train.processes,
                choose_device(plan.train.device),
                ["stages.train", model, "--group", group or group_of(model)],
            )
        else:
            train_model(plan)
    except KeyboardInterrupt:
        say(f"\nStopped. `dvc repro` or `nmt train {model}` goes on from the last save.")
        raise typer.Exit(130) from None


if __name__ == "__main__":
    run_command(main, training=True)
