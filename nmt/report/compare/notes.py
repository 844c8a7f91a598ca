"""Words the notes that `nmt compare` prints under its tables."""

import json
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import Any

from more_itertools import map_reduce

from nmt.report.compare.revisions import WORKSPACE, Revision, Unavailable
from nmt.report.compare.scored import ScoredSystem, Stale
from nmt.report.records import Code

WIDTH = 100  # characters in a line
ABSENT = "-"  # in place of a score or a parameter that a revision lacks


def paragraph(text: str) -> str:
    return fill(text, WIDTH, break_on_hyphens=False, break_long_words=False)


def as_text(value: Any) -> str:
    """Returns a parameter's value as it is shown in a table."""
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def no_report(revision: Revision) -> str:
    if revision.name == WORKSPACE:
        return "The workspace has no report, so it has no scores here. `dvc repro` makes one."
    return (
        f"{revision.name} has no report, so it has no scores here. To keep a run as the baseline for later ones, "
        "commit it: `git add --all && git commit -m baseline`."
    )


def edited_params(revisions: Sequence[Revision]) -> Iterator[str]:
    """Yields a note for each revision whose report was made with other settings than its params.yaml has."""
    for revision in revisions:
        entries = dict.fromkeys(".".join(key.split(".")[:2]) for key in revision.edited_since_report)
        if entries:
            yield (
                f"The report of {revision.name} was made with other settings than its params.yaml has: "
                f"{', '.join(entries)}. The settings shown are those of the report."
            )


def changed_set(base: Revision, other: Revision, set_name: str) -> str:
    kind = "validation sets" if set_name == "val" else "test sets"
    return (
        f"The data of the set {set_name} changed: {base.name} and {other.name} were scored on different {kind}, "
        "so these scores cannot be compared."
    )


def changed_data(base: Revision, other: Revision) -> Iterator[str]:
    """Yields a note if training data differs. Data that only one revision has shows among the parameters instead."""
    before = {"the corpus": base.run.corpus_checksum} | base.run.data_checksums
    after = {"the corpus": other.run.corpus_checksum} | other.run.data_checksums
    if changed := [name for name in before if name in after and before[name] != after[name]]:
        yield f"The data changed between {base.name} and {other.name}: {', '.join(changed)}."


def changed_code(base: Revision, other: Revision) -> Iterator[str]:
    """Yields a note if different code made the two reports, as that can move scores under the same parameters."""
    if base.run.code != other.run.code:
        before, after = _version(base.run.code), _version(other.run.code)
        yield f"The code differs: {base.name} was made by {before}, and {other.name} by {after}."


def wholly_left_out(revisions: Sequence[Revision], set_name: str) -> Iterator[str]:
    """Yields a note for each revision that could score no sentence of a set."""
    for revision in revisions:
        record = revision.run.sets.get(set_name) if revision.has_report else None
        if record and record.sentences and len(record.left_out) == record.sentences:
            reason = "each sentence was seen in training or has no reference"
            yield f"{set_name} has no scores in {revision.name}: {reason}."


def on_scores(systems: Sequence[ScoredSystem]) -> Iterator[str]:
    """Yields notes on those scores of one set that differ from their reports, or that could mislead."""
    differing = [scored for scored in systems if scored.differs_from_report]
    groups = map_reduce(differing, lambda scored: (scored.sentences, bool(scored.left_out)))
    for (sentences, leaves_out), group in groups.items():
        how = f"on the {sentences:,} sentences that no side leaves out" if leaves_out else "with its accents composed"
        yield f"{group[0].set_name} is scored here {how}, so the figures differ from the report of {_revisions(group)}."
    with_seen = [scored for scored in systems if scored.revision.run.sets[scored.set_name].seen and not scored.left_out]
    if with_seen:
        yield f"The scores of {_revisions(with_seen)} on {with_seen[0].set_name} count sentences seen in training."
    for scored in systems:
        if scored.fault:
            where = f"On {scored.set_name} in {scored.revision.name}"
            yield f"{where}, the output of {scored.system} {scored.fault} It gets no verdict."


def on_translations(systems: Sequence[ScoredSystem]) -> Iterator[str]:
    """Yields notes on why some scores have no interval and no test."""
    if absent := [scored for scored in systems if isinstance(scored.problem, Unavailable)]:
        yield (
            f"The translations of {_revisions(absent)} are not on this machine, so those scores are as reported, with "
            "no interval or test. If there is a DVC remote, `dvc pull --all-commits` brings them. "
            "Otherwise run `dvc repro` and commit, for a baseline of your own."
        )
    if stale := [scored for scored in systems if isinstance(scored.problem, Stale)]:
        yield (
            f"The report of {_revisions(stale)} is out of date: translations that it scored were removed or made "
            "again. Their scores are as reported, with no interval or test. `dvc repro` brings the report up to date."
        )


def _version(code: Code) -> str:
    return f"version {code.version} (checksum {code.checksum[:12]})" if code.checksum else f"version {code.version}"


def _revisions(systems: Sequence[ScoredSystem]) -> str:
    return ", ".join(dict.fromkeys(scored.revision.name for scored in systems))
