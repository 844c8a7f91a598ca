"""The stage `report` scores every system, tests the differences between them, and writes reports/."""

import warnings

from nmt.base import layout
from nmt.console.progress import say
from stages.command import run_stage


def main() -> None:
    """Score every system on every set, and write the tables, figures and page in reports/.

    Reads params.yaml, translations/, scores/, logs/ and the sets in data/.

    Writes reports/.
    """
    from nmt.report.build import write_report
    from nmt.report.loading import load_experiment
    from nmt.report.results import Results
    from nmt.report.wording import caveats, headline, overlaps

    results = Results(load_experiment())
    write_report(results, layout.REPORTS)
    for caveat in caveats(results):
        warnings.warn(caveat, stacklevel=1)
    say(" ".join([headline(results), *overlaps(results), f"See {layout.REPORTS / 'index.html'}"]))


if __name__ == "__main__":
    run_stage(main)
