"""`nmt localize`."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.base.settings import validate
from nmt.cli import options as shared
from nmt.cli.output import emit
from nmt.search.settings import SearchOptions
from nmt.translation.settings import LoadOptions

DEFAULT = SearchOptions()
LEAST_SURE = 10


@shared.loading_flags()
def localize(
    folders: shared.Folders,
    loading: LoadOptions,
    source: Annotated[Path, typer.Option("--input", "-i", help="A PO, POT, JSON or XLIFF catalogue.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="In the same format. It may be the input.")],
    glossary: shared.GlossaryOption = None,
    patterns: shared.PatternsOption = None,
    beam: Annotated[int, typer.Option(help="Outputs that beam search keeps open.")] = DEFAULT.beam,
    batch_size: shared.BatchSize = 32,
) -> None:
    """Fill a catalogue's untranslated entries, and mark them for review."""
    from nmt.localization import filling

    options = {"glossary": glossary, "patterns": patterns or [], "beam": beam, "batch_size": batch_size}
    validate(SearchOptions, options)
    filling.check_paths(source, output)
    translator = shared.load(folders, loading)
    outcome = filling.localize(translator, source, output, **options)
    failed = f", {outcome.failed:,} left untranslated" if outcome.failed else ""
    emit(f"{output}: {len(outcome.filled):,} entries filled, {outcome.kept:,} already translated{failed}.")
    if doubtful := sorted(outcome.filled, key=lambda entry: entry.score)[:LEAST_SURE]:
        emit("The model was least sure of these (log-probability per token):")
    for entry in doubtful:
        emit(f"{entry.score:6.2f}  {entry.name!s:.60}: {entry.source!r:.80} → {entry.translation!r:.80}")
