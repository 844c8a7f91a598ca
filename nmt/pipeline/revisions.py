"""data/revisions.json: the commit that each Hub model's name stood for when the experiment first used it."""

from collections.abc import Iterable
from dataclasses import replace

from nmt.backends.hub.files import local_folder, resolve
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout
from nmt.base.files import read_json, write_json
from nmt.pipeline.metrics import read_metrics
from nmt.pipeline.runs.plan import ModelPlan
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, MetricSettings


def pin(plan: ModelPlan) -> ModelPlan:
    """With a Hub model's recorded commit, or else today's; or with its folder's checksum."""
    if not isinstance(settings := plan.architecture, HubSettings):
        return plan
    return replace(plan, architecture=settings.model_copy(update={"revision": _revision(settings)}))


def pin_metric(settings: MetricSettings) -> MetricSettings:
    if not isinstance(settings, BertScoreSettings):
        return settings
    return settings.model_copy(update={"revision": _revision(settings.model)})


def record_revisions(plans: Iterable[ModelPlan]) -> None:
    models = [plan.architecture for plan in plans if isinstance(plan.architecture, HubSettings) and not plan.init]
    models += [each.model for each in read_metrics().values() if isinstance(each, BertScoreSettings)]
    write_json(layout.REVISIONS, {_name(each): _revision(each) for each in models if not local_folder(each)})


def _revision(settings: HubSettings) -> str:
    recorded = read_json(layout.REVISIONS) if layout.REVISIONS.exists() else {}
    return recorded.get(_name(settings)) or resolve(settings)


def _name(settings: HubSettings) -> str:
    return f"{settings.hub}@{settings.revision or 'main'}"
