"""Claims about models: cells, attention, and combining several."""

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
    outputs = lab.translations(*CELL_MODELS)
    claims = (("gru", "elman"), ("lstm", "elman"), ("two-layers", "lstm"), ("two-directions", "lstm"))
    findings = lab.beats(outputs, *claims)
    return Outcome(
        "Gated cells beat Elman cells; a second layer and a second direction help", lab.bars(outputs), findings
    )


def attention(lab: Lab) -> Outcome:
    outputs = lab.translations("attention", "no-attention")
    frame = by_source_length(lab.sources, {model: lab.count(lines) for model, lines in outputs.items()}, lab.languages)
    attending, plain = (frame[frame.system == model].bleu.tolist() for model in outputs)
    change = "from {:.1f} on the shortest sources to {:.1f} on the longest".format
    findings = [
        finding(plain[-1] < plain[0], f"Without attention, BLEU goes {change(plain[0], plain[-1])}."),
        f"With attention it goes {change(attending[0], attending[-1])}.",
        *lab.beats(outputs, ("attention", "no-attention")),
    ]
    figure, axes = new_figure()
    draw_by_length(axes, frame, "bleu")
    axes.legend()
    return Outcome("Without attention, quality falls as sentences grow", figure, findings)


def ensembles(lab: Lab) -> Outcome:
    outputs = lab.translations("attention", "twin")
    best = max(outputs, key=lambda model: lab.count(outputs[model]).scores.bleu)
    for method in ("linear", "log-linear"):
        outputs[method] = lab.translate(lab.translator("attention", "twin", method=method))
    one, twin = (Model.load(layout.MODELS / name) for name in ("attention", "twin"))
    across = average([one, replace(twin, origin=one.origin)], [0.5, 0.5])  # passed off as related, to show it fail
    outputs["averaged across runs"] = lab.translate(Translator(TorchEngine([across])))
    within = average_snapshots(one, layout.SNAPSHOTS / "attention", last=3)
    outputs["averaged within a run"] = lab.translate(Translator(TorchEngine([within])))
    sides = {name: lab.side(outputs, name, trained=False) for name in outputs}
    unharmed = compare(sides["attention"], sides["averaged within a run"])
    findings = [
        *lab.beats(outputs, ("linear", best), ("log-linear", best), (best, "averaged across runs"), trained=False),
        f"Log-linear against linear: {compare(sides['linear'], sides['log-linear'])}.",
        finding(
            unharmed.verdict != "worse",
            f"The mean of `attention`'s last three snapshots is a working model. Against `attention`: {unharmed}.",
        ),
    ]
    claim = "Ensembles beat their members; averaging works within a run and fails across runs"
    return Outcome(claim, lab.bars(outputs, trained=False), findings)
