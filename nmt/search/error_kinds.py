"""Tells whether search or the model is to blame for a translation that differs from its reference.

Search looks for the output with the best score: its log-probability, corrected by the length rule. If the reference
scores higher than the output that was found, then search missed it, and a wider beam could help. Otherwise the model
itself prefers another output to the reference, and no search would return it.
"""

from typing import Literal

ErrorKind = Literal["search", "model", "none"]
# The same tokens score a little differently in a search and in forced decoding, as the sums are rounded differently.
ROUNDING = 1e-4


def error_kind(translation: str, reference: str, translation_score: float, reference_score: float) -> ErrorKind:
    """Returns the kind of error. Both scores must come from the same model, source and length rule."""
    if translation == reference:
        return "none"
    return "search" if reference_score > translation_score + ROUNDING else "model"
