"""`nmt bleu` scores one file of translations against its references."""

import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from more_itertools import chunked, peekable

from nmt.base.text import Languages, Row
from nmt.cli.scored_files import language_in, read_rows
from nmt.console.errors import NmtError
from nmt.console.progress import say


def bleu(
    output: Annotated[Path, typer.Argument(help="Detokenised translations, one a line.")],
    references: Annotated[
        list[Path], typer.Argument(metavar="REFERENCE...", help="One or more files of references, line for line.")
    ],
    language: Annotated[
        str | None, typer.Option(help="Chooses the tokeniser. Else the ending of the first REFERENCE, or its script.")
    ] = None,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="Split at spaces alone, as for multi30k-tok.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object.")] = False,
) -> None:
    """Print corpus BLEU with its parts, chrF and chrF++. Lines without any reference are left out."""
    from nmt.base.bleu import SCRIPT_LINES, scored_as
    from nmt.scoring.metrics import title_of
    from nmt.scoring.output_faults import BLOCK_LINES, output_fault
    from nmt.scoring.scores import score_rows

    _refuse_outputs_as_references(output, references)
    languages = Languages("", language or language_in(references[0]), pretokenized)
    left_out, fault = 0, None

    def rows_to_score() -> Iterator[Row]:
        """Yields the rows that have a reference, and notes the first sign that the output is unfit to score."""
        nonlocal left_out, fault
        for block in chunked(read_rows([output, *references]), BLOCK_LINES):
            kept = [row for row in block if any(row[1:])]
            left_out += len(block) - len(kept)
            if kept and not fault:
                outputs, *reference_columns = zip(*kept, strict=True)
                fault = output_fault(outputs, reference_columns, languages)
            yield from kept

    rows = peekable(rows_to_score())
    if not rows:
        cause = f"{references[0]} has only blank lines" if left_out else f"{output} and {references[0]} are empty"
        raise NmtError(f"There is nothing to score: {cause}.")
    scores = score_rows(rows, scored_as(languages, (row[1] for row in rows[:SCRIPT_LINES])))
    if len(references) > 1:
        say(f"Scored {output} against {len(references)} references: {', '.join(map(str, references))}")
    if left_out:
        lines = "1 line has no reference, and is" if left_out == 1 else f"{left_out:,} lines have no reference, and are"
        warnings.warn(f"{lines} left out.", stacklevel=1)
    if fault:
        warnings.warn(f"{output} {fault}", stacklevel=1)
    if as_json:
        print(json.dumps(scores.as_json()))
        return
    print(f"BLEU             {scores.bleu:.2f}  {scores.signature}")
    print(f"precisions       {' / '.join(f'{precision:.1f}' for precision in scores.precisions)}")
    print(f"brevity penalty  {scores.brevity_penalty:.3f}")
    print(f"length ratio     {scores.length_ratio:.3f}")
    for name, signature in scores.other_signatures.items():
        print(f"{title_of(name):16} {scores.by[name]:.2f}  {signature}")


def _refuse_outputs_as_references(output: Path, references: list[Path]) -> None:
    """Stops at `nmt bleu out-*.txt test.de`, where the pattern makes references of all outputs but the first."""
    # out-1.txt and out-2.txt are both out-#.txt.
    unnumbered = [re.sub(r"\d+", "#", str(path)) for path in (output, *references)]
    if unnumbered[0] == unnumbered[1] and len(set(unnumbered)) > 1:
        raise NmtError(
            f"{references[0]} is named like the output {output}, but would be a reference. `nmt bleu` scores one "
            "output at a time; `nmt verdict` takes several. If it is a reference, name it after the other references."
        )
