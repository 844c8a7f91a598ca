"""`nmt localize` fills the untranslated entries of a program's message catalogues."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nmt.base.settings import validate
from nmt.cli import options as shared
from nmt.cli.output import emit
from nmt.console.errors import NmtError
from nmt.search.settings import SearchOptions
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.apps.localization.filling import FileSummary

DEFAULT = SearchOptions()


@shared.loading_flags()
def localize(
    folders: shared.Folders,
    loading: LoadOptions,
    source: Annotated[Path | None, typer.Option("--input", "-i", help="A PO, POT, JSON, ARB or XLIFF file.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="In the same format. It is added to.")] = None,
    project: Annotated[Path | None, typer.Option(help="Fill every catalogue below this folder instead.")] = None,
    redo_fuzzy: Annotated[bool, typer.Option("--redo-fuzzy", help="Replace what awaits review, too.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be filled, and write nothing.")] = False,
    skipped: Annotated[
        list[str] | None, typer.Option("--skip-key", help="Keys to leave out, such as 'legal.*'; may be repeated.")
    ] = None,
    glossary: shared.GlossaryOption = None,
    memory: Annotated[Path | None, typer.Option(help="A corpus to reuse, after the reviewed translations.")] = None,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Reuse nothing: the model alone writes.")] = False,
    patterns: shared.PatternsOption = None,
    beam: Annotated[int, typer.Option(help="Outputs that beam search keeps open.")] = DEFAULT.beam,
    batch_size: shared.BatchSize = 32,
) -> None:
    """Fill the untranslated entries of a catalogue or a whole project, and mark them for review."""
    from nmt.apps.localization import catalogue, filling, formats
    from nmt.apps.localization.project import candidates

    options = {"glossary": glossary, "patterns": patterns or [], "beam": beam, "batch_size": batch_size}
    options["memory"] = memory
    validate(SearchOptions, options)
    if files := [word for word in folders[1:] if Path(word).is_file()]:
        raise NmtError(
            f"{files[0]} is a file, not a model's folder. A flag takes one value, so if the shell expanded a pattern, "
            "put that in quotes, as in --skip-key 'legal.*'."
        )
    if memory and no_memory:
        raise NmtError("Give either --memory or --no-memory.")
    choices = catalogue.FillChoices(redo_fuzzy, tuple(skipped or ()), dry_run, reuse=not no_memory)
    if source and output and not project:
        formats.check_paths(source, output)
        report = filling.FillReport(
            [filling.localize(shared.load(folders, loading), source, output, choices, **options)]
        )
    elif project and not (source or output):
        candidates(project)  # stops at once if there is no catalogue, before the model is loaded
        report = filling.localize_project(shared.load_each_target(folders, loading), project, choices, **options)
    else:
        raise NmtError("Give either --input and --output, or --project.")
    _print_counts(report.summaries, dry_run)
    _print_review_list(report.summaries)
    if report.errors:
        raise NmtError("\n  ".join(["These catalogues were left as they are:", *map(str, report.errors)]))


def _print_counts(summaries: list["FileSummary"], dry_run: bool) -> None:
    """Prints, for each catalogue, how many entries were filled and why the others were not."""
    from nmt.apps.localization.catalogue import Status

    filled = "would be filled" if dry_run else "filled"
    for summary in summaries:
        shown = [status for status in Status if summary.others[status] or status == Status.TRANSLATED]
        others = ", ".join(f"{summary.others[status]:,} {status.value}" for status in shown)
        emit(f"{summary.output}: {len(summary.filled):,} entries {filled}, {others}.")


def _print_review_list(summaries: list["FileSummary"]) -> None:
    """Prints the entries in the order in which a translator should review them."""
    rows = [("changed", "yours", entry) for summary in summaries for entry in summary.outdated]
    filled = [entry for summary in summaries for entry in summary.filled]
    for entry in sorted(filled, key=lambda entry: entry.score or 0.0):
        if entry.score is not None:
            label = f"{entry.score:.2f}"
        elif entry.match == 1 or entry.source == entry.translation:
            label = "copied"
        else:
            label = "-"  # a language model gives no score
        rows.append((label, entry.origin, entry))
    if rows:
        emit("Review these first: any whose source changed, then the least sure (log-probability per token).")
    for label, origin, entry in rows:
        emit(f"{label:>7}  {origin:<10}  {entry.place}: {entry.source!r:.80} → {entry.translation!r:.80}")
