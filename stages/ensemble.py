from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder
from nmt.ensembles.settings import EnsembleSettings
from nmt.experiment import params
from nmt.search.settings import read_decoding


def main(name: Annotated[str, typer.Argument(help="A key of `ensembles` in params.yaml.")]) -> None:
    """Combine trained models into ensembles/NAME, and translate the validation and test sets into translations/NAME."""
    ensemble: EnsembleSettings = params.read(f"ensembles.{name}", EnsembleSettings)
    decode, options = read_decoding()

    from nmt.experiment.systems import build_ensemble, translate_held_out, write_log
    from nmt.models.hardware import tune_process

    tune_process()
    translator = build_ensemble(name, ensemble, decode)
    with atomic_folder(layout.TRANSLATIONS / name) as folder:
        speed = translate_held_out(name, translator, options, folder)
    write_log(name, translator, speed)


if __name__ == "__main__":
    run_command(main)
