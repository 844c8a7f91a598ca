"""Asks what makes training faster: minibatches, and sorting them by length.

Faster means a higher score in no more time. Each run has a fixed number of updates, so that its score can be repeated,
and the rivals get enough of them to take longer. Time depends on the machine, so each finding checks that they did.
"""

from dataclasses import replace
from statistics import fmean

from nmt.report.studies.evidence import System
from nmt.report.studies.findings import FAILED, HELD, UNSETTLED, Finding, Judge, Outcome, Study

MINIBATCH, ONLINE, BATCH, UNSORTED = map(System, ("minibatch", "online", "batch", "unsorted"))


def _learns_faster(judge: Judge, system: System, *rivals: System) -> list[Finding]:
    """Tests whether a model scores higher than each rival. A winner that also trained longer settles nothing."""
    findings = []
    for rival, finding in zip(rivals, judge.test(*((system, rival) for rival in rivals)), strict=True):
        own, theirs = judge.seconds(system), judge.seconds(rival)
        sentence = f"{finding.sentence} They trained for {own:.1f} s and {theirs:.1f} s."
        if (finding.result == HELD and own > theirs) or (finding.result == FAILED and theirs > own):
            findings.append(replace(finding, result=UNSETTLED, sentence=f"{sentence} The winner had more time."))
        else:
            findings.append(replace(finding, sentence=sentence))
    return findings


def _regimes(judge: Judge) -> Outcome:
    """Tests minibatches against an update after each pair, and against one after all pairs."""
    notes = [judge.differences(MINIBATCH, rival) for rival in (ONLINE, BATCH)]
    return Outcome(_learns_faster(judge, MINIBATCH, ONLINE, BATCH), notes, judge.bars(MINIBATCH, ONLINE, BATCH))


def _sorting(judge: Judge) -> Outcome:
    """Tests sorted minibatches against unsorted ones, and shows how much of each is padding."""
    with_sorting, without = (
        fmean(log.padding for log in judge.evidence.logs[system.model]) for system in (MINIBATCH, UNSORTED)
    )
    notes = [
        f"Padding is {with_sorting:.0%} of the sorted minibatches, and {without:.0%} of the unsorted ones.",
        judge.differences(MINIBATCH, UNSORTED),
    ]
    return Outcome(_learns_faster(judge, MINIBATCH, UNSORTED), notes, judge.bars(MINIBATCH, UNSORTED))


REGIMES_STUDY = Study(
    "regimes", "Do minibatches learn faster than online or full-batch updates?", [MINIBATCH, ONLINE, BATCH], _regimes
)
SORTING_STUDY = Study("sorting", "Does sorting by length make training faster?", [MINIBATCH, UNSORTED], _sorting)
