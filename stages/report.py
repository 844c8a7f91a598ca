"""The stage `report` scores every system, tests the differences between them, and writes reports/."""

import os
import warnings

from nmt.base import layout
from nmt.base.files import atomic_entries
from nmt.console.progress import say
from nmt.pipeline.current import require_current_results
from stages.command import run_stage


def main() -> None:
    """Score every system on every set, and write the tables, figures and page in reports/.

    Reads params.yaml, translations/, scores/, logs/, reports/tuning and the sets in data/.

    Writes reports/.
    """
    require_current_results()

    from nmt.report.answer import closing_words
    from nmt.report.build import write_report
    from nmt.report.loading import load_experiment
    from nmt.report.notices import caveats
    from nmt.report.results import Results
    from nmt.report.wording import overlaps

    results = Results(load_experiment())
    with atomic_entries(layout.REPORTS, last="run.json") as folder:  # `nmt compare` takes that file for the report
        write_report(results, folder)
    for caveat in caveats(results):
        warnings.warn(caveat, stacklevel=1)
    page = layout.REPORTS / "index.html"
    # DVC sets this variable under `dvc exp run`. A sweep that showed test scores would invite choosing by them.
    if "DVC_EXP_NAME" in os.environ:
        say(f"{closing_words(results, 'val')}\nChoose settings by validation scores. The test scores are in {page}")
    else:
        say("\n".join([closing_words(results), *overlaps(results), f"See {page}"]))


if __name__ == "__main__":
    run_stage(main)
