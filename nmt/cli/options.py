"""The arguments and flags that several commands share, and loading the models that they name."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nmt.base.settings import validate
from nmt.console.errors import NmtError
from nmt.search.settings import Length, SearchOptions
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.translation.translator import Translator

Command = Callable[..., None]

LOADING_HELP = {
    "method": "How several models combine. linear unless given.",
    "weights": "One for each model, such as 0.7,0.3. Equal unless given.",
    "device": "auto takes a GPU if there is one.",
    "precision": "auto is fp32 on a CPU, and bf16 on a GPU that has it. int8 needs ctranslate2.",
    "engine": "ctranslate2 is faster; it runs one Transformer or Hub model.",
    "prefix": "Hub models: text before each source, such as T5's task.",
    "source_language": "For a model that knows several: a tag, or a Hub model's own token.",
    "target_language": "For a model that knows several: a tag, or a Hub model's own token.",
    "endpoint": "Language models: the server to send the text to, in place of the folder's.",
    "key_variable": "Language models: the environment variable whose key is sent there.",
}

Folders = Annotated[
    list[str],
    typer.Argument(
        metavar="MODEL...",
        help="The folder of a model (ours or of transformers) or an ensemble, or hub:NAME. Several make an ensemble.",
    ),
]
BatchSize = Annotated[int, typer.Option(min=1, help="Sentences handled together.")]
GlossaryOption = Annotated[Path | None, typer.Option(help="A table of terms and the translations that they must get.")]
MemoryOption = Annotated[Path | None, typer.Option(help="Known translations to reuse, in any format of a corpus.")]
PatternsOption = Annotated[
    list[str] | None, typer.Option("--pattern", help="A regular expression for more to protect; may be repeated.")
]

BeamOption = Annotated[int, typer.Option(help="Outputs that beam search keeps open.")]
LengthOption = Annotated[Length, typer.Option(help="The cure for too short output.")]
AlphaOption = Annotated[
    str, typer.Option(help="normalize divides by length ** alpha; auto is the value fitted in training.")
]
MaxLengthOption = Annotated[int | None, typer.Option(help="In tokens. By the source's length unless given.")]
ProtectOption = Annotated[
    bool, typer.Option(help="Keep placeholders, markup, code and numbers. Off gives the raw model.")
]
SplitOption = Annotated[bool | None, typer.Option(help="Sentence by sentence. Unless given, the model decides.")]


def search_flags(context: typer.Context) -> dict[str, Any]:
    """Returns the search options that a command's flags of the same names set. The others keep their defaults."""
    options = {key: value for key, value in context.params.items() if key in SearchOptions.model_fields}
    options["patterns"] = list(options["patterns"] or [])
    with suppress(ValueError):  # anything but a number is left for `validate`, which accepts only auto
        options["alpha"] = float(options["alpha"])
    return options


def loading_flags(without: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Returns a decorator that gives a command the flags for loading a model, such as `--device`.

    Typer sees one flag for each field of `LoadOptions`, except those named in `without`. The command receives them all
    as one argument, `loading`.
    """
    flags = []
    for key, text in LOADING_HELP.items():
        field = LoadOptions.model_fields[key]
        value_type: Any = str | None if key == "weights" else field.annotation
        flag: Any = Annotated[value_type, typer.Option(help=text)]
        if key not in without:
            flags.append(Parameter(key, Parameter.KEYWORD_ONLY, default=field.default, annotation=flag))

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            given = {flag.name: arguments.pop(flag.name) for flag in flags}
            given["weights"] = _parse_weights(given.get("weights"))
            command(**arguments, loading=validate(LoadOptions, given))

        own = [parameter for name, parameter in signature(command).parameters.items() if name != "loading"]
        with_flags.__signature__ = signature(command).replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
        return with_flags

    return decorate


def _parse_weights(weights: str | None) -> list[float] | None:
    try:
        return None if weights is None else [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise NmtError(f"--weights takes numbers between commas, such as 0.7,0.3, not {weights!r}.") from None


def load(folders: Sequence[str], loading: LoadOptions) -> "Translator":
    """Loads one translator from a model, or from several as an ensemble."""
    from nmt.translation.translator import Translator

    return Translator.load(folders, **dict(loading))


def load_each_direction(folders: Sequence[str], loading: LoadOptions) -> list["Translator"]:
    """Loads a translator for each language pair that the models know and the flags allow."""
    from nmt.translation.loading import directions_of

    directions = directions_of(folders, loading)
    if len(directions) < 2:
        return [load(folders, loading)]
    translators = []
    for direction in directions:
        languages = {"source_language": direction.source, "target_language": direction.target}
        translators.append(load(folders, loading.model_copy(update=languages)))
    return translators


def load_each_target(folders: Sequence[str], loading: LoadOptions) -> list["Translator"]:
    """Loads a translator for each target language, and stops if the source language is ambiguous."""
    from nmt.translation.loading import directions_of

    sources = list(dict.fromkeys(direction.source for direction in directions_of(folders, loading)))
    if len(sources) > 1:
        raise NmtError(f"The model reads {', '.join(sources)}. Name the project's language with --source-language.")
    return load_each_direction(folders, loading)
