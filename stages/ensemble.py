"""The stage `ensemble` combines trained models, by mixing their predictions or by averaging their weights."""

from typing import Annotated

import typer

from nmt.base import params
from nmt.base.sets import made_sets
from nmt.pipeline.ensembles import Ensemble
from nmt.pipeline.inventory import list_systems
from stages.command import BEAM, run_stage


def main(
    name: Annotated[str | None, typer.Argument(help="A key of `ensembles`; all unless given.")] = None,
    decode: Annotated[bool, typer.Option(help="Translate the validation and test sets with it.")] = True,
) -> None:
    """Combine trained models into every ensemble, or into NAME. What has not changed is not done again.

    Reads the entries of `ensembles`, their members' folders and snapshots/, and the val sets if weights are tuned.

    Writes ensembles/NAME with its record and its plan, and then what `decode` writes.
    """
    names = [name] if name else list(params.section("ensembles"))
    for ensemble in names:
        Ensemble.read(ensemble).make()
    if not name:
        list_systems()
    if decode:
        from nmt.pipeline.translating.held_out import plan_translations, translate

        translate(plan_translations(names, made_sets()))


if __name__ == "__main__":
    run_stage(main, BEAM)
