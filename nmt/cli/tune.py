"""`nmt tune` searches for a model's settings."""

import math
import time
from typing import Annotated

import typer

from nmt.console.errors import NmtError
from nmt.console.progress import say


def tune(
    name: Annotated[str, typer.Argument(help="A key of `models` or `students` in params.yaml.")],
    trials: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Try at most this many settings; 20 if there is no limit.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="End within this time, the further seeds included.")
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the chosen settings into params.yaml.")] = False,
) -> None:
    """Search for a model's best settings on the validation set, and say whether they beat the present ones.

    It searches the space under `tune` in params.yaml, or else one around the present settings, and writes
    reports/tuning. With the same limits or none, it goes on with the last search, so nothing is trained twice.
    """
    started = time.time()
    if minutes is not None and not 0 < minutes < math.inf:
        raise NmtError(f"--minutes must be a number above 0, not {minutes:g}.")
    from nmt.pipeline.tuning import tuning
    from nmt.pipeline.tuning.preparing import prepare
    from nmt.report.tuning import terminal_table, write_page

    try:
        prepare(name)
        result = tuning.tune(name, trials, minutes, started, to_apply=apply)
    except KeyboardInterrupt:
        say(f"\nStopped. `nmt tune {name}` goes on with this search.")
        raise typer.Exit(130) from None
    write_page(result)
    print(f"\n{terminal_table(result)}\n\n{result.conclusion}", flush=True)
    say(f"All {len(result.trials)} trials, and plots: reports/tuning/{name}.md")
    if apply and result.changes:
        tuning.apply(result)
        say("The settings are now in params.yaml. `dvc repro` takes the runs that are finished, and reports on them.")
    elif result.changes:
        say(f"`nmt tune {name} --apply` writes the settings into params.yaml.")
