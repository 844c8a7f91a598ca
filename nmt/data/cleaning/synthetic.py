"""The filters for synthetic pairs, of which a model wrote one side, as in back-translation.

They pass through the filters of real pairs, and through two more for the faults that only a model makes.
"""

from collections.abc import Iterable, Sequence

import regex

from nmt.base import layout
from nmt.base.text import ParallelText, Row
from nmt.data.cleaning.filters import Filters, fit_filters
from nmt.data.cleaning.text_sets import TextSet, open_real_sets


def fit_synthetic_filters(text: TextSet) -> Filters:
    """Returns the filters for a synthetic set. If `clean.filters` is empty, there are none.

    The limits come from the first real set in the same languages, if there is one, as a bad model's own output would
    make its faults look usual.
    """
    in_same_languages = (real.raw for real in open_real_sets() if real.languages.among([text.languages]))
    example = ParallelText(next(in_same_languages, text.raw).folder, text.languages)
    usual_filters = fit_filters(text.settings, example.rows("train"), text.languages)
    if not usual_filters:
        return {}
    return {"loops": LoopFilter(), "cut_off": CutOffFilter(text.raw.rows(layout.CUT_OFF)), **usual_filters}


class LoopFilter:
    """Drops a pair in which one side says the same over and over, and the other does not."""

    STUTTER = regex.compile(r"(\p{L}.{0,30}?)\1{3}")  # the same few words four times in a row
    NGRAM = 8  # characters
    LARGEST_DIFFERENCE = 0.3  # between the two sides' shares of repeated n-grams
    limits = "one side repeats itself far more than the other"

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        return [self._loops(*pair) for pair in pairs]

    def _loops(self, source: str, target: str) -> bool:
        source_stutters, target_stutters = (bool(self.STUTTER.search(f"{text} ")) for text in (source, target))
        if source_stutters or target_stutters:
            return source_stutters != target_stutters
        return abs(self._repeated_share(source) - self._repeated_share(target)) > self.LARGEST_DIFFERENCE

    def _repeated_share(self, text: str) -> float:
        """Returns the share of a text's character n-grams that repeat an earlier one."""
        ngrams = [text[start : start + self.NGRAM] for start in range(len(text) - self.NGRAM + 1)]
        return 1 - len(set(ngrams)) / len(ngrams) if ngrams else 0.0


class CutOffFilter:
    """Drops the pairs whose translation is unfinished. They were listed when the set was made."""

    limits = "the search reached its length limit before the sentence ended"

    def __init__(self, cut_off_pairs: Iterable[Row]) -> None:
        self.cut_off_pairs = set(cut_off_pairs)

    def __call__(self, pairs: Sequence[Row]) -> Sequence[bool]:
        return [pair in self.cut_off_pairs for pair in pairs]
