"""Whether any training lies between two systems, by the weights that their records name."""

from collections.abc import Sequence

from nmt.base.records import SystemRecord
from nmt.scoring.metrics import Measured
from nmt.scoring.significance import Side


def side(record: SystemRecord, runs: Sequence[Measured], other: SystemRecord | None = None) -> Side:
    """A system by itself, or as it stands against `other`."""
    if _untrained(record) or (other is not None and _shared(record, other)):
        return Side(runs, trained=False)
    distinct = len(_runs(record)) or len({run.statistics.tobytes() for run in runs})
    return Side(runs, from_one_run=distinct < 2 or (other is not None and inherits_luck(record, other)))


def inherits_luck(record: SystemRecord, other: SystemRecord) -> bool:
    """Whether all its seeds start from one trained model, which the other neither is nor starts from."""
    return bool(record.parent) and record.parent != other.parent and _runs(other) != {frozenset([record.parent])}


def very_runs(
    system: SystemRecord, baseline: SystemRecord, runs: Sequence[Measured]
) -> tuple[SystemRecord, list[Measured]]:
    """The baseline, cut down to the runs that the system is made of or starts from, if there are such."""
    made_of = {system.parent, *(system.weights[0] if len(system.weights) == 1 else ())}
    places = [place for place, run in enumerate(baseline.weights) if run and set(run) <= made_of]
    if not places:
        return baseline, list(runs)
    weights = [baseline.weights[place] for place in places]
    return baseline.model_copy(update={"weights": weights}), [runs[place] for place in places]


def _untrained(record: SystemRecord) -> bool:
    """The source's copy, or a public model as it is."""
    return _runs(record) == {frozenset()}


def _shared(record: SystemRecord, other: SystemRecord) -> bool:
    """Whether it has the other's weights, is an ensemble of the other or a part of it, or is where it started."""
    mine, theirs = _runs(record), _runs(other)
    if not (mine and theirs):
        return False
    return mine in (theirs, {frozenset([other.parent])}) or _combines(record, other) or _combines(other, record)


def _combines(ensemble: SystemRecord, member: SystemRecord) -> bool:
    return bool(ensemble.members) and all(run and run <= set(ensemble.weights[0]) for run in _runs(member))


def _runs(record: SystemRecord) -> set[frozenset[str]]:
    return set(map(frozenset, record.weights))
