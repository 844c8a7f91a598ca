"""An explanation as text for the terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence

from tabulate import tabulate

from nmt.apps.explaining import wording
from nmt.apps.explaining.explanation import Candidate, Explanation, Search

MOST_ENDED = 10  # outputs that are listed, besides the most probable one
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a terminal would obey these


def summary(explanation: Explanation) -> str:
    """Returns the translation and the verdict, and then each search's tokens and outputs."""
    texts = {"Source": explanation.source, "Translation": explanation.translation, "Reference": explanation.reference}
    parts = [_labelled(texts)]
    parts += _paragraphs(wording.verdict(explanation), wording.protection(explanation), *explanation.warnings)
    if explanation.searches:
        parts += _paragraphs(f"{wording.settings(explanation)} {wording.MARKS}")
        for search in explanation.searches:
            parts += _search(explanation, search)
        parts += _paragraphs("For the whole beam as a tree, add -o FILE.html.")
    return _CONTROL.sub(" ", "\n\n".join(parts))


def _search(explanation: Explanation, search: Search) -> Iterator[str]:
    if explanation.changed_by_protection or len(explanation.searches) > 1:
        texts = {"Model saw": search.source, "Had to write": "  ".join(search.required) or None}
        yield f"{wording.title(explanation, search)}\n{_labelled(texts | {'Model wrote': search.output.text})}"
    if not (search.used or search.reference):
        return
    yield _token_table(search)
    yield _ended_table(search)
    yield from _paragraphs(wording.length_effect(search), wording.reference_fate(search))
    if search.reference and search.reference.fate != "chosen":
        output = search.reference.output
        tokens = list(map(_with_probability, output.tokens, output.probabilities))
        if search.reference.fate == "dropped":
            tokens[search.reference.step - 1] += " (dropped here)"
        yield f"The reference's tokens: {',  '.join(tokens)}"


def _token_table(search: Search) -> str:
    rows = [
        {
            "Step": row.step,
            "Token": wording.visible(row.chosen.token),
            "Probability": wording.percent(row.chosen.probability),
            "Members": " ".join(map(wording.percent, row.member_probabilities)),
            "Place": row.place,
            "Best other token": _with_probability(row.rival.token, row.rival.probability) if row.rival else "",
            "Looks at": row.attended,
            "Best dropped output": _ending(row.best_dropped),
        }
        for row in wording.token_rows(search)
    ]
    filled = [column for column in rows[0] if any(row[column] for row in rows)]
    return _table([[row[column] for column in filled] for row in rows], filled)


def _ended_table(search: Search) -> str:
    most_probable = max(search.ended, key=lambda output: output.log_probability)
    rows = [
        [number, f"{output.score:.3f}", f"{output.log_probability:.2f}", len(output.tokens), output.text]
        for number, output in enumerate(search.ended, 1)
        if number <= MOST_ENDED or output is most_probable
    ]
    return _table(rows, ["", "Score", "Log-probability", "Tokens", "Output that ended"])


def _with_probability(token: str, probability: float) -> str:
    return f"{wording.visible(token)} {wording.percent(probability)}"


def _ending(candidate: Candidate | None, width: int = 24) -> str:
    """Returns the last characters of a candidate's text."""
    if candidate is None:
        return ""
    text = candidate.text if candidate.score is None else f"{candidate.text} {candidate.token}"
    return text if len(text) <= width else f"…{text[1 - width :]}"


def _table(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> str:
    return tabulate(rows, headers, disable_numparse=True)


def _labelled(texts: dict[str, str | None]) -> str:
    return "\n".join(f"{label + ':':<14}{text}" for label, text in texts.items() if text is not None)


def _paragraphs(*texts: str | None) -> list[str]:
    width = min(shutil.get_terminal_size().columns, 120)
    return [textwrap.fill(text, width, break_on_hyphens=False) for text in texts if text]
