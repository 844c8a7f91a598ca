"""data/revisions.json: the commit that each Hub model's name stood for when the experiment first used it."""

from collections.abc import Iterable

from nmt.base import layout
from nmt.base.files import read_json, write_json
from nmt.experiment.plans import ModelPlan
from nmt.hub.files import local_folder, resolve
from nmt.hub.settings import HubSettings


def pinned(settings: HubSettings) -> HubSettings:
    """With the recorded commit, or else today's; or with a folder's checksum."""
    recorded = read_json(layout.REVISIONS) if layout.REVISIONS.exists() else {}
    return settings.model_copy(update={"revision": recorded.get(_name(settings)) or resolve(settings)})


def revision(plan: ModelPlan) -> str | None:
    return pinned(plan.architecture).revision if isinstance(plan.architecture, HubSettings) else None


def record_revisions(plans: Iterable[ModelPlan]) -> None:
    models = [plan.architecture for plan in plans if isinstance(plan.architecture, HubSettings) and not plan.init]
    write_json(layout.REVISIONS, {_name(each): pinned(each).revision for each in models if not local_folder(each)})


def _name(settings: HubSettings) -> str:
    return f"{settings.hub}@{settings.revision or 'main'}"
