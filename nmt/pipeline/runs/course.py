"""A model's directions, which follow from the sets that it names, and how it reads each of those. It needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nmt.base import params
from nmt.base.sets import DescribeSet, val_set_for
from nmt.base.text import Languages


@dataclass(frozen=True)
class Course:
    data: dict[str, Languages]  # by training set, the direction that it is read in
    val: dict[Languages, str]  # by direction, the set that it is validated on; one may have none

    @property
    def directions(self) -> list[Languages]:
        return list(dict.fromkeys(self.data.values()))


def plan_course(data: Mapping[str, float], reverse: bool, val: Sequence[str], describe: DescribeSet) -> Course:
    """`val` are the sets that it would rather be validated on. Synthetic pairs go the way of its real ones."""
    written = {name: describe(name).languages for name in data}
    asked = {name: each.reversed() if reverse else each for name, each in written.items()}
    real = [each for name, each in asked.items() if name not in params.section("synthetic")]
    read = {name: each.among(real) or each for name, each in asked.items()}
    chosen = {each: val_set_for(each, describe, val) for each in read.values()}
    return Course(read, {each: name for each, name in chosen.items() if name})
