"""The section `metrics`: what scores sentences beside BLEU and chrF."""

from typing import Any

from nmt.base import params
from nmt.console.errors import NmtError
from nmt.sentence_metrics.settings import BertScoreSettings, CommandSettings, MetricSettings


def read_metrics() -> dict[str, MetricSettings]:
    return {name: read_metric(name) for name in params.section("metrics")}


def read_metric(name: str) -> MetricSettings:
    entry = params.read(key := f"metrics.{name}", dict[str, Any])
    if ("hub" in entry) == ("command" in entry):
        raise NmtError(f"{key}: give either hub, for BERTScore, or command, for a program that prints a number a line")
    return params.read(key, BertScoreSettings if "hub" in entry else CommandSettings)
