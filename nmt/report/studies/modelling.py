"""Tests claims about models: recurrent cells, attention, and ensembles."""

from dataclasses import replace

from nmt.base import layout
from nmt.models.folder import Model
from nmt.report.figures import draw_by_length
from nmt.report.studies.lab import Lab, Outcome, finding
from nmt.report.studies.training import CELL_MODELS
from nmt.report.style import new_figure
from nmt.scoring.breakdown import by_source_length
from nmt.scoring.verdicts import compare
from nmt.search.ensembles.averaging import average, average_snapshots
from nmt.translation.torch_engine import TorchEngine
from nmt.translation.translator import Translator


def cells(lab: Lab) -> Outcome:
    """Tests whether gates, a second layer and a bidirectional encoder each improve a recurrent model."""
    outputs = lab.translations(*CELL_MODELS)
    claims = (("gru", "elman"), ("lstm", "elman"), ("two-layers", "lstm"), ("two-directions", "lstm"))
    findings = lab.beats(outputs, *claims)
    return Outcome(
        "Gated cells beat Elman cells; a second layer and a second direction help", lab.bars(outputs), findings
    )


def attention(lab: Lab) -> Outcome:
    """Tests whether a model without attention does worse, and especially on long sentences."""
    outputs = lab.translations("attention", "no-attention")
    frame = by_source_length(lab.sources, {model: lab.count(lines) for model, lines in outputs.items()}, lab.languages)
    attending, plain = (frame[frame.system == model].bleu.tolist() for model in outputs)

    def change(scores: list[float]) -> str:
        return f"from {scores[0]:.1f} on the shortest sources to {scores[-1]:.1f} on the longest"

    findings = [
        finding(plain[-1] < plain[0], f"Without attention, BLEU goes {change(plain)}."),
        f"With attention it goes {change(attending)}.",
        *lab.beats(outputs, ("attention", "no-attention")),
    ]
    figure, axes = new_figure()
    draw_by_length(axes, frame, "bleu")
    axes.legend()
    return Outcome("Without attention, quality falls as sentences grow", figure, findings)


def ensembles(lab: Lab) -> Outcome:
    """Tests whether ensembles beat their better member, and when averaging weights gives a working model."""
    outputs = lab.translations("attention", "twin")
    best = max(outputs, key=lambda model: lab.count(outputs[model]).scores.bleu)
    for method in ("linear", "log-linear"):
        outputs[method] = lab.translate(lab.translator("attention", "twin", method=method))
    one, twin = (Model.load(layout.MODELS / name) for name in ("attention", "twin"))
    # `average` refuses models from different runs, so these are given one origin, to show why it does.
    across = average([one, replace(twin, origin=one.origin)], [0.5, 0.5])
    outputs["averaged across runs"] = lab.translate(Translator(TorchEngine([across])))
    within = average_snapshots(one, layout.SNAPSHOTS / "attention", last=3)
    outputs["averaged within a run"] = lab.translate(Translator(TorchEngine([within])))
    sides = {name: lab.side(outputs, name, has_training_luck=False) for name in outputs}
    against_original = compare(sides["attention"], sides["averaged within a run"])
    findings = [
        *lab.beats(
            outputs, ("linear", best), ("log-linear", best), (best, "averaged across runs"), has_training_luck=False
        ),
        f"Log-linear against linear: {compare(sides['linear'], sides['log-linear'])}.",
        finding(
            against_original.verdict != "worse",
            f"The mean of `attention`'s last three snapshots is a working model. "
            f"Against `attention`: {against_original}.",
        ),
    ]
    claim = "Ensembles beat their members; averaging works within a run and fails across runs"
    return Outcome(claim, lab.bars(outputs, has_training_luck=False), findings)
