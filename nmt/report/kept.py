"""What of the source must come through a translation, and whether it did: by the definitions that search uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from nmt.markup.protection import Protection, Verdict

# Each column of scores.csv, with its field of `Verdict` and its title.
SHARES = {
    "placeholders_kept": ("spans", "Placeholders kept"),
    "numbers_kept": ("numbers", "Numbers kept"),
    "glossary_met": ("terms", "Glossary terms met"),
}


class Kept:
    """The verdict on each line of one output."""

    def __init__(self, protection: Protection, sources: Sequence[str], outputs: Sequence[str]) -> None:
        self.verdicts = [protection.check(*pair) for pair in zip(sources, outputs, strict=True)]
        self.broken = sum(not each.intact for each in self.verdicts)
        found = {column: [getattr(each, field) for each in self.verdicts] for column, (field, _) in SHARES.items()}
        sums = {column: Rate(*map(sum, zip(*shares, strict=True))) for column, shares in found.items()}
        self.rates = {column: rate for column, rate in sums.items() if rate.total}


@dataclass(frozen=True)
class Rate:
    kept: int
    total: int

    @property
    def percent(self) -> float:
        return 100 * self.kept / self.total

    def __str__(self) -> str:
        """Rounded down, so that 100% means all."""
        return "100%" if self.kept == self.total else f"{1000 * self.kept // self.total / 10:.1f}%"


def faults(verdict: Verdict) -> Iterator[tuple[str, str, str]]:
    """Each with its kind, what went wrong, and the text that it concerns, if any."""
    yield from (("placeholders", "omits", span.text) for span in verdict.missing)
    yield from (("placeholders", "invents", span.text) for span in verdict.invented)
    if not (verdict.intact or verdict.missing or verdict.invented):
        yield "placeholders", "has placeholders or tags in the wrong order", ""
    for kind, noun, share in (("numbers", "numbers", verdict.numbers), ("terms", "glossary terms", verdict.terms)):
        if share.kept < share.total:
            yield kind, f"has {share.kept} of {share.total} {noun}", ""


def pieces(protection: Protection, text: str) -> list[str]:
    """The text's plain and protected stretches by turns, starting with a plain one."""
    cuts = [0, *(cut for span in protection.spans(text) for cut in (span.start, span.end)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]
