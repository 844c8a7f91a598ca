"""The stage `plan` writes the file that decides whether a costly stage reruns.

A plan holds that stage's settings in full, and a checksum of every file that it reads. DVC alone could not tell that a
model overrides a key of `train`, or depend on a file that only params.yaml names.
"""

from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.plans import Plan
from nmt.console.errors import NmtError
from nmt.pipeline.inventory import list_text
from nmt.pipeline.measuring import all_outputs, plan_metric
from nmt.pipeline.models import read_model
from nmt.pipeline.own_files import check_files, plan_files
from nmt.pipeline.runs.seeds import keep_trained_seeds
from stages.command import run_stage

KEYS = "models, models.NAME, students.NAME, metrics.NAME or files"


def main(key: Annotated[str | None, typer.Argument(help=f"One of {KEYS}.")] = None) -> None:
    """Write into data/plans what a costly stage will do, and the checksums of what it reads.

    With no KEY, it plans all of `models`, and takes the checksums of all text for the later stages.

    Reads params.yaml, and the files that the planned stage reads.

    Writes data/plans.
    """
    if key is None:
        main("models")
        list_text()
    elif key == "files":
        check_files()
        if not plan_files():  # DVC chose its stages before `check` found that no file is named any more
            Plan.of({}).write(layout.OWN_PLANS / "files.json")
    elif key == "models":
        for name in params.section("models"):
            main(f"models.{name}")
    else:
        _plan(key).write(layout.PLANS / f"{key.replace('.', '/')}.json")


def _plan(key: str) -> Plan:
    """Returns the plan for one key of params.yaml."""
    match key.split("."):
        case ["models" | "students", name]:
            params.raw(key)  # stops if there is no such entry
            model = read_model(name).pinned()
            keep_trained_seeds(model)  # now, as DVC deletes the model's folder before `train`
            return model.in_full
        case ["metrics", name]:
            return plan_metric(name, all_outputs())
    raise NmtError(f"There is no plan for {key}; give one of {KEYS}.")


if __name__ == "__main__":
    run_stage(main)
