"""The last stage of studies/dvc.yaml answers each study's question with the models that the studies trained."""

from nmt.base import layout, store
from nmt.base.files import atomic_folder
from nmt.console.entry import run_command

REPORT = ".." / layout.REPORTS / "studies"


def main() -> None:
    """Translate the test set in every way that a study needs, test the claims, and write reports/studies."""
    from nmt.report.studies.evidence import Evidence
    from nmt.report.studies.page import SYSTEMS, write_studies

    evidence = Evidence.gather(SYSTEMS)
    with atomic_folder(REPORT) as folder:
        write_studies(evidence, folder)
    store.trim()


if __name__ == "__main__":
    run_command(main)
