"""Checking the weights that each model will start from, before any model is trained."""

from collections.abc import Iterable

from nmt.base.text import Languages
from nmt.pipeline.directions import declared
from nmt.pipeline.runs.plan import ModelPlan


def check_directions(plans: Iterable[ModelPlan]) -> None:
    """Stops if a model is to translate in a direction that its starting model does not suit.

    This fetches the small files that describe each Hub model.
    """
    for plan in plans:
        plan.check_start(_starting_directions(plan), plan.sets_by(declared).directions)


def _starting_directions(plan: ModelPlan) -> list[Languages]:
    """Returns the directions that a model's starting weights can translate, or none if they are unknown."""
    parent = plan.parent
    if not parent:
        return plan.pinned().start_directions()
    own = parent.sets_by(declared).directions
    if not parent.keeps_earlier_directions:
        return own
    earlier = _starting_directions(parent)  # a Hub model may know many languages, and keep them
    return list(dict.fromkeys([*own, *earlier])) if earlier else []


def origins(runs: Iterable[tuple[ModelPlan, int]]) -> list[str]:
    """Returns a text for each run, which is equal for runs that descend from the same initial weights.

    Only such runs can be averaged. A run is a model and a seed, and all must share one vocabulary.
    """
    roots = [(plan.parent, plan.parent.seeds[0]) if plan.parent else (plan, seed) for plan, seed in runs]
    # The experiment's vocabulary may not exist yet. Its size matters only if a run from random weights is compared
    # with one that starts from a folder, and then that folder has the same vocabulary.
    vocab_size = next((size for plan, _ in roots if (size := plan.start_vocab_size())), 0)
    return [plan.pinned().origin(seed, vocab_size) for plan, seed in roots]
