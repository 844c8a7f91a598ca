"""Decides whether to give up a trial before its end.

Our learning rate falls to zero, so a run with a high rate or strong regularisation is behind for a long time and may
still win. Stopping whatever is below the median, the usual rule, would throw such runs away. Here a trial goes on as
long as it could reach the best score by gaining as much from here on as any finished trial did, and somewhat more.
bench/tune.py checks the rule against runs that were finished.
"""

from dataclasses import dataclass

import numpy as np

Curve = list[tuple[float, float]]  # for each validation, the share of the run that was done, and the score

EARLIEST, LATEST = 0.3, 0.85  # shares of a run: before them a score says too little, and after them little is saved
ALLOWANCE = 1.25  # times the largest gain that a finished trial made
MARGIN = 0.1  # times the best score and the share of the run that is left, as each validation's score is partly luck


@dataclass(frozen=True)
class Pruner:
    """Holds a trial against the curves of those that have finished."""

    metric: str
    finished: list[Curve]
    allowance: float = ALLOWANCE
    margin: float = MARGIN

    def stopped(self, curve: Curve) -> Curve | None:
        """Returns the part of a curve after which the trial is given up, or None if it may go on."""
        for seen, (share, _) in enumerate(curve, 1):
            if self.finished and EARLIEST <= share <= LATEST and self._is_hopeless(curve[:seen], share):
                return curve[:seen]
        return None

    def _is_hopeless(self, curve: Curve, share: float) -> bool:
        to_beat = max(best_by(other, 1) for other in self.finished)
        largest_gain = max(best_by(other, 1) - best_by(other, share) for other in self.finished)
        hoped_for = self.allowance * largest_gain + self.margin * to_beat * (1 - share)
        return best_by(curve, share) + hoped_for < to_beat


def best_by(curve: Curve, share: float) -> float:
    """Returns a run's best score by this share of it. Runs of other lengths validate elsewhere, so it interpolates."""
    shares, scores = zip(*(curve if curve[0][0] == 0 else [(0, 0), *curve]), strict=True)
    return float(np.interp(share, shares, np.maximum.accumulate(scores)))
