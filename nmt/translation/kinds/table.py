"""The table of the kinds of model: language models behind an endpoint, Hub models, and our own.

A kind is two classes, through which all models are opened and made:

- a `NamedModel` (interface.py) opens a model that exists, for translating;
- a `ModelPlan` (nmt/pipeline/runs/plan.py) reads an entry of params.yaml, checks it, and makes its model.

To add a kind, write the two classes and add a row to `KINDS`. The rows name the classes as text, as plug-ins do, so a
kind's code is imported only when a model of that kind is used.

A few places still ask what a model is, so check whether they suit a new kind:

- report/loading.py, report/compare/settings.py and scoring/verdicts.py, for its costs and its luck in training;
- pipeline/runs/languages.py and search/ensembles/interpolation.py, for whether it was pretrained;
- models/config.py, to refuse an endpoint's folder where weights are needed.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from nmt.base.files import read_json
from nmt.models.config import CONFIG_FILE, ENDPOINT_FILE
from nmt.translation.kinds.interface import HUB_SCHEME, Folder, NamedModel


@dataclass(frozen=True)
class Kind:
    """One row of the table: how to recognise a kind of model, and where its two classes are."""

    matches_name: Callable[[str], bool]  # given a folder, or a name such as `hub:google-t5/t5-small`
    matches_entry: Callable[[Mapping[str, Any]], bool]  # given an entry of `models` or `students`
    named_model: str
    plan: str


def _is_hub_model(name: str) -> bool:
    """Tells whether this is a name on the Hub, or a folder that `transformers` wrote."""
    if name.startswith(HUB_SCHEME):
        return True
    try:
        return Path(name, "nmt.json").exists() or "model_type" in read_json(Path(name, CONFIG_FILE))
    except (OSError, ValueError, TypeError):  # it then counts as one of our own, whose reader says what is wrong
        return False


ENDPOINT = Kind(
    matches_name=lambda name: Path(name, ENDPOINT_FILE).is_file(),
    matches_entry=lambda entry: "endpoint" in entry and "arch" not in entry,
    named_model="nmt.backends.endpoint.named_model:NamedEndpoint",
    plan="nmt.pipeline.runs.kinds.endpoint:EndpointPlan",
)
HUB = Kind(
    matches_name=_is_hub_model,
    matches_entry=lambda entry: "hub" in entry,
    named_model="nmt.backends.hub.named_model:NamedHubModel",
    plan="nmt.pipeline.runs.kinds.hub:HubPlan",
)
OWN = Kind(
    matches_name=lambda name: True,
    matches_entry=lambda entry: True,
    named_model="nmt.translation.kinds.own:NamedOwnModel",
    plan="nmt.pipeline.runs.kinds.own:OwnPlan",
)
KINDS = (ENDPOINT, HUB, OWN)  # the first that matches is taken, so OWN takes all that is left


def kind_of_name(name: Folder) -> Kind:
    return next(kind for kind in KINDS if kind.matches_name(os.fspath(name)))


def kind_of_entry(entry: Mapping[str, Any]) -> Kind:
    return next(kind for kind in KINDS if kind.matches_entry(entry))


def named_model(
    name: Folder, prefix: str | None = None, source_language: str | None = None, target_language: str | None = None
) -> NamedModel:
    """Returns the model that a folder or a name stands for, without loading it."""
    return resolve_name(kind_of_name(name).named_model)(name, prefix, source_language, target_language)
