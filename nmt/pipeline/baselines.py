"""`report` in params.yaml, and what each system is tested against."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.records import SystemRecord
from nmt.base.settings import Settings, validate
from nmt.console.errors import NmtError
from nmt.pipeline.systems import systems
from nmt.scoring.metrics import TITLES


class ReportSettings(Settings):
    metric: str = "auto"  # that ranks
    baseline: str | None = None  # of the systems that name none


def read_report() -> ReportSettings:
    settings: ReportSettings = validate(ReportSettings, params.section("report"), "report")
    if settings.metric not in (known := ["auto", *TITLES, *params.section("metrics")]):
        raise NmtError(f"report.metric: must be one of {', '.join(known)}, not {settings.metric!r}")
    _check("report.baseline", settings.baseline)
    return settings


def named_baselines() -> dict[str, str]:
    """By system, the `baseline` of its own entry."""
    named = {}
    for name, section in systems().items():
        if (baseline := params.read(key := f"{section}.{name}", dict[str, Any]).get("baseline")) is not None:
            _check(f"{key}.baseline", validate(str, baseline, f"{key}.baseline"))
            if baseline == name:
                raise NmtError(f"{key}.baseline: name another system")
            named[name] = baseline
    return named


def baselines(name: str, records: Mapping[str, SystemRecord]) -> list[str]:
    """The one that it names; or else the model that it starts from, and the report's."""
    if own := named_baselines().get(name):
        return [own]
    return list(filter(None, [starting_point(name, records), read_report().baseline]))


def starting_point(name: str, records: Mapping[str, SystemRecord]) -> str | None:
    """The system that it was tuned from: one of the models, or the same folder or Hub model taken as it is."""

    def start(record: SystemRecord) -> str | None:
        return record.settings.get("init") or record.settings.get("hub")

    if (mine := start(records[name])) is None:
        return None
    if Path(mine).parent == layout.MODELS:
        return Path(mine).name
    as_it_is = (other for other, record in records.items() if start(record) == mine and not record.settings["epochs"])
    return next((other for other in as_it_is if records[name].settings["epochs"]), None)


def _check(key: str, baseline: str | None) -> None:
    if baseline is not None and baseline not in (known := [*systems(), layout.COPY_SOURCE]):
        raise NmtError(f"{key}: {baseline} is not one of the systems: {', '.join(known)}")
