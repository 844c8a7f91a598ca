"""Claims about training: regimes, sorting, what the loss tells, and training on BLEU."""

from itertools import combinations
from statistics import fmean

from nmt.report.figures import draw_bars, draw_curves
from nmt.report.studies.lab import Lab, Outcome, finding
from nmt.report.style import new_figure

CELL_MODELS = ("elman", "gru", "lstm", "two-layers", "two-directions")


def regimes(lab: Lab) -> Outcome:
    def lowest(model: str) -> dict[str, float]:
        return min(lab.log(model)["points"], key=lambda point: point["val_loss"])

    best, tried = {}, []
    for regime in ("minibatch", "online", "batch"):
        rates = {model: entry["learning_rate"] for model, entry in lab.models.items() if entry.get("regime") == regime}
        best[regime] = min(rates, key=lambda model: lowest(model)["val_loss"])
        tried.append(f"{regime} {rates[best[regime]]} (of {', '.join(map(str, rates.values()))})")
    findings = []
    for regime in ("online", "batch"):
        goal = lowest(best[regime])
        there = [
            point["seconds"] for point in lab.log(best["minibatch"])["points"] if point["val_loss"] <= goal["val_loss"]
        ]
        minibatch = f"minibatches are there after {there[0]:.1f} s" if there else "minibatches never get there"
        lowest_loss = f"{goal['val_loss']:.2f}, after {goal['seconds']:.1f} s"
        sentence = f"The {regime} regime's lowest validation loss is {lowest_loss}; {minibatch}."
        findings.append(finding(bool(there) and there[0] < goal["seconds"], sentence))
    figure, axes = new_figure(width=6.5)
    draw_curves(axes, {regime: lab.log(model)["points"] for regime, model in best.items()}, "minutes", "val_loss")
    axes.legend()
    return Outcome(
        "Minibatches learn faster than online or full-batch updates",
        figure,
        [*findings, f"The best learning rates, by validation loss: {'; '.join(tried)}."],
    )


def sorting(lab: Lab) -> Outcome:
    logs = {model: lab.log(model) for model in ("sorted", "unsorted")}
    padding, seconds = (
        {model: scale * log[key] for model, log in logs.items()} for key, scale in (("padding", 100), ("seconds", 1))
    )
    figure, (left, right) = new_figure(2, width=4, height=1.9)
    draw_bars(left, padding, "Padding, % of positions")
    draw_bars(right, seconds, "Seconds for one epoch")
    findings = [
        finding(
            padding["sorted"] < padding["unsorted"],
            f"Padding is {padding['sorted']:.1f}% sorted and {padding['unsorted']:.1f}% unsorted.",
        ),
        finding(
            seconds["sorted"] < seconds["unsorted"],
            f"The same pairs take {seconds['sorted']:.1f} s sorted and {seconds['unsorted']:.1f} s unsorted.",
        ),
    ]
    return Outcome("Sorting by length cuts padding and time", figure, findings)


def measures(lab: Lab) -> Outcome:
    points = [
        point for model in (*CELL_MODELS, "attention", "no-attention", "twin") for point in lab.log(model)["points"]
    ]
    pairs = list(combinations(points, 2))
    reversed_pairs = sum(
        (one["val_loss"] - other["val_loss"]) * (one["val_bleu"] - other["val_bleu"]) > 0 for one, other in pairs
    )
    outputs = lab.translations("attention", "no-attention")
    whole = {model: lab.count(lines).scores.bleu for model, lines in outputs.items()}
    mean = {model: fmean(lab.count(lines).sentence_bleu()) for model, lines in outputs.items()}

    figure, (left, right) = new_figure(2)
    left.scatter([point["val_loss"] for point in points], [point["val_bleu"] for point in points], s=18)
    left.set(xlabel="Validation loss", ylabel="Validation BLEU (greedy)", title="Each dot is a checkpoint")
    draw_bars(
        right,
        {f"{model}, {way}": each[model] for model in outputs for way, each in (("corpus", whole), ("mean", mean))},
        "Test BLEU",
    )
    findings = [
        finding(
            reversed_pairs > 0,
            f"In {reversed_pairs} of {len(pairs)} pairs of checkpoints, "
            "the one with the lower loss has the lower BLEU.",
        ),
        *(
            finding(
                abs(whole[model] - mean[model]) >= 0.1,
                f"`{model}` has corpus BLEU {whole[model]:.2f} and mean sentence BLEU {mean[model]:.2f}.",
            )
            for model in outputs
        ),
    ]
    return Outcome("Lower loss is not always higher BLEU, and corpus BLEU is not a mean", figure, findings)


def risk(lab: Lab) -> Outcome:
    outputs = lab.translations("attention", "more-likelihood", "minimum-risk")
    losses = {model: min(each["val_loss"] for each in lab.log(model)["points"] if each["step"]) for model in outputs}
    findings = [
        *lab.beats(outputs, ("minimum-risk", "attention"), ("minimum-risk", "more-likelihood")),
        "`minimum-risk` and `more-likelihood` both start from `attention` and see the same batches. "
        "Their lowest validation losses: " + ", ".join(f"`{model}` {loss:.2f}" for model, loss in losses.items()) + ".",
    ]
    return Outcome("Fine-tuning on expected BLEU raises BLEU", lab.bars(outputs), findings)
