from contextlib import nullcontext
from typing import Annotated

import typer

from nmt.backends.endpoint.settings import EndpointSettings
from nmt.base.processes import join_processes
from nmt.base.resume import working_in
from nmt.console.entry import run_command
from nmt.console.progress import say
from nmt.pipeline.launching import launch, must_launch
from nmt.pipeline.models import read_model
from nmt.pipeline.revisions import pin
from nmt.pipeline.runs.endpoint import describe_endpoint
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.seeds import assemble, set_aside


def main(model: Annotated[str, typer.Argument(help="A key of `models` or `students` in params.yaml.")]) -> None:
    """Train one model into models/MODEL or students/MODEL, going on from its last save if a run was cut short."""
    try:
        plan = pin(read_model(model))
        if isinstance(plan.architecture, EndpointSettings):
            describe_endpoint(plan, plan.architecture)
        elif must_launch(plan.train.processes):
            launch(plan.train.processes, plan.train.device, ["stages.train", model])
        else:
            _train(plan)
    except KeyboardInterrupt:
        say(f"\nStopped. `dvc repro` or `nmt train {model}` goes on from the last save.")
        raise typer.Exit(130) from None


def _train(plan: ModelPlan) -> None:
    # Imported late, so that --help and mistakes in params.yaml do not wait for torch.
    from nmt.models.hardware import choose_device, out_of_memory_names, repeat_exactly
    from nmt.pipeline.runs.runs import train_seeds

    device = choose_device(plan.train.device)
    repeat_exactly(device)
    work = plan.work_folder(plan.of_each_seed())
    with join_processes(device) as processes, working_in(work) if processes.leads else nullcontext():
        if processes.leads:
            set_aside(plan, work)
        with out_of_memory_names("batch.tokens, or the model's width"):
            train_seeds(plan, work, processes)
        if processes.leads:
            assemble(plan, work)


if __name__ == "__main__":
    run_command(main, training=True)
