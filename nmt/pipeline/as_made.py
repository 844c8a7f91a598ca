"""Reconstructing params.yaml as it was when the results were made, for the report to show.

The two can differ if the file was edited and only some stages were then run by hand.
"""

from collections.abc import Mapping
from typing import Any

from nmt.base import layout, params
from nmt.base.files import read_json
from nmt.base.records import SystemRecord
from nmt.pipeline.decoding import PER_SYSTEM, read_decoding
from nmt.pipeline.models import read_model
from nmt.pipeline.systems import TRAINED, systems
from nmt.search.ensembles.settings import EnsembleSettings, shares
from nmt.translation.plan import DecodePlan

# Opening a Hub model fills these settings in, so its record has values that params.yaml need not give.
FILLED_IN = ("revision", "prefix", "source_token", "target_token")


def params_as_made(records: Mapping[str, SystemRecord], decoding: Mapping[str, DecodePlan]) -> dict[str, Any]:
    """Returns params.yaml with every entry that no longer says what was done replaced by its stored record."""
    made = params.load_all() | {path.stem: read_json(path) for path in layout.USED_PARAMS.glob("*.json")}
    for name, section in systems(TRAINED).items():
        record = records[name]
        if _model_has_changed(name, record):
            made[section][name] = record.settings | {"seeds": record.seeds}
    for name in params.section("ensembles"):
        if _ensemble_has_changed(name, records[name]):
            made["ensembles"][name] = records[name].settings
    if any(plan.model_copy(update={"memory_checksum": None}) != read_decoding(name) for name, plan in decoding.items()):
        made |= _decoding_keys(decoding)
    return made


def _model_has_changed(name: str, record: SystemRecord) -> bool:
    """Tells whether params.yaml now asks for other settings or seeds than a model was trained with."""
    plan = read_model(name)
    asked = {key: value for key, value in plan.settings().items() if key not in FILLED_IN}
    shared_keys = asked.keys() & record.settings.keys()
    return plan.seeds != record.seeds or any(asked[key] != record.settings[key] for key in shared_keys)


def _ensemble_has_changed(name: str, record: SystemRecord) -> bool:
    """Tells whether params.yaml now asks for other settings than an ensemble was built with."""
    entry = params.read(f"ensembles.{name}", EnsembleSettings)
    weights = record.settings["weights"] if entry.weights == "tune" else shares(entry.weights, len(entry.members))
    return bool(entry.model_dump() | {"weights": weights} != record.settings)


def _decoding_keys(decoding: Mapping[str, DecodePlan]) -> dict[str, Any]:
    """Returns the `seed`, `beam` and `decode` that would give each system the plan that it translated with.

    The first system's settings become the shared ones, and the others' differences go under `per_system`.
    """
    first = next(iter(decoding.values()))
    shared = first.settings.model_dump() | {"beam": first.beam}
    per_system = {}
    for name, plan in decoding.items():
        own = plan.settings.model_dump() | {"beam": plan.beam}
        if differences := {key: value for key, value in own.items() if value != shared[key]}:
            per_system[name] = differences
    return {"seed": first.seed, "beam": first.beam, "decode": first.settings.model_dump() | {PER_SYSTEM: per_system}}
