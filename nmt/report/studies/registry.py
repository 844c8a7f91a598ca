"""Lists the studies, in the order of their report."""

from collections.abc import Callable

from nmt.report.studies import decoding, modelling, training
from nmt.report.studies.lab import Lab, Outcome

STUDIES: dict[str, Callable[[Lab], Outcome]] = {
    study.__name__: study
    for study in (
        training.regimes,
        training.sorting,
        modelling.cells,
        modelling.attention,
        decoding.search,
        modelling.ensembles,
        training.measures,
        training.risk,
    )
}
