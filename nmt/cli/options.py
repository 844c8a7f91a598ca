"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nmt.base.errors import NmtError
from nmt.ensembles.settings import Method
from nmt.models.settings import Device, Precision

if TYPE_CHECKING:
    from nmt.translation.translator import Translator

Folders = Annotated[
    list[Path], typer.Argument(metavar="MODEL_DIR...", help="One model folder, or several for an ensemble.")
]
MethodOption = Annotated[Method, typer.Option(help="How several models combine.")]
WeightsOption = Annotated[str | None, typer.Option(help="One for each model, such as 0.7,0.3. Equal unless given.")]
DeviceOption = Annotated[Device, typer.Option(help="auto takes a GPU if there is one.")]
PrecisionOption = Annotated[Precision, typer.Option(help="auto is bf16 where the hardware has it.")]
BatchSize = Annotated[int, typer.Option(min=1, help="Sentences handled together.")]
GlossaryOption = Annotated[Path | None, typer.Option(help="A table of terms and the translations that they must get.")]
PatternsOption = Annotated[
    list[str] | None, typer.Option("--pattern", help="A regular expression for more to protect; may be repeated.")
]


def load(
    folders: list[Path], method: Method, weights: str | None, device: Device, precision: Precision
) -> "Translator":
    try:
        numbers = None if weights is None else [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise NmtError(f"--weights takes numbers between commas, such as 0.7,0.3, not {weights!r}.") from None

    from nmt.models.hardware import tune_process
    from nmt.translation.translator import Translator

    tune_process()
    return Translator.load(folders, method=method, weights=numbers, device=device, precision=precision)
