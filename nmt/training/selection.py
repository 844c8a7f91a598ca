"""Choosing which validated weights a run keeps, and saying so in words."""

from collections.abc import Sequence
from typing import NamedTuple

from nmt.training.settings import Select

# One validation: its step, epoch, train_loss and scores. That of the starting weights has step 0 and no train_loss.
Point = dict[str, float]


class Criterion(NamedTuple):
    """What one value of the setting `select` goes by."""

    key: str  # of a `Point`
    sign: int  # 1 if higher is better, -1 if lower is
    in_words: str


CRITERIA: dict[Select, Criterion] = {
    "chrfpp": Criterion("val_chrfpp", 1, "the best chrF++"),
    "bleu": Criterion("val_bleu", 1, "the best BLEU"),
    "loss": Criterion("val_loss", -1, "the lowest loss"),
    "last": Criterion("step", 1, "the last"),
}


def best_point(points: Sequence[Point], select: Select) -> Point:
    """Returns the best validation by `select`. A tie goes to the lower loss, and then to the earlier point."""
    criterion = CRITERIA[select]
    return max(points, key=lambda point: (criterion.sign * point[criterion.key], -point["val_loss"]))


def scores_in_words(point: Point) -> str:
    """Returns a validation's scores for a message, with each direction's chrF++ if the model has several."""
    means = f"val loss {point['val_loss']:.3f}, val BLEU {point['val_bleu']:.1f}, val chrF++ {point['val_chrfpp']:.1f}"
    prefix = "val_chrfpp "  # followed by a direction
    by_direction = [f"{key.removeprefix(prefix)} {score:.1f}" for key, score in point.items() if key.startswith(prefix)]
    return f"{means} ({', '.join(by_direction)})" if by_direction else means


def choice_in_words(points: Sequence[Point], select: Select) -> str:
    """Returns a message that says which weights were kept, why, and with what scores."""
    kept = best_point(points, select)
    reason = f"as {CRITERIA[select].in_words} (select: {select}): {scores_in_words(kept)}"
    if kept["step"]:
        return f"kept the weights of step {kept['step']:,}, {reason}"
    return f"kept the starting weights, {reason}. Training's best was {scores_in_words(best_point(points[1:], select))}"
