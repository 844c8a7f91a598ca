"""Reading `report` in params.yaml, and choosing the baselines that each system is tested against."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.records import SystemRecord
from nmt.base.settings import Settings, validate
from nmt.console.errors import NmtError
from nmt.pipeline.systems import systems
from nmt.scoring.metrics import BUILT_IN_METRICS


class ReportSettings(Settings):
    """The section `report` of params.yaml."""

    metric: str = "auto"  # the metric that ranks the systems
    baseline: str | None = None  # the baseline of every system that does not name its own


def read_report() -> ReportSettings:
    """Returns the checked section `report`."""
    settings: ReportSettings = validate(ReportSettings, params.section("report"), "report")
    known = ["auto", *BUILT_IN_METRICS, *params.section("metrics")]
    if settings.metric not in known:
        raise NmtError(f"report.metric: must be one of {', '.join(known)}, not {settings.metric!r}")
    _check_baseline("report.baseline", settings.baseline)
    return settings


def named_baselines() -> dict[str, str]:
    """Returns the baseline of each system whose own entry names one."""
    named = {}
    for name, section in systems().items():
        key = f"{section}.{name}"
        baseline = params.read(key, dict[str, Any]).get("baseline")
        if baseline is not None:
            _check_baseline(f"{key}.baseline", validate(str, baseline, f"{key}.baseline"))
            if baseline == name:
                raise NmtError(f"{key}.baseline: name another system")
            named[name] = baseline
    return named


def baselines(name: str, records: Mapping[str, SystemRecord]) -> list[str]:
    """Returns the systems that a system is tested against.

    That is the baseline that its entry names. If it names none, they are the model that it was fine-tuned from and the
    report's baseline.
    """
    if own := named_baselines().get(name):
        return [own]
    return list(filter(None, [starting_point(name, records), read_report().baseline]))


def starting_point(name: str, records: Mapping[str, SystemRecord]) -> str | None:
    """Returns the system that this one was fine-tuned from, if the experiment has it.

    That is either one of `models`, or an entry that takes the same folder or Hub model as it is, with `epochs: 0`.
    """

    def start_of(record: SystemRecord) -> str | None:
        return record.settings.get("init") or record.settings.get("hub")

    start = start_of(records[name])
    if start is None:
        return None
    if Path(start).parent == layout.MODELS:
        return Path(start).name
    if not records[name].settings["epochs"]:
        return None
    untrained = (
        other for other, record in records.items() if start_of(record) == start and not record.settings["epochs"]
    )
    return next(untrained, None)


def _check_baseline(key: str, baseline: str | None) -> None:
    known = [*systems(), layout.COPY_SOURCE]
    if baseline is not None and baseline not in known:
        raise NmtError(f"{key}: {baseline} is not one of the systems: {', '.join(known)}")
