"""Mends the small faults of a translation, which is cheaper than searching again."""

import re
from collections.abc import Sequence

from nmt.translation.protection.markup.protection import CheckResult, Protection
from nmt.translation.protection.markup.spans import Span, replace_spans


def mend(source: str, versions: Sequence[str], protection: Protection, strict: bool) -> tuple[str, CheckResult]:
    """Returns the first version of a translation that is perfect once mended, or else the last, with its verdict.

    Mending takes out stray braces and invented Markdown marks, and puts back each sign that the model wrote another
    for. If `strict`, it takes out every invented span.
    """
    for version in dict.fromkeys(versions):
        text = replace_spans(version, [(brace, "") for brace in protection.stray_braces(source, version)])
        verdict = protection.check(source, text)
        if verdict.perfect:
            break
        edits = _swapped_signs(source, text, verdict)
        edits += [(span, "") for span in verdict.invented if strict or span.kind == "mark"]
        text = replace_spans(text, edits).strip()
        verdict = protection.check(source, text)
        if verdict.perfect:
            break
    return text, verdict


def _swapped_signs(source: str, output: str, verdict: CheckResult) -> list[tuple[Span, str]]:
    """Pairs each new symbol with the lost one that it stands for, if their counts and nearby digits agree."""

    def digits_beside(text: str, sign: Span) -> list[str]:
        return re.findall(r"\d", text[max(sign.start - 2, 0) : sign.end + 2])

    lost, new = [span for span in verdict.lost if span.kind == "symbol"], verdict.new_symbols
    if [digits_beside(source, sign) for sign in lost] != [digits_beside(output, sign) for sign in new]:
        return []
    return [(new_sign, lost_sign.text) for new_sign, lost_sign in zip(new, lost, strict=True)]
