"""Matches the languages that a user asks for with the directions that a model has. It needs no torch."""

from collections.abc import Sequence

from nmt.base.languages import NOT_LANGUAGES, base_language, distance, nearest, script_of
from nmt.base.text import Languages
from nmt.console.errors import NmtError

UNKNOWN_LANGUAGE = "und"  # the standard tag for "undetermined": it stands for a language that nobody has named


def can_translate(learnt: Sequence[Languages], wanted: Languages) -> bool:
    """Tells whether one of a model's directions will do for `wanted`. If none is known, the answer is yes."""
    return not learnt or any(
        _will_do(direction.source, wanted.source) and _will_do(direction.target, wanted.target) for direction in learnt
    )


def best_fitting(known: Sequence[Languages], asked: Languages) -> list[Languages]:
    """Returns the known directions that are nearest to the one asked for, among those that will do.

    Asked for `pt-BR`, a model with `pt-BR` and `pt-PT` gives the first. Asked for no target, it gives both.
    """
    fitting = [direction for direction in known if can_translate([direction], asked)]
    for side in ("target", "source"):
        distances = {direction: distance(getattr(direction, side), getattr(asked, side)) for direction in fitting}
        fitting = nearest(distances) or fitting
    return fitting


def refuse_to_guess(name: object, fitting: Sequence[Languages]) -> None:
    """Stops if the directions that fit a request have several targets, so that the user must choose one."""
    targets = list(dict.fromkeys(direction.target for direction in fitting))
    if len(targets) > 1:
        raise NmtError(
            f"{name} translates into several languages: {', '.join(targets)}. "
            "Choose one with --target-language, or target_language in Python."
        )


def _will_do(known: str, wanted: str) -> bool:
    """Tells whether one language may stand for another: another region may, but another script may not.

    `und` and `src` name no language, so they contradict none.
    """
    if known in NOT_LANGUAGES or wanted in NOT_LANGUAGES or distance(known, wanted) is not None:
        return True
    return distance(base_language(known), base_language(wanted)) is not None and script_of(known) == script_of(wanted)
