"""Tests claims about search: its method, the width of the beam, and length rules."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from nmt.report.figures import draw_bars
from nmt.report.studies.lab import Lab, Outcome, finding
from nmt.report.style import new_figure
from nmt.scoring.scores import Scores
from nmt.translation.translator import Translator

BEAMS = (1, 5, 15, 50)
USUAL, WIDEST = BEAMS[1], BEAMS[-1]
RULES = ("none", "normalize", "prior")
EXACT_SENTENCES = 200  # exact search is slow, so it gets only a sample


def search(lab: Lab) -> Outcome:
    """Tests whether beam search beats greedy search and sampling, and whether a wide beam needs a length rule."""
    translator = lab.translator("attention")
    outputs = {
        f"beam {beam}, {rule}": lab.translate(translator, beam=beam, length=rule) for rule in RULES for beam in BEAMS
    }
    outputs |= {method: lab.translate(translator, search=method) for method in ("greedy", "sample")}
    scores = {name: lab.count(lines).scores for name, lines in outputs.items()}

    usual, widest = (scores[f"beam {beam}, none"].length_ratio for beam in (USUAL, WIDEST))
    claims = [
        (f"beam {USUAL}, normalize", "greedy"),
        ("greedy", "sample"),
        (f"beam {USUAL}, none", f"beam {WIDEST}, none"),
    ]
    claims += [(f"beam {WIDEST}, {rule}", f"beam {WIDEST}, none") for rule in RULES[1:]]
    findings = [
        *lab.beats(outputs, *claims, has_training_luck=False),
        finding(
            widest < usual,
            "With no correction, "
            f"the length ratio goes from {usual:.2f} at beam {USUAL} to {widest:.2f} at beam {WIDEST}.",
        ),
    ]
    findings.append(_search_errors(translator, lab.sources))
    claim = "Beam beats greedy beats sampling; a wide beam needs a length correction"
    return Outcome(claim, _figure(scores), findings)


def _search_errors(translator: Translator, all_sources: list[str]) -> str:
    """Says how often beam search misses the most probable output, and how often that output is empty."""
    step = max(1, len(all_sources) // EXACT_SENTENCES)
    sources = all_sources[::step][:EXACT_SENTENCES]
    by_exact = translator.search(sources, search="exact", length="none", protect=False)
    by_beam = translator.search(sources, search="beam", length="none", protect=False)
    proven = [(exact, beam) for [exact], [beam] in zip(by_exact, by_beam, strict=True) if exact.finished]
    empty = sum(not exact.text for exact, _ in proven)
    missed = sum(exact.text != beam.text for exact, beam in proven)
    return (
        f"Exact search finished on {len(proven)} of {len(sources)} sentences. The most probable output is empty for "
        f"{empty} of them, and beam {USUAL} misses the most probable output for {missed}."
    )


def _figure(scores: Mapping[str, Scores]) -> Figure:
    """Returns three panels: BLEU by search method, and then BLEU and length ratio by beam for each length rule."""
    figure, (left, middle, right) = new_figure(3, width=3.7)
    draw_bars(left, {name: scores[name].bleu for name in (f"beam {USUAL}, normalize", "greedy", "sample")}, "Test BLEU")
    for axes, field, label in ((middle, "bleu", "Test BLEU"), (right, "length_ratio", "Length ratio")):
        for rule in RULES:
            axes.plot(
                list(map(str, BEAMS)),
                [getattr(scores[f"beam {beam}, {rule}"], field) for beam in BEAMS],
                marker="o",
                label=rule,
            )
        axes.set(xlabel="Beam", ylabel=label)
        axes.legend()
    return figure
