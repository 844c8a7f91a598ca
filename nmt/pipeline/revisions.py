"""Writes data/revisions.json: the commit that each Hub model's name stood for when the experiment first used it."""

from collections.abc import Iterable

from nmt.backends.hub.revisions import pinned_revision, revision_to_record
from nmt.base import layout
from nmt.base.files import write_json
from nmt.pipeline.metrics import read_metrics
from nmt.pipeline.runs.plan import ModelPlan
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, MetricSettings


def pin_metric(settings: MetricSettings) -> MetricSettings:
    """Returns a metric's settings with the exact commit of the Hub model that it uses, if it uses one."""
    if not isinstance(settings, BertScoreSettings):
        return settings
    return settings.model_copy(update={"revision": pinned_revision(settings.model)})


def record_revisions(plans: Iterable[ModelPlan]) -> None:
    """Records the commit of every model that the plans or the metrics download."""
    revisions: dict[str, str] = {}
    for plan in plans:
        revisions |= plan.revisions()
    for metric in read_metrics().values():
        if isinstance(metric, BertScoreSettings):
            revisions |= revision_to_record(metric.model)
    write_json(layout.REVISIONS, revisions)
