"""Finds where a file slips: from some line on, each source stands beside the translation of a neighbouring one.

One missing line on one side is enough to cause that, and it spoils every pair below it.

Long sentences have long translations in any language. So each source's length is compared with that of the target
beside it, and with those of the targets a few lines away. A running sum of the evidence finds the stretches where a
neighbour fits better (Page's CUSUM test). Such a stretch is a slip if its lengths correlate well with the neighbours'
and far less with their own. In a sorted list both correlate, and in a corpus of summaries neither does, so those pass.
Lengths leave the stretch's start uncertain by some lines, so the words around it settle that.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmt.base import layout
from nmt.base.row_origins import RowOrigins
from nmt.base.text import Languages, ParallelText, Row
from nmt.console.errors import NmtError
from nmt.data.cleaning.filters import sizes_of
from nmt.data.cleaning.word_filter import WordFilter

Lengths = NDArray[np.float64]  # (lines,) standardised logarithms of lengths; NaN for a blank line

FARTHEST = 10  # lines that a file may have slipped by
# A stretch of fewer lines is not even tested. To be found it must also pass STANDARD_ERRORS, which at the usual
# CORRELATION takes about 45 lines: 3 + (7 / arctanh(0.8))².
FEWEST_LINES_TESTED = 20
MARGIN = 20  # lines by which lengths may misplace either end of a slip
AROUND, LEAST_SPREAD = 15, 0.05  # lines on either side that a length is measured against, and their least deviation
CORRELATION, OUTLIERS = 0.8, 0.1  # assumed of the lengths of translations
DRIFT = 0.2  # evidence that each line must bring, so that chance does not add up
ENOUGH_EVIDENCE = 15.0  # for a stretch to be looked at
LEAST_CORRELATION, LEAST_LEAD = 0.5, 0.3  # with the neighbours, and over that of the pairs as they stand
STANDARD_ERRORS = 7.0  # by which the neighbours' correlation must exceed the pairs' own
CONTEXT = 1000  # lines on either side of a slip's start, to learn words from
QUOTED = 60  # characters


class Slip(NamedTuple):
    """A stretch of a file in which the translations are shifted against their sources."""

    first: int  # rows, from 0
    last: int
    shift: int  # the translation of row i is in row i + shift


def refuse_slips(folder: Path) -> None:
    """Stops at the first slip in any file that a folder of raw text was read from, and names its line."""
    text = ParallelText.open(folder)
    splits = [split for split in (*layout.SPLITS, layout.SPARE) if text.paths(split)[0].exists()]
    origins = [RowOrigins.read(text, split) for split in splits]
    files, lines = np.concatenate([split_origins.table for split_origins in origins]).T.astype(np.int64)
    sizes = np.array([np.concatenate([_sizes(text.paths(split)[side]) for split in splits]) for side in (0, 1)])
    # Drawing val and test tore the files apart, so their rows are put back in order.
    by_file_then_line = files * 2**32 + lines
    _, order = np.unique(by_file_then_line, return_index=True)
    file_starts = np.flatnonzero(np.diff(files[order])) + 1
    for rows in np.split(order, file_starts):
        if slip := find_slip(*sizes[:, rows]):
            nearby = rows[max(slip.first - CONTEXT, 0) : min(slip.first + CONTEXT, slip.last + 1)].tolist()
            pairs = _pairs_at(nearby, (row for split in splits for row in text.rows(split)))
            start = start_of_slip(pairs, min(slip.first, CONTEXT), slip.shift, text.languages)
            first, last, source = nearby[start], rows[slip.last], pairs[start][0]
            end = "the end" if len(rows) - slip.last <= MARGIN else f"about line {lines[last]}"
            distance = "1 line" if abs(slip.shift) == 1 else f"{abs(slip.shift)} lines"
            raise NmtError(
                f"The pairs of {origins[0].files[files[first]]} slip near line {lines[first]} ({source[:QUOTED]!r}): "
                f"from there to {end}, each translation stands {distance} {'below' if slip.shift > 0 else 'above'} "
                "its source. Look there for a line that one side lacks or has split in two. "
                "If the pairs are right, set clean.check_alignment to false."
            )


def find_slip(source_sizes: NDArray[np.int64], target_sizes: NDArray[np.int64]) -> Slip | None:
    """Returns the first slipped stretch of one file, given the length of each line of its two sides."""
    if min(np.count_nonzero(source_sizes), np.count_nonzero(target_sizes)) < FEWEST_LINES_TESTED:
        return None
    sources, targets = _standardised(source_sizes), _standardised(target_sizes)
    own_fit = _log_likelihood_ratio(sources, targets)
    padded = np.pad(targets, FARTHEST, constant_values=np.nan)
    slips = []
    for shift in (shift for shift in range(-FARTHEST, FARTHEST + 1) if shift):
        neighbours = padded[FARTHEST + shift :][: len(targets)]
        for stretch in _stretches(np.nan_to_num(_log_likelihood_ratio(sources, neighbours) - own_fit - DRIFT)):
            if _is_slipped(sources[stretch], targets[stretch], neighbours[stretch]):
                slips.append(Slip(stretch.start, stretch.stop - 1, shift))
                break
    return min(slips, default=None)


def start_of_slip(pairs: Sequence[Row], estimate: int, shift: int, languages: Languages) -> int:
    """Returns the first slipped row of pairs that stay slipped to their end, by both their lengths and their words."""
    shifted: list[Row] = [
        (pair[0], pairs[row + shift][1] if 0 <= row + shift < len(pairs) else "") for row, pair in enumerate(pairs)
    ]
    words = WordFilter([*pairs[: max(estimate - MARGIN, 0)], *shifted[estimate + MARGIN :]], languages)

    def log_odds_of_translation(rows: Sequence[Row]) -> NDArray[np.float64]:
        sources, targets = map(_standardised, sizes_of(rows).astype(np.int64).T)
        return np.nan_to_num(_log_likelihood_ratio(sources, targets)) + words.log_odds(rows)

    # The slip starts where the evidence for it, summed from the top, is lowest.
    evidence = log_odds_of_translation(shifted) - log_odds_of_translation(pairs)
    return int(np.argmin(np.concatenate([[0], np.cumsum(evidence)[:-1]])))


def _pairs_at(numbers: list[int], rows: Iterable[Row]) -> list[Row]:
    """Returns the pairs with these row numbers, in the order of the numbers."""
    wanted = set(numbers)
    found = {number: row[:2] for number, row in enumerate(rows) if number in wanted}
    return [found[number] for number in numbers]


def _sizes(path: Path) -> NDArray[np.int64]:
    """Returns the length of each line of a file, in bytes."""
    with path.open("rb") as lines:
        return np.fromiter(map(len, lines), np.int64) - len(b"\n")


def _standardised(sizes: NDArray[np.int64]) -> Lengths:
    """Measures each line against those around it, as a file may have chapters of long and of short sentences.

    The extremes are clipped, so that no single line decides.
    """
    logarithms = np.log(np.where(sizes > 0, sizes, np.nan))
    deviations = logarithms - _moving_average(logarithms)
    spread = np.maximum(np.sqrt(_moving_average(deviations**2)), LEAST_SPREAD)
    return np.asarray(np.clip(deviations / spread, -3, 3))


def _moving_average(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Averages each value with those around it, leaving out NaN."""
    window = np.ones(2 * AROUND + 1)
    sums, counts = (np.convolve(part, window)[AROUND:-AROUND] for part in (np.nan_to_num(values), ~np.isnan(values)))
    return np.asarray(sums / np.maximum(counts, 1))


