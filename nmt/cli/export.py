"""`nmt export` converts a model for CTranslate2."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.console.errors import NmtError


def export(
    folder: Annotated[Path, typer.Argument(metavar="MODEL_DIR", help="A Transformer's folder.")],
    output: Annotated[Path, typer.Argument(help="A new folder.")],
) -> None:
    """Write a Transformer as a CTranslate2 model."""
    if output.exists():
        raise NmtError(f"{output} already exists.")
    try:
        from nmt.backends.ctranslate2.export import export_ctranslate2
    except ModuleNotFoundError as error:
        raise NmtError(f"Exporting needs {error.name}: pip install {error.name}") from None
    export_ctranslate2(folder, output)
