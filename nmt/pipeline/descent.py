"""What the plans tell of the weights that each model will start from, before any of them is trained."""

from collections.abc import Iterable

from nmt.base.text import Languages
from nmt.pipeline.directions import declared
from nmt.pipeline.runs.plan import ModelPlan


def check_directions(plans: Iterable[ModelPlan]) -> None:
    """This fetches the small files that describe each Hub model."""
    for plan in plans:
        plan.check_start(_learnt(plan), plan.sets_by(declared).directions)


def _learnt(plan: ModelPlan) -> list[Languages]:
    if not (parent := plan.parent):
        return plan.pinned().start_directions()
    own = parent.sets_by(declared).directions
    if not parent.keeps_earlier_directions:
        return own
    others = _learnt(parent)  # a Hub model may know many languages, and keep them
    return others and list(dict.fromkeys([*own, *others]))


def origins(runs: Iterable[tuple[ModelPlan, int]]) -> list[str]:
    """For models and seeds of one vocabulary, what is equal for those that descend from the same initial weights."""
    roots = [(plan.parent, plan.parent.seeds[0]) if plan.parent else (plan, seed) for plan, seed in runs]
    # The experiment's vocabulary may not be learned yet. Its size matters only beside a folder, which then has it too.
    vocab_size = next((size for plan, _ in roots if (size := plan.start_vocab_size())), 0)
    return [plan.pinned().origin(seed, vocab_size) for plan, seed in roots]
