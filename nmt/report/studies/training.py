"""Tests claims about training: minibatches, sorting by length, loss against BLEU, and minimum-risk training."""

from itertools import combinations
from statistics import fmean

from nmt.report.figures import draw_bars, draw_curves
from nmt.report.studies.lab import Lab, Outcome, finding
from nmt.report.style import new_figure

CELL_MODELS = ("elman", "gru", "lstm", "two-layers", "two-directions")


def regimes(lab: Lab) -> Outcome:
    """Tests whether minibatches reach a given loss sooner than updates after each pair, or after all pairs.

    Each regime is judged at the best of the learning rates that were tried for it.
    """

    def lowest_point(model: str) -> dict[str, float]:
        return min(lab.log(model)["points"], key=lambda point: point["val_loss"])

    best, tried = {}, []
    for regime in ("minibatch", "online", "batch"):
        rates = {model: entry["learning_rate"] for model, entry in lab.models.items() if entry.get("regime") == regime}
        best[regime] = min(rates, key=lambda model: lowest_point(model)["val_loss"])
        tried.append(f"{regime} {rates[best[regime]]} (of {', '.join(map(str, rates.values()))})")

    findings, minibatch_curve = [], lab.log(best["minibatch"])["points"]
    for regime in ("online", "batch"):
        goal = lowest_point(best[regime])
        times_at_goal = [point["seconds"] for point in minibatch_curve if point["val_loss"] <= goal["val_loss"]]
        sentence = (
            f"The {regime} regime's lowest validation loss is {goal['val_loss']:.2f}, after {goal['seconds']:.1f} s"
        )
        if times_at_goal:
            sooner = times_at_goal[0] < goal["seconds"]
            findings.append(finding(sooner, f"{sentence}; minibatches are there after {times_at_goal[0]:.1f} s."))
        else:
            findings.append(finding(False, f"{sentence}; minibatches never get there."))
    figure, axes = new_figure(width=6.5)
    draw_curves(axes, {regime: lab.log(model)["points"] for regime, model in best.items()}, "minutes", "val_loss")
    axes.legend()
    return Outcome(
        "Minibatches learn faster than online or full-batch updates",
        figure,
        [*findings, f"The best learning rates, by validation loss: {'; '.join(tried)}."],
    )


def sorting(lab: Lab) -> Outcome:
    """Tests whether sorting the pairs by length saves padding and time."""
    logs = {model: lab.log(model) for model in ("sorted", "unsorted")}
    padding = {model: 100 * log["padding"] for model, log in logs.items()}
    seconds = {model: log["seconds"] for model, log in logs.items()}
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
    """Tests whether loss and BLEU can disagree, and whether corpus BLEU differs from the mean of sentence BLEU."""
    points = [
        point for model in (*CELL_MODELS, "attention", "no-attention", "twin") for point in lab.log(model)["points"]
    ]
    pairs = list(combinations(points, 2))
    # The product is positive where the lower loss goes with the lower BLEU.
    reversed_pairs = sum(
        (one["val_loss"] - other["val_loss"]) * (one["val_bleu"] - other["val_bleu"]) > 0 for one, other in pairs
    )
    outputs = lab.translations("attention", "no-attention")
    corpus_bleu = {model: lab.count(lines).scores.bleu for model, lines in outputs.items()}
    mean_bleu = {model: fmean(lab.count(lines).sentence_bleu()) for model, lines in outputs.items()}

    figure, (left, right) = new_figure(2)
    left.scatter([point["val_loss"] for point in points], [point["val_bleu"] for point in points], s=18)
    left.set(xlabel="Validation loss", ylabel="Validation BLEU (greedy)", title="Each dot is a checkpoint")
    bars: dict[str, float] = {}
    for model in outputs:
        bars |= {f"{model}, corpus": corpus_bleu[model], f"{model}, mean": mean_bleu[model]}
    draw_bars(right, bars, "Test BLEU")
    findings = [
        finding(
            reversed_pairs > 0,
            f"In {reversed_pairs} of {len(pairs)} pairs of checkpoints, "
            "the one with the lower loss has the lower BLEU.",
        ),
        *(
            finding(
                abs(corpus_bleu[model] - mean_bleu[model]) >= 0.1,
                f"`{model}` has corpus BLEU {corpus_bleu[model]:.2f} and mean sentence BLEU {mean_bleu[model]:.2f}.",
            )
            for model in outputs
        ),
    ]
    return Outcome("Lower loss is not always higher BLEU, and corpus BLEU is not a mean", figure, findings)


def risk(lab: Lab) -> Outcome:
    """Tests whether minimum-risk training raises BLEU, and by more than further training on likelihood does."""
    outputs = lab.translations("attention", "more-likelihood", "minimum-risk")
    # Step 0 is left out, as it has the loss of the model that training started from.
    losses = {model: min(point["val_loss"] for point in lab.log(model)["points"] if point["step"]) for model in outputs}
    findings = [
        *lab.beats(outputs, ("minimum-risk", "attention"), ("minimum-risk", "more-likelihood")),
        "`minimum-risk` and `more-likelihood` both start from `attention` and see the same batches. "
        "Their lowest validation losses: " + ", ".join(f"`{model}` {loss:.2f}" for model, loss in losses.items()) + ".",
    ]
    return Outcome("Fine-tuning on expected BLEU raises BLEU", lab.bars(outputs), findings)
