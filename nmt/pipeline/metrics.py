"""Reading `metrics` in params.yaml: the sentence-level metrics that score translations beside BLEU and chrF."""

import os
import re
from pathlib import Path
from typing import Any

from nmt.backends.hub.files import local_folder
from nmt.base import layout, params
from nmt.base.layout import lasting_folder
from nmt.console.errors import NmtError
from nmt.scoring.metrics import BUILT_IN_METRICS
from nmt.scoring.sentence_metrics.program import find_program
from nmt.scoring.sentence_metrics.settings import BertScoreSettings, CommandSettings, MetricSettings

# The report's other figures, whose names a metric must not take.
OTHER_COLUMNS = (
    r"system|kind|seeds|parameters|baseline|best_member|ranked_by|signature|(source|target)_language|training_seconds|"
    r"sentences_per_second|precision_\d|brevity_penalty|length_ratio|(placeholders|numbers)_kept|glossary_met|"
    r"broken_sentences|wrong_language|tuning_trials|with_seen_.+|.+_vs_(best|baseline|member)"
)
SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".pl", ".perl", ".rb", ".js", ".r", ".jl", ".lua", ".awk", ".jar")


def read_metrics() -> dict[str, MetricSettings]:
    """Returns every checked entry of `metrics`, by name."""
    return {name: read_metric(name) for name in params.section("metrics")}


def read_metric(name: str) -> MetricSettings:
    """Returns one checked entry of `metrics`."""
    key = f"metrics.{name}"
    entry = params.read(key, dict[str, Any])
    if ("hub" in entry) == ("command" in entry):
        raise NmtError(f"{key}: give either hub, for BERTScore, or command, for a program that prints a number a line")
    return params.read(key, BertScoreSettings if "hub" in entry else CommandSettings)


def metric_files(settings: MetricSettings) -> dict[str, Path]:
    """Returns the user's files and folders that a metric's scores depend on, by their key in its entry."""
    if isinstance(settings, BertScoreSettings):
        folder = _path(settings.hub)
        return {"hub": folder} if (lasting_folder() / folder).is_dir() else {}  # otherwise it is a name on the Hub
    files = {f"files.{index}": _path(name) for index, name in enumerate(settings.files)}
    for index, argument in enumerate(settings.command):
        if _is_script(argument, index):
            files[f"command.{index}"] = _path(argument)
    return files


def check_metrics() -> None:
    """Stops if a metric's program or model cannot be found, or if its name is taken."""
    metrics = read_metrics()
    for name, settings in metrics.items():
        try:
            if isinstance(settings, CommandSettings):
                find_program(settings)
            else:
                local_folder(settings.model)
        except NmtError as error:
            raise NmtError(f"metrics.{name}: {error}") from None
        _check_name(name, [*BUILT_IN_METRICS, *(other for other in metrics if other != name)])


def _check_name(name: str, other_metrics: list[str]) -> None:
    """Stops if a metric's name is also the key of another figure in metrics.json and scores.csv.

    Such a key is a figure's name, perhaps with a set before it and a suffix after it, as in `val_bleu_sd`.
    """
    data_sets = [f"{entry}-{split}" for entry in params.section("data") for split in layout.HELD_OUT]
    sets = "|".join(["val", *data_sets, *params.section("tests")])
    others = "|".join(other_metrics)
    if re.fullmatch(rf"(({sets})_)?(({others})(_sd|_interval|_signature|_seed_\d+)?|{OTHER_COLUMNS})", name):
        raise NmtError(f"metrics.{name}: the report has another figure of this name")


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  # Path's method fails on an unknown ~user


def _is_script(argument: str, position: int) -> bool:
    """Tells whether an argument of a metric's command is a script, whose edits must rerun the metric.

    Other files do not count: an interpreter differs between machines, and the program may write a log.
    """
    path = lasting_folder() / _path(argument)
    named_like_script = path.suffix.lower() in SCRIPT_SUFFIXES and not argument.startswith("-")
    if position == 0 and "/" not in argument:  # it is sought on the PATH
        return False
    if not os.path.isfile(path):  # noqa: PTH113  # Path's method fails on a long argument
        return (
            named_like_script and position == 1
        )  # a missing script, as in `python x.py`; later arguments may be anything
    with path.open("rb") as file:
        return named_like_script or file.read(2) == b"#!"
