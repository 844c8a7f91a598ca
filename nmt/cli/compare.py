"""`nmt compare` compares the results of DVC experiments or git revisions."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from nmt.cli.output import emit
from nmt.console.errors import NmtError


def compare(
    revisions: Annotated[
        list[str] | None,
        typer.Argument(help="DVC experiments, git revisions or `workspace`; the first is the baseline."),
    ] = None,
    set_name: Annotated[
        str | None, typer.Option("--set", help="Only this set: val, test, or one of `tests` or `data`.")
    ] = None,
    system: Annotated[str | None, typer.Option(help="Show this system's scores against its settings.")] = None,
    metric: Annotated[
        str | None,
        typer.Option(help="bleu, chrf, chrfpp or a key of `metrics`; by default the one that ranks the set."),
    ] = None,
    form: Annotated[Literal["table", "csv", "latex"], typer.Option("--format", help="How to print a sweep.")] = "table",
    plot: Annotated[Path | None, typer.Option(help="Draw a sweep in this .png, .svg or .pdf file.")] = None,
) -> None:
    """Show how experiments differ in parameters and scores, and whether the difference is more than luck.

    One revision alone is compared with the workspace. With none, or with --system, --format or --plot, it shows a
    sweep: a system's scores on the validation set, and the settings that differ.
    """
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise NmtError(f"--plot must end in .png, .svg or .pdf, not {plot.name}.")

    from nmt.report.compare import formats
    from nmt.report.compare.comparison import chosen_sets, compare_revisions
    from nmt.report.compare.notes import paragraph
    from nmt.report.compare.plot import sweep_figure
    from nmt.report.compare.revisions import WORKSPACE, History
    from nmt.report.compare.sweeps import sweep_systems
    from nmt.report.style import save_figure

    history, names = History(), revisions or []
    if len(names) == 1:
        names = [*names, WORKSPACE]
    chosen = [history.revision(name) for name in names] or history.experiments()
    sets = chosen_sets(chosen, set_name)
    wants_sweep = not names or (system, form, plot) != (None, "table", None)
    if not wants_sweep:
        _show(compare_revisions(chosen[0], chosen[1:], sets, metric))
        return

    sweeps, closing_notes = sweep_systems(chosen, set_name or "val", system, metric)
    notes = dict.fromkeys(map(paragraph, [*(note for sweep in sweeps for note in sweep.notes()), *closing_notes]))
    if form == "table":
        _show([*map(formats.as_table, sweeps), *notes])
    else:
        _show([formats.as_csv(sweeps)] if form == "csv" else map(formats.as_latex, sweeps))
        sys.stderr.writelines(f"{note}\n" for note in notes)
    if plot:
        save_figure(sweep_figure(sweeps), plot)


def _show(paragraphs: Iterable[str]) -> None:
    """Prints paragraphs with a blank line between them."""
    for number, paragraph in enumerate(paragraphs):
        emit(f"\n{paragraph}" if number else paragraph)
