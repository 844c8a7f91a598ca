"""Reading a system's stored translations of a set, in the form that every metric takes."""

from collections.abc import Iterable

from nmt.base import layout
from nmt.base.files import aligned, read_json, read_lines
from nmt.base.records import SystemRecord
from nmt.base.sets import HeldOutSet
from nmt.base.text import normalize
from nmt.console.errors import NmtError


def copying(held_out: Iterable[HeldOutSet]) -> SystemRecord:
    """Returns the record of the baseline system that copies each source as its translation."""
    directions = list(dict.fromkeys(held_out_set.languages for held_out_set in held_out))
    return SystemRecord.of("baseline", directions, weights=[[]])


def outputs_of(system: str, record: SystemRecord, set_name: str, sources: list[str]) -> list[list[str]]:
    """Returns a system's translations of a set, as a list of lines for each seed in the record's order.

    The result is empty if the system has not translated this set.
    """

    def checked(lines: Iterable[str], name: object) -> list[str]:
        return [normalize(line) for line, _ in aligned(lines, sources, name, f"the set {set_name}")]

    if system == layout.COPY_SOURCE:
        return [sources]
    first_seed = layout.translation(system, set_name)
    if not first_seed.exists():
        return []
    outputs = [checked(read_lines(first_seed), first_seed)]
    further_seeds = layout.further_seeds(system, set_name)
    lines_by_seed = read_json(further_seeds) if further_seeds.exists() else {}
    for seed in record.seeds[1:]:
        if str(seed) not in lines_by_seed:
            raise NmtError(f"{further_seeds} lacks seed {seed}; `dvc repro` makes it.")
        outputs.append(checked(lines_by_seed[str(seed)], f"Seed {seed} in {further_seeds}"))
    return outputs
