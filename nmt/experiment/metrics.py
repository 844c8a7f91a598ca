"""The section `metrics`: what scores sentences beside BLEU and chrF."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from nmt.base import layout, params
from nmt.base.resume import lasting_folder
from nmt.console.errors import NmtError
from nmt.hub.files import local_folder
from nmt.sentence_metrics.program import find_program
from nmt.sentence_metrics.settings import BertScoreSettings, CommandSettings, MetricSettings

BUILT_IN = ("bleu", "chrf", "chrfpp")
SCRIPTS = (".py", ".sh", ".bash", ".pl", ".perl", ".rb", ".js", ".r", ".jl", ".lua", ".awk", ".jar")


def read_metrics() -> dict[str, MetricSettings]:
    return {name: read_metric(name) for name in params.section("metrics")}


def read_metric(name: str) -> MetricSettings:
    entry = params.read(key := f"metrics.{name}", dict[str, Any])
    if ("hub" in entry) == ("command" in entry):
        raise NmtError(f"{key}: give either hub, for BERTScore, or command, for a program that prints a number a line")
    return params.read(key, BertScoreSettings if "hub" in entry else CommandSettings)


def metric_files(settings: MetricSettings) -> dict[str, Path]:
    """By key, the user's files and folders on which its numbers depend."""
    if isinstance(settings, BertScoreSettings):
        folder = _path(settings.hub)
        return {"hub": folder} if (lasting_folder() / folder).is_dir() else {}  # otherwise it is a name on the Hub
    scripts = {f"command.{at}": _path(each) for at, each in enumerate(settings.command) if _is_script(each, at)}
    return {f"files.{at}": _path(each) for at, each in enumerate(settings.files)} | scripts


def check_metrics() -> None:
    for name, settings in (metrics := read_metrics()).items():
        try:
            find_program(settings) if isinstance(settings, CommandSettings) else local_folder(settings.model)
        except NmtError as error:
            raise NmtError(f"metrics.{name}: {error}") from None
    further = [f"{entry}-{split}" for entry in params.section("data") for split in layout.HELD_OUT]
    prefixes = ["", *(f"{each}_" for each in ("val", *further, *params.section("tests")))]
    keys = [(name, prefix + name) for name in (*BUILT_IN, *metrics) for prefix in prefixes]
    counts = Counter(key for _, key in keys)
    for name, key in keys:
        if name in metrics and counts[key] > 1:
            raise NmtError(f"metrics.{name}: {key} would stand for two figures in reports/metrics.json; rename it")


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  # that of Path fails on an unknown ~user


def _is_script(argument: str, position: int) -> bool:
    """Other files do not count: an interpreter differs between machines, and the program may write a log."""
    path = lasting_folder() / _path(argument)
    by_name = path.suffix.lower() in SCRIPTS and not argument.startswith("-")
    if position == 0 and "/" not in argument:  # it is sought on the PATH
        return False
    if not os.path.isfile(path):  # noqa: PTH113  # that of Path fails on a long argument
        return by_name and position == 1  # a missing one; further on it may be another program's business
    with path.open("rb") as file:
        return by_name or file.read(2) == b"#!"