def _log_likelihood_ratio(sources: Lengths, targets: Lengths) -> NDArray[np.float64]:
    """Returns, for each line, the log of how much likelier its two lengths are in a translation than by chance.

    In a translation, the two standardised lengths are taken to be bivariate normal with correlation r, and by chance
    they are two independent normals. The source's density is the same in both and cancels, which leaves

        ratio = N(target; mean r * source, variance 1 - r²) / N(target; mean 0, variance 1)

    A share `OUTLIERS` of translations is taken to have unrelated lengths, and so a ratio of 1. Mixing those in keeps
    any one line from counting for less than log(OUTLIERS).
    """
    variance = 1 - CORRELATION**2
    ratio = np.exp(targets**2 / 2 - (targets - CORRELATION * sources) ** 2 / (2 * variance)) / np.sqrt(variance)
    return np.asarray(np.log((1 - OUTLIERS) * ratio + OUTLIERS))


def _stretches(evidence: NDArray[np.float64]) -> Iterator[slice]:
    """Yields the stretches over which the evidence adds up to enough, each from a low of the sum to its next peak."""
    total = np.concatenate([[0], np.cumsum(evidence)])
    rise = total - np.minimum.accumulate(total)
    lows = np.flatnonzero(rise == 0)
    ends = np.append(lows[1:], len(rise))
    enough = np.maximum.reduceat(rise, lows) > ENOUGH_EVIDENCE
    for low, end in zip(lows[enough].tolist(), ends[enough].tolist(), strict=True):
        yield slice(low, low + int(rise[low:end].argmax()))


def _is_slipped(sources: Lengths, targets: Lengths, neighbours: Lengths) -> bool:
    """Tells whether the sources' lengths correlate far better with the neighbouring targets' than with their own."""
    table = np.array([sources, targets, neighbours])
    table = table[:, ~np.isnan(table).any(0)]  # (3, lines without a blank)
    if (lines := table.shape[1]) < FEWEST_LINES_TESTED or not np.ptp(table, axis=1).all():
        return False
    own, shifted = np.clip(np.corrcoef(table)[0, 1:], 0, 0.99)
    lead_in_standard_errors = (np.arctanh(shifted) - np.arctanh(own)) * np.sqrt(lines - 3)  # by Fisher's transformation
    return bool(shifted > max(LEAST_CORRELATION, own + LEAST_LEAD) and lead_in_standard_errors > STANDARD_ERRORS)
