"""Arguments that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nmt.console.errors import NmtError
from nmt.ensembles.settings import Method
from nmt.models.settings import Device
from nmt.search.settings import DecodePrecision, EngineName

if TYPE_CHECKING:
    from nmt.translation.translator import Translator

Folders = Annotated[
    list[str],
    typer.Argument(
        metavar="MODEL...", help="A model folder, ours or of transformers, or hub:NAME. Several make an ensemble."
    ),
]
MethodOption = Annotated[Method, typer.Option(help="How several models combine.")]
WeightsOption = Annotated[str | None, typer.Option(help="One for each model, such as 0.7,0.3. Equal unless given.")]
DeviceOption = Annotated[Device, typer.Option(help="auto takes a GPU if there is one.")]
PrecisionOption = Annotated[
    DecodePrecision, typer.Option(help="auto is bf16 where torch has it. int8 needs ctranslate2.")
]
EngineOption = Annotated[EngineName, typer.Option(help="ctranslate2 is faster; it runs one Transformer or Hub model.")]
PrefixOption = Annotated[str | None, typer.Option(help="Hub models: text before each source, such as T5's task.")]
LanguageOption = Annotated[str | None, typer.Option(help="Hub models that know several: a tag, or their own token.")]
BatchSize = Annotated[int, typer.Option(min=1, help="Sentences handled together.")]
GlossaryOption = Annotated[Path | None, typer.Option(help="A table of terms and the translations that they must get.")]
PatternsOption = Annotated[
    list[str] | None, typer.Option("--pattern", help="A regular expression for more to protect; may be repeated.")
]


def load(
    folders: Sequence[str | Path],
    method: Method,
    weights: str | None,
    device: Device,
    precision: DecodePrecision,
    engine: EngineName = "torch",
    prefix: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
) -> "Translator":
    try:
        numbers = None if weights is None else [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise NmtError(f"--weights takes numbers between commas, such as 0.7,0.3, not {weights!r}.") from None

    from nmt.translation.translator import Translator

    return Translator.load(
        folders,
        method=method,
        weights=numbers,
        device=device,
        precision=precision,
        engine=engine,
        prefix=prefix,
        source_language=source_language,
        target_language=target_language,
    )
