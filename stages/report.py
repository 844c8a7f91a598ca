from nmt.base import layout
from nmt.base.errors import run_command
from nmt.base.progress import say
from nmt.experiment import params


def main() -> None:
    """Score every system on the test set, and write the tables, figures and page in reports/."""
    from nmt.report.build import write_report
    from nmt.report.results import Results
    from nmt.report.tables import headline

    results = Results(params.load_all())
    write_report(results)
    say(f"{headline(results)} See {layout.REPORTS / 'index.html'}")


if __name__ == "__main__":
    run_command(main)
