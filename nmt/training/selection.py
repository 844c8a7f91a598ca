"""Which validated weights a run keeps, and the words for it."""

from collections.abc import Sequence

from nmt.training.settings import Select

Point = dict[str, float]  # one validation. That of the starting weights has the step 0 and no train_loss

# The key of a point that decides, its sign, and the reason in words
CRITERIA: dict[Select, tuple[str, int, str]] = {
    "chrfpp": ("val_chrfpp", 1, "the best chrF++"),
    "bleu": ("val_bleu", 1, "the best BLEU"),
    "loss": ("val_loss", -1, "the lowest loss"),
    "last": ("step", 1, "the last"),
}


def best_point(points: Sequence[Point], select: Select) -> Point:
    """A tie goes to the lower loss, then to the earlier point."""
    key, sign, _ = CRITERIA[select]
    return max(points, key=lambda point: (sign * point[key], -point["val_loss"]))


def scores_of(point: Point) -> str:
    means = f"val loss {point['val_loss']:.3f}, val BLEU {point['val_bleu']:.1f}, val chrF++ {point['val_chrfpp']:.1f}"
    apart = [f"{key.partition(' ')[2]} {score:.1f}" for key, score in point.items() if key.startswith("val_chrfpp ")]
    return f"{means} ({', '.join(apart)})" if apart else means


def choice_in_words(points: Sequence[Point], select: Select) -> str:
    kept = best_point(points, select)
    weights = f"the weights of step {kept['step']:,}" if kept["step"] else "the starting weights"
    words = f"kept {weights}, as {CRITERIA[select][2]} (select: {select}): {scores_of(kept)}"
    return words if kept["step"] else f"{words}. Training's best was {scores_of(best_point(points[1:], select))}"
