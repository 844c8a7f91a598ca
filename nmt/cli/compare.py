"""`nmt compare`."""

from typing import Annotated

import typer


def compare(
    revisions: Annotated[
        list[str] | None,
        typer.Argument(help="DVC experiments, git revisions or `workspace`; the first is the baseline."),
    ] = None,
    set_name: Annotated[
        str | None, typer.Option("--set", help="Only this set: val, test, or one of `tests` or `data`.")
    ] = None,
) -> None:
    """Show how experiments differ in parameters and scores, and whether the difference is more than noise.

    One revision alone is compared with the workspace. With none, all experiments are ranked by validation BLEU.
    """
    from nmt.report.comparison import compare_revisions
    from nmt.report.leaderboard import rank_experiments
    from nmt.report.revisions import History

    history = History()
    if revisions:
        named = [history.revision(name) for name in (revisions if revisions[1:] else [*revisions, "workspace"])]
        paragraphs = compare_revisions(named[0], named[1:], set_name)
    else:
        paragraphs = rank_experiments(history.experiments(), set_name or "val")
    for number, paragraph in enumerate(paragraphs):
        print(f"\n{paragraph}" if number else paragraph, flush=True)
