"""Lists the studies, conducts them, and writes their page."""

from pathlib import Path
from statistics import fmean

import pandas as pd

from nmt.base.files import write_text
from nmt.report.rendering import render
from nmt.report.studies import decoding, modelling, training
from nmt.report.studies.evidence import Evidence, System
from nmt.report.studies.findings import Judge
from nmt.report.style import save_figure, style

STUDIES = (
    training.REGIMES_STUDY,
    training.SORTING_STUDY,
    modelling.CELLS_STUDY,
    modelling.DIRECTIONS_STUDY,
    modelling.LAYERS_STUDY,
    modelling.ATTENTION_STUDY,
    decoding.SEARCH_STUDY,
    decoding.LENGTH_STUDY,
    modelling.ENSEMBLES_STUDY,
)
SYSTEMS = [system for study in STUDIES for system in study.systems]


@style()
def write_studies(evidence: Evidence, folder: Path) -> None:
    """Writes a figure for each study, and the README with all their findings."""
    outcomes = []
    for study in STUDIES:
        outcome = study.conduct(Judge(evidence, study.systems))
        save_figure(outcome.figure, folder / f"{study.name}.png")
        outcomes.append((study, outcome))
    hardware = sorted({log.hardware for logs in evidence.logs.values() for log in logs})
    page = render("studies.md", outcomes=outcomes, evidence=evidence, models=_models(evidence), hardware=hardware)
    write_text(folder / "README.md", page)


def _models(evidence: Evidence) -> pd.DataFrame:
    """Returns a table of how long each model trained, and of what each of its seeds scores."""
    rows = {}
    for model, logs in evidence.logs.items():
        runs = evidence.counts[System(model)]
        rows[model] = {
            "Updates": f"{logs[0].points[-1]['step']:,.0f}",
            "Seconds a seed": f"{fmean(log.seconds for log in logs):.0f}",
            "BLEU of each seed": ", ".join(f"{run.by['bleu'].score:.1f}" for run in runs),
            "chrF++ of each seed": ", ".join(f"{run.by['chrfpp'].score:.1f}" for run in runs),
        }
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="Model"))
