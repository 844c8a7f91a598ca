from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.files import atomic_folder
from nmt.search.settings import read_decoding
from nmt.training.settings import read_seeds


def main(model: Annotated[str, typer.Argument(help="A key of `models` in params.yaml.")]) -> None:
    """Translate the validation and test sets with models/MODEL, into translations/MODEL."""
    seeds, (decode, options) = read_seeds(f"models.{model}"), read_decoding()

    from nmt.experiment.systems import translate_held_out, write_log
    from nmt.models.hardware import tune_process
    from nmt.translation.translator import Translator

    tune_process()
    with atomic_folder(layout.TRANSLATIONS / model) as folder:
        for seed in reversed(seeds):  # the first seed comes last, and is the one to be logged
            stored = layout.for_seed(layout.MODELS / model, seeds, seed)
            translator = Translator.load(stored, device=decode.device, precision=decode.precision)
            speed = translate_held_out(model, translator, options, layout.for_seed(folder, seeds, seed))
    write_log(model, translator, speed)


if __name__ == "__main__":
    run_command(main)
