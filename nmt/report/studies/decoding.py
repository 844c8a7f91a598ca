"""Asks what makes a search better: a beam, and a rule for length. All seeds of the model with attention take part."""

from statistics import fmean

from matplotlib.figure import Figure

from nmt.report.studies.evidence import System
from nmt.report.studies.findings import Judge, Outcome, Study
from nmt.report.style import new_figure
from nmt.scoring.metrics import title_of

USUAL, WIDE = 5, 25
RULES = ("none", "normalize")
GREEDY = System("attention", "greedy", search="greedy")
SAMPLE = System("attention", "sample", search="sample")
BEAMS = {
    (beam, rule): System("attention", f"beam {beam}, length: {rule}", beam=beam, length=rule)
    for rule in RULES
    for beam in (USUAL, WIDE)
}
USUAL_BEAM = BEAMS[USUAL, "normalize"]


def _search(judge: Judge) -> Outcome:
    """Tests a beam against greedy search, and that against sampling."""
    findings = judge.test((USUAL_BEAM, GREEDY), (GREEDY, SAMPLE))
    return Outcome(findings, [], judge.bars(USUAL_BEAM, GREEDY, SAMPLE))


def _length(judge: Judge) -> Outcome:
    """Tests length normalisation with a usual and a wide beam, and shows how long the outputs are."""
    findings = judge.test(*((BEAMS[beam, "normalize"], BEAMS[beam, "none"]) for beam in (USUAL, WIDE)))
    notes = []
    for rule in RULES:
        usual, wide = (_length_ratio(judge, BEAMS[beam, rule]) for beam in (USUAL, WIDE))
        notes.append(
            f"With `length: {rule}`, the output has {usual:.2f} times the references' length at beam {USUAL}, "
            f"and {wide:.2f} at beam {WIDE}."
        )
    return Outcome(findings, notes, _length_figure(judge))


def _length_ratio(judge: Judge, system: System) -> float:
    return fmean(counts.scores.length_ratio for counts in judge.evidence.counts[system])


def _length_figure(judge: Judge) -> Figure:
    """Returns two panels, with the score and the length ratio by the width of the beam. Greedy search is width 1."""
    figure, (left, right) = new_figure(2)
    widths = ["1", str(USUAL), str(WIDE)]
    for rule in RULES:
        systems = [GREEDY, BEAMS[USUAL, rule], BEAMS[WIDE, rule]]
        left.plot(widths, [judge.side(system).score for system in systems], marker="o", label=f"length: {rule}")
        right.plot(widths, [_length_ratio(judge, system) for system in systems], marker="o")
    left.set(xlabel="Beam", ylabel=f"Test {title_of(judge.metrics.ranking)}")
    right.set(xlabel="Beam", ylabel="Output length over reference length")
    left.legend()
    return figure


SEARCH_STUDY = Study(
    "search", "Does a beam beat greedy search, and greedy search beat sampling?", [USUAL_BEAM, GREEDY, SAMPLE], _search
)
LENGTH_STUDY = Study("length", "Does length normalisation help beam search?", [GREEDY, *BEAMS.values()], _length)
