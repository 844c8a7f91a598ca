"""Runs a stage as a command, with the options that all stages share: `-S KEY=VALUE` and its short forms."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, NamedTuple

import typer

from nmt.base import params
from nmt.console.entry import run_command
from nmt.pipeline.overrides import Params, params_with, set_beam, set_seed, set_training_seed


class ShortForm(NamedTuple):
    """An option such as `--beam 10`, which stands for an override."""

    name: str
    option: Any
    apply: Callable[[Params, int], None]


OVERRIDES = typer.Option(
    "--set-param",
    "-S",
    metavar="KEY=VALUE",
    help="Change a key of params.yaml for this run alone, as with `dvc exp run`. May be repeated.",
)
BEAM = ShortForm("beam", typer.Option(min=1, help="Short for -S beam=N; it overrules any own beam."), set_beam)
SEED = ShortForm("seed", typer.Option(min=0, help="Short for -S seed=N."), set_seed)
TRAINING_SEED = ShortForm(
    "seed", typer.Option(min=0, help="Short for -S seed=N; it overrules a model's `seeds`."), set_training_seed
)


def run_stage(main: Callable[..., None], *short_forms: ShortForm, training: bool = False) -> None:
    """Runs a stage's `main` as a command. The stage sees params.yaml as the options have changed it."""

    @wraps(main)
    def command(overrides: list[str] | None, **arguments: Any) -> None:
        given = [(form, value) for form in short_forms if (value := arguments.pop(form.name)) is not None]
        if not (overrides or given):
            main(**arguments)
            return
        settings = params_with(overrides or [])
        if overrides:  # a stage reads only its own keys, so it would pass over a misspelt one
            from nmt.pipeline.checks import check_params

            with params.replaced_by(settings):
                check_params()
        for form, value in given:
            form.apply(settings, value)
        with params.replaced_by(settings):
            main(**arguments)

    # Typer makes a command's options from its signature.
    shared = {form.name: Annotated[int | None, form.option] for form in short_forms}
    shared["overrides"] = Annotated[list[str] | None, OVERRIDES]
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in shared.items()]
    own = signature(main)
    command.__signature__ = own.replace(parameters=[*own.parameters.values(), *added])  # type: ignore[attr-defined]
    run_command(command, training)
