"""Claims about search."""

from nmt.report.figures import draw_bars
from nmt.report.studies.lab import Lab, Outcome, finding
from nmt.report.style import new_figure

BEAMS = (1, 5, 15, 50)
USUAL, WIDEST = BEAMS[1], BEAMS[-1]
RULES = ("none", "normalize", "prior")
EXACT_SENTENCES = 200


def search(lab: Lab) -> Outcome:
    translator = lab.translator("attention")
    outputs = {
        f"beam {beam}, {rule}": lab.translate(translator, beam=beam, length=rule) for rule in RULES for beam in BEAMS
    }
    outputs |= {method: lab.translate(translator, search=method) for method in ("greedy", "sample")}
    scores = {name: lab.count(lines).scores for name, lines in outputs.items()}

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

    usual, widest = (scores[f"beam {beam}, none"].length_ratio for beam in (USUAL, WIDEST))
    claims = [
        (f"beam {USUAL}, normalize", "greedy"),
        ("greedy", "sample"),
        (f"beam {USUAL}, none", f"beam {WIDEST}, none"),
    ]
    claims += [(f"beam {WIDEST}, {rule}", f"beam {WIDEST}, none") for rule in RULES[1:]]
    findings = [
        *lab.beats(outputs, *claims, trained=False),
        finding(
            widest < usual,
            "With no correction, "
            f"the length ratio goes from {usual:.2f} at beam {USUAL} to {widest:.2f} at beam {WIDEST}.",
        ),
    ]

    sources = lab.sources[:: max(1, len(lab.sources) // EXACT_SENTENCES)][:EXACT_SENTENCES]
    found = zip(
        *(translator.search(sources, search=method, length="none", protect=False) for method in ("exact", "beam")),
        strict=True,
    )
    proven = [(exact, beam) for [exact], [beam] in found if exact.finished]
    findings.append(
        f"Exact search finished on {len(proven)} of {len(sources)} sentences. The most probable output is empty for "
        f"{sum(not exact.text for exact, _ in proven)} of them, and beam {USUAL} misses the most probable output for "
        f"{sum(exact.text != beam.text for exact, beam in proven)}."
    )
    return Outcome("Beam beats greedy beats sampling; a wide beam needs a length correction", figure, findings)
