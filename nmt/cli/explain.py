"""`nmt explain` shows why beam search chose its translation of one sentence."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from nmt.base.files import write_text
from nmt.base.settings import validate
from nmt.base.text import normalize
from nmt.cli.options import (
    AlphaOption,
    BeamOption,
    GlossaryOption,
    LengthOption,
    MaxLengthOption,
    PatternsOption,
    ProtectOption,
    SplitOption,
    loading_flags,
    search_flags,
)
from nmt.cli.output import emit
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.search.settings import Search, SearchOptions
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.translation.torch_engine import TorchEngine

DEFAULT = SearchOptions()
LONGEST_TEXT = 2000  # characters


@loading_flags(without=["engine", "endpoint", "key_variable"])
def explain(
    context: typer.Context,
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL... SENTENCE", help="The models, as for translate, and then a sentence in quotes."
        ),
    ],
    loading: LoadOptions,
    reference: Annotated[str | None, typer.Option(help="A right translation, to follow through the beam.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a page to this .html file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    search: Annotated[Search, typer.Option(hidden=True)] = "beam",
    beam: BeamOption = DEFAULT.beam,
    length: LengthOption = DEFAULT.length,
    alpha: AlphaOption = "auto",
    max_length: MaxLengthOption = None,
    protect: ProtectOption = DEFAULT.protect,
    patterns: PatternsOption = None,
    glossary: GlossaryOption = None,
    split: SplitOption = None,
) -> None:
    """Show why beam search chose its translation of a sentence, and where a reference left the beam."""
    options = validate(SearchOptions, search_flags(context))
    if search != "beam":
        raise NmtError(f"Only beam search can be explained, not {search}. For one token at a time, use --beam 1.")
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise NmtError(f"--output must end in .html, not {output.name}.")
    folders, sentence = _models_and_sentence(arguments)
    sentence = _one_line("sentence", sentence)
    reference = None if reference is None else _one_line("reference", reference)
    engine = _open(folders, loading)

    from nmt.apps.explaining import observing
    from nmt.apps.explaining.summary import summary

    explanation = observing.explain(engine, options, sentence, reference)
    if output:
        from nmt.apps.explaining.page import page  # slow to import

        write_text(output, page(explanation))
        say(f"Wrote {output}. Open it in a browser.")
    if as_json:
        emit(json.dumps(explanation.as_json(), ensure_ascii=False))
    elif not output:
        emit(summary(explanation))


def _models_and_sentence(arguments: list[str]) -> tuple[list[str], str]:
    """Tells the last argument from those before it, and stops if the sentence is missing or lacks its quotes."""
    from nmt.translation.kinds.interface import HUB_SCHEME

    *folders, sentence = arguments
    usage = 'Use: nmt explain MODEL "The sentence."'
    if not folders or any(_exists(f"{sentence}/{name}") for name in ("config.json", "ensemble.json")):
        raise NmtError(f"Name a model, and then a sentence. {usage}")
    for name in folders[1:]:
        if not (name.startswith(HUB_SCHEME) or _exists(name)):
            raise NmtError(f"There is no model {name!r:.60}. If that is a part of the sentence, add quotes. {usage}")
    return folders, sentence


def _exists(name: str) -> bool:
    return os.path.exists(name)  # noqa: PTH110 - `Path.exists` raises an error for a text too long to be a file's name


def _one_line(name: str, text: str) -> str:
    """Returns the sentence or the reference without a last line break, and stops unless it is one line of text."""
    text = text.rstrip("\r\n")
    if any("\udc80" <= character <= "\udcff" for character in text):  # as Python reads a byte that it cannot decode
        raise NmtError(f"The {name} is not UTF-8.")
    if not normalize(text):
        raise NmtError(f"The {name} is empty.")
    if "\n" in text:
        raise NmtError(f"The {name} has several lines. Explain one line at a time.")
    if len(text) > LONGEST_TEXT:
        raise NmtError(f"The {name} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}.")
    return text


def _open(folders: list[str], loading: LoadOptions) -> "TorchEngine":
    """Loads the models into torch, whose search is the one that can be watched."""
    from nmt.translation.loading import find_models, open_engine

    models, loading = find_models(folders, loading)
    if not models[0].has_weights:
        raise NmtError(
            f"{models[0].name} is {models[0].description}, which does not search, so there is no beam to show."
        )
    return cast("TorchEngine", open_engine(models, loading))
