"""The last stage of studies/dvc.yaml tests each textbook claim on the models that the studies trained."""

from nmt.base import layout
from nmt.base.files import atomic_folder, write_text
from nmt.console.entry import run_command
from nmt.console.progress import track
from nmt.data.preparation.batching import TokenPairs
from nmt.data.preparation.vocab import Vocabulary

REPORT = ".." / layout.REPORTS / "studies"


def main() -> None:
    """Test each claim on the trained models, and write reports/studies."""
    from nmt.report.rendering import render
    from nmt.report.studies.lab import Lab
    from nmt.report.studies.registry import STUDIES
    from nmt.report.style import save_figure, style

    lab, studies = Lab(), []
    with atomic_folder(REPORT) as folder, style():
        for name, study in track(STUDIES.items(), "Studies"):
            outcome = study(lab)
            save_figure(outcome.figure, folder / f"{name}.png")
            studies.append({"name": name, "claim": outcome.claim, "findings": outcome.findings})
        pairs, hardware = len(TokenPairs.open(layout.TOKENS, Vocabulary.special)), lab.log("attention")["hardware"]
        write_text(folder / "README.md", render("studies.md", studies=studies, pairs=f"{pairs:,}", hardware=hardware))


if __name__ == "__main__":
    run_command(main)
