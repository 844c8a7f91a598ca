"""What the plans tell of the weights that each model will start from, before any of them is trained."""

from collections.abc import Iterable

from nmt.backends.hub.files import fetch_description
from nmt.backends.hub.record import read_record
from nmt.backends.hub.settings import HubSettings
from nmt.base.text import Languages
from nmt.data.preparation.vocab import Vocabulary
from nmt.models.config import read_config
from nmt.pipeline.directions import declared
from nmt.pipeline.revisions import pin
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.start import check_start, directions_of_start, random_origin


def check_directions(plans: Iterable[ModelPlan]) -> None:
    """This fetches the small files that describe each Hub model."""
    for plan in plans:
        check_start(plan, _learnt(plan), plan.course_by(declared).directions)


def _learnt(plan: ModelPlan) -> list[Languages]:
    if not (parent := plan.parent):
        return directions_of_start(pin(plan))
    own = parent.course_by(declared).directions
    if not isinstance(parent.architecture, HubSettings):
        return own
    others = _learnt(parent)  # a Hub model may know many languages, and keep them
    return others and list(dict.fromkeys([*own, *others]))


def origins(runs: Iterable[tuple[ModelPlan, int]]) -> list[str]:
    """For models and seeds of one vocabulary, what is equal for those that descend from the same initial weights."""
    roots = [(plan.parent, plan.parent.seeds[0]) if plan.parent else (plan, seed) for plan, seed in runs]
    # The experiment's vocabulary may not be learned yet. Its size matters only beside a folder, which then has it too.
    folders = (plan.init for plan, _ in roots if plan.init and not isinstance(plan.architecture, HubSettings))
    vocab_size = next((len(Vocabulary.load(folder)) for folder in folders), 0)
    return [_origin(pin(plan), seed, vocab_size) for plan, seed in roots]


def _origin(plan: ModelPlan, seed: int, vocab_size: int) -> str:
    if isinstance(plan.architecture, HubSettings):
        record = read_record(fetch_description(plan.architecture))
        return record.origin if record else str(plan.architecture.revision)
    return read_config(plan.init).origin if plan.init else random_origin(plan, seed, vocab_size)
