"""A system's translations of a set, as every metric takes them."""

from collections.abc import Iterable

from nmt.base import layout
from nmt.base.files import aligned, read_json, read_lines
from nmt.base.records import SystemRecord
from nmt.base.sets import HeldOutSet
from nmt.base.text import normalize
from nmt.console.errors import NmtError


def copying(held_out: Iterable[HeldOutSet]) -> SystemRecord:
    """The system that gives each set's source for its translation."""
    return SystemRecord.of("baseline", list(dict.fromkeys(each.languages for each in held_out)), weights=[[]])


def outputs_of(system: str, record: SystemRecord, set_name: str, sources: list[str]) -> list[list[str]]:
    """The lines of each seed, in the record's order. Empty if it has not translated this set."""

    def checked(lines: Iterable[str], name: object) -> list[str]:
        return [normalize(line) for line, _ in aligned(lines, sources, name, f"the set {set_name}")]

    if system == layout.COPY_SOURCE:
        return [sources]
    if not (first := layout.translation(system, set_name)).exists():
        return []
    outputs, further = [checked(read_lines(first), first)], layout.further_seeds(system, set_name)
    lines = read_json(further) if further.exists() else {}
    for seed in record.seeds[1:]:
        if str(seed) not in lines:
            raise NmtError(f"{further} lacks seed {seed}; `dvc repro` makes it.")
        outputs.append(checked(lines[str(seed)], f"Seed {seed} in {further}"))
    return outputs
