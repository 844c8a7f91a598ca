"""What is known of the weights that a run starts from, without loading them. It needs no torch."""

from nmt.backends.hub.directions import can_translate, learnt_directions
from nmt.backends.hub.files import fetch_description
from nmt.backends.hub.settings import HubSettings
from nmt.base.files import stable_hash
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.models.config import read_config
from nmt.pipeline.runs.plan import ModelPlan


def random_origin(plan: ModelPlan, seed: int, vocab_size: int) -> str:
    """Equal for equal random initial weights."""
    shape = plan.architecture.model_dump(exclude={"dropout"})
    return f"{stable_hash(seed, shape, vocab_size, plan.train.shares_spelling):x}"


def directions_of_start(plan: ModelPlan) -> list[Languages]:
    """What its `hub` or `init` translates; empty if that is unknown, or if it has neither."""
    if isinstance(plan.architecture, HubSettings):
        return learnt_directions(fetch_description(plan.architecture), plan.architecture.prefix)
    return read_config(plan.init).directions if plan.init else []


def check_start(plan: ModelPlan, learnt: list[Languages], directions: list[Languages]) -> None:
    """Training may teach a model other languages, but turns it round only if the entry says so."""
    if not (new := [each for each in directions if not can_translate(learnt, each)]):
        return
    wanted = new[0]
    start = plan.architecture.hub if isinstance(plan.architecture, HubSettings) else plan.init
    problem = f"{plan.key}: {start} translates {in_words(learnt)}, but {plan.name} is to translate {wanted}."
    keep, turn = (f"`reverse: {str(value).lower()}`" for value in (not plan.reverse, plan.reverse))
    backwards = can_translate(learnt, wanted.reversed())
    if not plan.train.epochs:
        advice = f"Give it {keep}" if backwards else "Name a model of these languages, or its pairs in `data`"
        raise NmtError(f"{problem} {advice}, or train it with epochs above 0.")
    if backwards and len(learnt) == len(directions) == 1 and not plan.states_direction:
        raise NmtError(f"{problem} Give it {keep} to keep its direction, or {turn} to train it the other way round.")
