"""Splits the sentences that differ from their references into errors of search and errors of the model.

The stage `decode` has scored each reference as search would have. Here that score is held against the translation's,
by the rule of nmt/search/error_kinds.py.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from nmt.base import layout
from nmt.base.files import read_json, read_lines
from nmt.base.text import normalize
from nmt.search.error_kinds import ErrorKind, error_kind
from nmt.translation.outputs import COPY_SCORE, Translation

# The share of the compared sentences from which search errors count as common. This is a rule of thumb, not a test.
COMMON = 0.02

Kind = ErrorKind | Literal["left out"]
KIND_TITLES: dict[Kind, str] = {
    "none": "Same as a reference",
    "model": "Model errors",
    "search": "Search errors",
    "left out": "Left out",
}


@dataclass(frozen=True)
class SearchErrors:
    """The rows of each kind in one system's translation of a set, by its first seed."""

    rows: dict[Kind, list[int]]

    @classmethod
    def read(cls, system: str, set_name: str, references: Mapping[int, Sequence[str]]) -> Self | None:
        """Sorts the rows of `references` into their kinds. Returns None if the system did not score them."""
        path = layout.reference_scores(system, set_name)
        if not path.exists():
            return None
        scores, outputs = read_json(path), list(read_lines(layout.translation(system, set_name).with_suffix(".jsonl")))
        rows: dict[Kind, list[int]] = {kind: [] for kind in KIND_TITLES}
        for row, texts in references.items():
            rows[kind_of(Translation(**json.loads(outputs[row])), texts, scores[row])].append(row)
        return cls(rows)

    @property
    def compared(self) -> int:
        """How many sentences differ from their references, and could be compared with them."""
        return len(self.rows["search"]) + len(self.rows["model"])

    @property
    def are_common(self) -> bool:
        return len(self.rows["search"]) >= max(1, COMMON * self.compared)


def kind_of(translation: Translation, references: Sequence[str], best_score: float | None) -> Kind:
    """Returns what a translation is, given its references and the best score that any of them has."""
    text = normalize(translation.text)
    if text in references:
        return "none"
    if best_score is None or translation.score is None or not _is_from_a_plain_search(translation):
        return "left out"
    return error_kind(text, references[0], translation.score, best_score)


def _is_from_a_plain_search(translation: Translation) -> bool:
    """Tells whether search alone chose the text, for the source that the references were scored with."""
    is_partly_copied = (translation.log_probability or 0.0) <= COPY_SCORE
    return not (translation.retried or translation.match or is_partly_copied)


def advice(by_system: Mapping[str, SearchErrors]) -> str:
    """Says in one sentence whether a wider beam can help. The best system must come first."""
    judged = {name: errors for name, errors in by_system.items() if errors.compared}
    if not judged:
        return ""
    name = next((name for name, errors in judged.items() if errors.are_common), next(iter(judged)))
    errors = judged[name]
    of_all = f"of {errors.compared:,} sentences where `{name}` differs from the reference"
    if errors.are_common:
        return (
            f"A wider beam may help: in {len(errors.rows['search']):,} {of_all}, the model scores the reference higher."
        )
    preferred = len(errors.rows["model"])
    return f"A wider beam is unlikely to help: in {preferred:,} {of_all}, the model prefers its own translation."
