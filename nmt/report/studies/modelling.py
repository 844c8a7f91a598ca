"""Asks what makes a model better: gated cells, a second direction, a second layer, attention, and ensembles.

The models follow a lecture's order, and each changes one thing in an earlier one. So one model serves several studies:

    elman ─► lstm ─► two-directions ─┬─► two-layers
                                     └─► attention
"""

import pandas as pd

from nmt.report.figures import draw_by_length
from nmt.report.studies.evidence import System
from nmt.report.studies.findings import Judge, Outcome, Study, one_change
from nmt.report.style import new_figure
from nmt.scoring.breakdown import by_source_length

ELMAN, LSTM, TWO_DIRECTIONS, TWO_LAYERS = map(System, ("elman", "lstm", "two-directions", "two-layers"))
ATTENTION = System("attention")
MEMBERS = System("attention", "mean of the members")
LINEAR = System("attention", "linear ensemble", mix="linear")
LOG_LINEAR = System("attention", "log-linear ensemble", mix="log-linear")


def _attention(judge: Judge) -> Outcome:
    """Tests the whole gain from attention, and shows how it depends on the length of the source."""
    by_length = _mean_bleu_by_length(judge, [ATTENTION, TWO_DIRECTIONS])
    notes = [judge.differences(ATTENTION, TWO_DIRECTIONS)]
    for name, rows in by_length.groupby("system", sort=False):
        shortest, longest = rows.bleu.iloc[0], rows.bleu.iloc[-1]
        notes.append(f"`{name}` has {shortest:.1f} BLEU on the shortest sources, and {longest:.1f} on the longest.")
    figure, axes = new_figure(width=6.5)
    draw_by_length(axes, by_length, "bleu")
    axes.legend()
    return Outcome(judge.test((ATTENTION, TWO_DIRECTIONS)), notes, figure)


def _mean_bleu_by_length(judge: Judge, systems: list[System]) -> pd.DataFrame:
    """Returns the table of `by_source_length`, with the mean of each system's seeds."""
    evidence = judge.evidence
    runs = pd.concat(
        by_source_length(evidence.sources, {str(system): counts}, evidence.languages)
        for system in systems
        for counts in evidence.counts[system]
    )
    return runs.groupby(["system", "length", "unit", "sentences"], sort=False, as_index=False).mean()


def _ensembles(judge: Judge) -> Outcome:
    """Tests each ensemble against the mean of its members, which are the seeds of one model."""
    members = judge.side(MEMBERS)
    scores = ", ".join(members.metric.format(run.score) for run in members.runs)
    notes = [f"The members are the seeds of `{ATTENTION}`, which score {scores}."]
    findings = judge.test((LINEAR, MEMBERS), (LOG_LINEAR, MEMBERS))
    return Outcome(findings, notes, judge.bars(LINEAR, LOG_LINEAR, MEMBERS))


CELLS_STUDY = one_change("cells", "Do LSTM cells beat plain recurrent cells?", LSTM, ELMAN)
DIRECTIONS_STUDY = one_change(
    "directions",
    "Does it help to read the source both ways?",
    TWO_DIRECTIONS,
    LSTM,
    "The two directions share the width, so each has half as many cells.",
)
LAYERS_STUDY = one_change(
    "layers",
    "Does a second layer help?",
    TWO_LAYERS,
    TWO_DIRECTIONS,
    "A further layer also brings more weights, and makes each update slower.",
)
ATTENTION_STUDY = Study("attention", "Does attention help?", [ATTENTION, TWO_DIRECTIONS], _attention)
ENSEMBLES_STUDY = Study("ensembles", "Does an ensemble beat its members?", [LINEAR, LOG_LINEAR, MEMBERS], _ensembles)
