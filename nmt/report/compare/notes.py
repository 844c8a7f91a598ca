"""What the reader of a table must know of its figures."""

import json
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import Any

from nmt.report.compare.revisions import WORKSPACE, Revision, Unavailable
from nmt.report.compare.scored import Scored, Stale

WIDTH = 100
ABSENT = "-"


def paragraph(text: str) -> str:
    return fill(text, WIDTH, break_on_hyphens=False, break_long_words=False)


def as_text(value: Any) -> str:
    """A setting's value."""
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def no_report(revision: Revision) -> str:
    if revision.name == WORKSPACE:
        return "The workspace has no report, so it has no scores here. `dvc repro` makes one."
    return (
        f"{revision.name} has no report, so it has no scores here. To keep a run as the baseline for later ones, "
        "commit it: `git add --all && git commit -m baseline`."
    )


def changed_data(base: Revision, other: Revision) -> Iterator[str]:
    """Text that only one of them has is left out, as it shows among the parameters."""
    before, after = ({"the corpus": each.run.corpus_checksum} | each.run.data_checksums for each in (base, other))
    if changed := [name for name, checksum in before.items() if after.get(name, checksum) != checksum]:
        yield f"The data changed between {base.name} and {other.name}: {', '.join(changed)}."


def changed_code(base: Revision, other: Revision) -> Iterator[str]:
    """Says so if other code made the two reports, as that moves scores under the same parameters."""
    if base.run.code != other.run.code:
        before, after = (
            f"version {code.version} (checksum {code.checksum[:12]})" if code else "version 0.1"
            for code in (base.run.code, other.run.code)
        )
        yield f"The code differs: {base.name} was made by {before}, and {other.name} by {after}."


def wholly_left_out(revisions: Sequence[Revision], set_name: str) -> Iterator[str]:
    for each in revisions:
        if each.has_report and (found := each.run.sets.get(set_name)) and 0 < found.sentences == len(found.left_out):
            yield f"{set_name} has no scores in {each.name}: each sentence was seen in training or has no reference."


def on_figures(scored: Sequence[Scored]) -> Iterator[str]:
    """Of one set: where they are not those of a report, and where they mislead."""
    afresh = [each for each in scored if each.departs]
    for sentences, fewer in dict.fromkeys((each.sentences, bool(each.left_out)) for each in afresh):
        alike = [each for each in afresh if (each.sentences, bool(each.left_out)) == (sentences, fewer)]
        how = f"on the {sentences:,} sentences that no side leaves out" if fewer else "with its accents composed"
        yield f"{alike[0].set_name} is scored here {how}, so the figures differ from the report of {_names(alike)}."
    if flattered := [each for each in scored if each.revision.run.sets[each.set_name].seen and not each.left_out]:
        yield f"The scores of {_names(flattered)} on {flattered[0].set_name} count sentences seen in training."
    for each in scored:
        if each.fault:
            where = f"On {each.set_name} in {each.revision.name}"
            yield f"{where}, the output of {each.system} {each.fault} It gets no verdict."


def on_translations(scored: Sequence[Scored]) -> Iterator[str]:
    """Why some have no interval and no test."""
    if absent := [each for each in scored if isinstance(each.trouble, Unavailable)]:
        yield (
            f"The translations of {_names(absent)} are not on this machine, so those scores are as reported, with no "
            "interval or test. If there is a DVC remote, `dvc pull --all-commits` brings them. "
            "Otherwise run `dvc repro` and commit, for a baseline of your own."
        )
    if stale := [each for each in scored if isinstance(each.trouble, Stale)]:
        yield (
            f"The translations of {_names(stale)} no longer give the scores in its report, so those are shown, with no "
            "interval or test. `dvc repro` renews it."
        )


def _names(scored: Sequence[Scored]) -> str:
    return ", ".join(dict.fromkeys(each.revision.name for each in scored))
