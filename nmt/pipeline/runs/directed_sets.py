"""Works out a model's directions from the sets that it names, and in which direction it reads each set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nmt.base import params
from nmt.base.sets import DescribeSet, val_set_for
from nmt.base.text import Languages


@dataclass(frozen=True)
class DirectedSets:
    """The sets that a model is trained and validated on, with their directions."""

    training: dict[str, Languages]  # for each training set, the direction that it is read in
    validation: dict[Languages, str]  # for each direction, the set that it is validated on; one may have none

    @property
    def directions(self) -> list[Languages]:
        return list(dict.fromkeys(self.training.values()))


def direct_sets(
    data: Mapping[str, float], reverse: bool, preferred_val: Sequence[str], describe: DescribeSet
) -> DirectedSets:
    """Gives each training set of `data` its direction, and each direction its validation set.

    A set is read as it is written, or backwards with `reverse`. Synthetic pairs go the way of the real pairs of the
    same languages, whichever way they were written.
    """
    written = {name: describe(name).languages for name in data}
    asked = {name: languages.reversed() if reverse else languages for name, languages in written.items()}
    real = [direction for name, direction in asked.items() if name not in params.section("synthetic")]
    training = {name: direction.among(real) or direction for name, direction in asked.items()}
    validation = {direction: val_set_for(direction, describe, preferred_val) for direction in training.values()}
    return DirectedSets(training, {direction: name for direction, name in validation.items() if name})
