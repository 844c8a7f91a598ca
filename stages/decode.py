from typing import Annotated

import typer

from nmt.console.entry import run_command
from nmt.experiment.sets import corpus_sets, data_sets, named_test_set


def main(
    model: Annotated[str, typer.Argument(help="A key of `models`, `students` or `ensembles` in params.yaml.")],
    data: Annotated[str | None, typer.Option(help="A key of `data`: translate its val and test sets.")] = None,
    test: Annotated[str | None, typer.Option(help="A key of `tests`: translate that set.")] = None,
) -> None:
    """Translate the corpus's validation and test sets, or others, into translations/MODEL."""
    sets = [*(data_sets(data) if data else []), *([named_test_set(test)] if test else [])] or corpus_sets()

    from nmt.experiment.decoding import decode_sets

    decode_sets(model, sets)


if __name__ == "__main__":
    run_command(main)
