"""params.yaml as it was when the results were made. Stages that are run by hand may lag behind the file."""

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

FILLED_IN = ("revision", "prefix", "source_token", "target_token")  # by opening a Hub model


def params_as_made(records: Mapping[str, SystemRecord], decoding: Mapping[str, DecodePlan]) -> dict[str, Any]:
    """An entry that no longer says what was done is replaced by its record, in full."""
    made = params.load_all() | {path.stem: read_json(path) for path in layout.USED_PARAMS.glob("*.json")}
    for name, section in systems(TRAINED).items():
        plan, record = read_model(name), records[name]
        asked = {key: value for key, value in plan.settings().items() if key not in FILLED_IN}
        if asked | record.settings != record.settings | asked or plan.seeds != record.seeds:
            made[section][name] = record.settings | {"seeds": record.seeds}
    for name in params.section("ensembles"):
        entry, settings = params.read(f"ensembles.{name}", EnsembleSettings), records[name].settings
        weights = settings["weights"] if entry.weights == "tune" else shares(entry.weights, len(entry.members))
        if entry.model_dump() | {"weights": weights} != settings:
            made["ensembles"][name] = settings
    if any(plan.model_copy(update={"memory_checksum": None}) != read_decoding(name) for name, plan in decoding.items()):
        keys = {name: plan.settings.model_dump() | {"beam": plan.beam} for name, plan in decoding.items()}
        first, shared = next(iter(decoding.values())), next(iter(keys.values()))
        own = {name: {key: each[key] for key in each if each[key] != shared[key]} for name, each in keys.items()}
        decode = first.settings.model_dump() | {PER_SYSTEM: {name: each for name, each in own.items() if each}}
        made |= {"seed": first.seed, "beam": first.beam, "decode": decode}
    return made
