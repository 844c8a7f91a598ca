"""How often a model's training pairs carry signs, digits and names over from the source into the translation.

This is the form in which the counts are stored and combined. Protection makes them, and decides by them.
"""

from collections.abc import Iterable

from pydantic import NonNegativeInt, PositiveInt

# For each kind of thing, such as "symbol %": how many were carried over, and how many the sources had.
CarryOverCounts = dict[str, tuple[NonNegativeInt, PositiveInt]]


def best_informed(members: Iterable[CarryOverCounts]) -> CarryOverCounts:
    """Combines the counts of an ensemble's members: for each kind, those of the member that met it most often.

    They are not added up, as members have often been trained on the same pairs.
    """
    combined: CarryOverCounts = {}
    for counts in members:
        for kind, (carried, total) in counts.items():
            if kind not in combined or total > combined[kind][1]:
                combined[kind] = carried, total
    return combined
