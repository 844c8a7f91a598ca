"""Reading a system's stored translations of a set, in the form that every metric takes."""

from collections.abc import Iterable

from nmt.base import layout
from nmt.base.files import aligned, read_lines
from nmt.base.plans import Plan
from nmt.base.records import SystemRecord
from nmt.base.sets import HeldOutSet
from nmt.base.text import normalize
from nmt.console.errors import NmtError
from nmt.translation.plan import DecodePlan


def copying(held_out: Iterable[HeldOutSet]) -> SystemRecord:
    """Returns the record of the baseline system that copies each source as its translation."""
    directions = list(dict.fromkeys(held_out_set.languages for held_out_set in held_out))
    return SystemRecord.of("baseline", directions, weights=[[]])


def outputs_of(system: str, record: SystemRecord, set_name: str, sources: list[str]) -> list[list[str]]:
    """Returns a system's translations of a set, as a list of lines for each seed in the record's order.

    The result is empty if the system has not translated this set.
    """
    if system == layout.COPY_SOURCE:
        return [sources]
    if not layout.translation(system, set_name).exists():
        return []
    outputs = []
    for run in layout.runs_of(system, record.seeds):
        path = layout.translation(run, set_name)
        if not path.exists():
            raise NmtError(f"{path} is missing; `dvc repro` makes it.")
        outputs.append([normalize(line) for line, _ in aligned(read_lines(path), sources, path, f"the set {set_name}")])
    return outputs


def decoded_with(run: str, set_name: str) -> DecodePlan:
    """Returns the settings that a run's translation of a set was made with, from the plan beside it."""
    return DecodePlan.model_validate(Plan.beside(layout.translation(run, set_name)).settings["decoding"])
