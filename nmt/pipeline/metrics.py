"""The section `metrics`: what scores sentences beside BLEU and chrF."""

import os
import re
from pathlib import Path
from typing import Any

from nmt.backends.hub.files import local_folder
from nmt.base import layout, params
from nmt.base.resume import lasting_folder
from nmt.console.errors import NmtError
from nmt.scoring.metrics import TITLES
from nmt.scoring.sentence_metrics.program import find_program
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, CommandSettings, MetricSettings

OTHER_COLUMNS = (
    r"system|kind|seeds|parameters|baseline|best_member|ranked_by|signature|(source|target)_language|training_seconds|"
    r"sentences_per_second|precision_\d|brevity_penalty|length_ratio|(placeholders|numbers)_kept|glossary_met|"
    r"broken_sentences|wrong_language|with_seen_.+|.+_vs_(best|baseline|member)"
)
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
        _check_name(name, [*TITLES, *(each for each in metrics if each != name)])


def _check_name(name: str, other_metrics: list[str]) -> None:
    """In metrics.json and scores.csv, a figure's key is its name, with its set before it and its kind after it."""
    further = [f"{entry}-{split}" for entry in params.section("data") for split in layout.HELD_OUT]
    sets, others = "|".join(["val", *further, *params.section("tests")]), "|".join(other_metrics)
    if re.fullmatch(rf"(({sets})_)?(({others})(_sd|_interval|_seed_\d+)?|{OTHER_COLUMNS})", name):
        raise NmtError(f"metrics.{name}: the report has another figure of this name")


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
