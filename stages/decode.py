"""The stage `decode` has the systems translate the val and test sets. nmt/pipeline/translating does the work."""

from typing import Annotated

import typer

from nmt.base import params
from nmt.base.sets import HeldOutSet, all_sets, data_sets, made_sets, named_test_set
from nmt.console.progress import say
from nmt.pipeline.systems import DECODED, systems
from nmt.pipeline.translating.held_out import plan_translations, remove_all_but, translate
from stages import outside
from stages.command import BEAM, SEED, run_stage


def main(
    system: Annotated[
        str | None, typer.Argument(help="A key of `models`, `students` or `ensembles`; all unless given.")
    ] = None,
    data: Annotated[str | None, typer.Option(help="A key of `data`: translate only its val and test sets.")] = None,
    test: Annotated[str | None, typer.Option(help="A key of `tests`: translate only that set.")] = None,
) -> None:
    """Translate the val and test sets with every system, or with SYSTEM. What has not changed is not done again.

    With no argument, it also takes in the systems of `outside`, and removes the translations of former systems.

    Reads the keys `decode`, `beam` and `seed`, the systems' folders, the glossary, and the sets.

    Writes translations/SYSTEM/SET.txt with its scores and its plan, the references' scores, and speeds in logs/decode.
    """
    if system or data or test:
        sets = _named_sets(data, test) or made_sets()
        translations = plan_translations([system] if system else systems(DECODED), sets)
        if translations:
            translate(translations)
        else:
            say("There is nothing to translate, as the languages of the systems and the sets do not fit.")
        return

    translations = plan_translations(systems(DECODED), all_sets())
    remove_all_but(translations)
    outside.remove_former_systems()
    for name in params.section("outside"):
        outside.main(name)
    translate(translations)


def _named_sets(data: str | None, test: str | None) -> list[HeldOutSet]:
    """Returns the sets that the flags name."""
    sets = data_sets(data) if data else []
    if test:
        sets.append(named_test_set(test))
    return sets


if __name__ == "__main__":
    run_stage(main, BEAM, SEED)
