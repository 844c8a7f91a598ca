"""Gives params.yaml as it was when the results were made, for the report to show.

The two differ if a stage was run by hand with `-S`, or if the file was edited and only some stages were run again.
"""

from collections.abc import Mapping
from typing import Any

from nmt.base import params
from nmt.base.plans import Plan, out_of_date, plan_file
from nmt.base.records import SystemRecord
from nmt.pipeline.current import named_outputs
from nmt.pipeline.decoding import PER_SYSTEM, read_decoding
from nmt.pipeline.models import read_model
from nmt.pipeline.systems import TRAINED, systems
from nmt.translation.plan import DecodePlan

# Opening a Hub model fills these settings in, so its record has values that params.yaml need not give.
FILLED_IN = ("revision", "prefix", "source_token", "target_token")


def params_as_made(records: Mapping[str, SystemRecord], decoding: Mapping[str, DecodePlan]) -> dict[str, Any]:
    """Returns params.yaml with every entry that no longer says what was done replaced by what was."""
    made = params.deciding_results()  # `cluster` may name the user's account, and so must stay out of a report
    for key, value in sorted(_values_in_plans().items()):  # an entry comes before its keys
        _replace(made, key, value)
    if any(plan.model_copy(update={"memory_checksum": None}) != read_decoding(name) for name, plan in decoding.items()):
        made |= _decoding_keys(decoding)
    # Models share the keys of `train`, so one that was trained otherwise gets an entry with all its settings.
    with params.replaced_by(made):
        for name, section in systems(TRAINED).items():
            if _model_has_changed(name, records[name]):
                _replace(made, f"{section}.{name}", records[name].settings | {"seeds": records[name].seeds})
    return made


def _values_in_plans() -> dict[str, Any]:
    """Returns the values that the stages were given, by dotted key. It stops if two were given different ones."""
    plans = {output: Plan.beside(output) for output in named_outputs() if plan_file(output).exists()}
    values = {key: value for plan in plans.values() for key, value in plan.params.items()}
    for output, plan in plans.items():
        for key, value in plan.params.items():
            is_disputed = any(other.params.get(key, value) != value for other in plans.values())
            if is_disputed and value != params.values(key)[key]:
                raise out_of_date(output, f"it was made with another `{key}` than other outputs were", plan.command)
    return values


def _replace(tree: dict[str, Any], key: str, value: Any) -> None:
    """Sets a dotted key, or removes it if the value is None. An entry that has left params.yaml does not come back."""
    *parents, last = key.split(".")
    for part in parents:
        tree = tree.get(part, {})
    if value is None and tree.get(last) is not None:
        del tree[last]
    elif isinstance(value, dict) and last in tree:
        # Only the report reads `baseline`, so its present value is the one that counts.
        present = {name: setting for name, setting in (tree[last] or {}).items() if name == "baseline"}
        tree[last] = {name: setting for name, setting in value.items() if name != "baseline"} | present
    elif value is not None:
        tree[last] = value


def _model_has_changed(name: str, record: SystemRecord) -> bool:
    """Tells whether params.yaml now asks for other settings or seeds than a model was trained with."""
    plan = read_model(name)
    asked = {key: value for key, value in plan.settings().items() if key not in FILLED_IN}
    shared_keys = asked.keys() & record.settings.keys()
    return plan.seeds != record.seeds or any(asked[key] != record.settings[key] for key in shared_keys)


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
